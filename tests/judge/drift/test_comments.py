from haltwright.judge.change import Change, Permit
from haltwright.judge.guards.stale_comment import stale_comment

OLD = '''
    MAX_TRIES = 3


    class Cart:
        def total(self):
            return 1 + 2 + 3


    def parse(text):
        return text.split(",")


    def load_rows(source, limit):
        """Reads the rows, up to a limit.

        :param source: a file
        :param limit: how many
        """
        return source.readlines()[:limit]


    def get():
        raise NotImplementedError
'''
NEW = (
    OLD.partition("def get")[0]
    .replace("MAX_TRIES = 3", "")
    .replace("total", "amount")
    .replace("parse", "fields")
    .replace("load_rows(source, limit)", "read_rows(source, most)")
    .replace("[:limit]", "[:most]")
)
STALE = {
    "Call load_rows first.": "`load_rows`, which is now `read_rows`",
    "Use `parse`.": "`parse`, which is now `fields`",
    "Then parse() splits it.": "`parse`",
    "See :func:`shop.cart.parse`.": "`parse`",
    "The sum is Cart.total, in cents.": "`total`, which is now `amount`",
    "Up to MAX_TRIES times.": "`MAX_TRIES`, which no longer exists",
    "Try read_rows(file, limit=3).": "`limit`, which is now `most`",
    "It is [here](../shop/legacy.py).": "`shop/legacy.py`, which is now `shop/taxes.py`",
    "Import shop.legacy for that.": "`shop.legacy`, which is now `shop.taxes`",
    "Run tools/sync.sh.": "`tools/sync.sh`, which no longer exists",
}
FINE = [
    "We parse the total, and get a legacy limit.",
    "Use `requests.get(url)` or `json.parse`.",
    "Run `shop parse --all`.",
    "`load_rows` was renamed.",
    "read_rows, not load_rows.",
    "See https://example.org/shop/legacy.py and preload_rows_fast.",
    "All part(s) of shop/cart.py.",
]


def test_what_is_a_reference_and_what_is_an_ordinary_word(change):
    files = {
        "shop/cart.py": OLD,
        "shop/legacy.py": "def rate():\n    return 0.2\n",
        "shop/other.py": "total = 1\n# as in load_rows\ntext = 'load_rows'\n",
        "web/page.ts": "/** Mirrors {@link load_rows}. */\n",
        "tools/sync.sh": "true\n",
        "docs/guide.md": "\n".join([*STALE, *FINE]),
        "CHANGELOG.md": "Added load_rows.\n",
    }
    edits = {"shop/cart.py": NEW, "shop/taxes.py": files["shop/legacy.py"]}
    found = stale_comment(change(files, edits | {"shop/legacy.py": None, "tools/sync.sh": None}))
    messages = {finding.place: finding.message for finding in found}
    for line, what in enumerate(STALE.values(), 1):
        assert what in messages.pop(f"docs/guide.md:{line}")
    assert sorted(messages) == ["shop/cart.py:14", "shop/other.py:2", "web/page.ts:1"]


def test_a_name_that_lives_on_elsewhere_is_not_stale(change):
    code = "export function parseRow(row: string) { return row.split(','); }\n"
    files = {"a.ts": code, "README.md": "Call parseRow."}
    assert stale_comment(change(files, {"a.ts": "export {};\n", "b.ts": code})) == []


def test_a_package_that_was_a_module_keeps_the_names_that_it_passes_on(change):
    files = {"shop.py": OLD, "README.md": "Use `shop.parse`.\nUse `shop.load_rows`.\n"}
    split = {"shop.py": None, "shop/rows.py": OLD, "shop/__init__.py": "from .rows import parse\n"}
    assert [finding.place for finding in stale_comment(change(files, split))] == ["README.md:2"]


def test_names_are_followed_over_many_steps(change, project):
    code = "def {}(rows):\n    return [row for row in rows if row and row.strip()]\n"
    first = change({"a.py": code.format("first_name")}, {"a.py": code.format("second_name")})
    project.commit({"README.md": "first_name\n"})
    third = project.commit({"a.py": code.format("third_name")})
    last = project.commit({"b.py": "# See second_name.\n"})
    result = project.haltwright("drift", "--json", "--base", first.base.commit)
    assert [(finding["path"], finding["message"]) for finding in result.json["findings"]] == [
        ("README.md", "This names `first_name`, which is now `third_name`."),
        ("b.py", "This names `second_name`, which is now `third_name`."),
    ]
    permit = Permit(origin=first.base.commit)
    step = Change.between(first.repository, first.config, third, last, permit)
    assert [finding.path for finding in stale_comment(step)] == ["b.py"]
