"""What a worktree lacks is said: ignored files, the tests that need them, and unbuilt sources."""

import subprocess

import pytest

from tests.support.project import predicate

PASSING = '[checks.ok]\nrun = "true"\n'
EXPORT = "def export(rows):\n    return ','.join(rows)\n"
SHOP = {
    ".gitignore": "lib/\ndata/\nbuild/\n*.log\n.env\n_version.py\nsecrets.json\n",
    "shop/__init__.py": "",
    "shop/cli.py": EXPORT,
    "shop/rates.csv": "fr,20\nde,19\n",
    "haltwright.toml": PASSING,
}
MOVED = {
    "shop/lib/__init__.py": "",
    "shop/lib/export.py": EXPORT,
    "shop/cli.py": "from shop.lib.export import export\n\n__all__ = ['export']\n",
}
LITTER = {
    ".env": "KEY=1\n",
    "secrets.json": "{}",
    "app.log": "started\n",
    "shop/_version.py": "VERSION = 1\n",
    "build/lib/shop/__init__.py": "",
    "build/lib/shop/cli.py": EXPORT,
    "data/.cache/tool.py": "A = 1\n",
}
NAMES_LITTER = {"shop/cli.py": f"{EXPORT}\n\nFILES = ['.env', 'secrets.json', 'app.log']\n"}


def findings(result, rule):
    return {f["path"]: f["action"] for f in result.json["findings"] if f["rule"] == rule}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (MOVED, {"shop/lib/export.py": "review"}),
        (
            {"shop/rates.csv": None, "shop/data/vat.csv": SHOP["shop/rates.csv"]},
            {"shop/data/vat.csv": "review"},
        ),
        (
            {"shop/cli.py": f"{EXPORT}\n\nFEES = 'data/fees.json'\n", "data/fees.json": "[]"},
            {"data/fees.json": "review"},
        ),
        (NAMES_LITTER, {}),
        ({"shop/cli.py": None}, {}),
    ],
    ids=["imported", "moved", "named", "litter", "stale build"],
)
def test_check_names_an_ignored_file_that_the_change_needs(project, change, expected):
    result = project.create(SHOP).check(LITTER | change)
    assert findings(result, "ignored-file") == expected


def test_an_ignored_file_that_a_check_builds_is_not_missing(project):
    build = "mkdir -p shop/lib && echo 'A = 1' > shop/lib/table.py"
    project.create(SHOP | {"haltwright.toml": f'[checks.build]\nrun = "{build}"'})
    change = {"shop/lib/table.py": "A = 1\n", "shop/new.py": "from shop.lib.table import A\n"}
    assert project.check(change).json["verdict"] == "accept"


def test_only_the_projects_own_rules_object_to_a_committed_file(project):
    project.create(SHOP | {"shop/.gitignore": "*.tmp\n!keep.tmp\n"})
    project.write({".git/info/exclude": "mine.txt\n"})
    new = {path: path for path in ("shop/a.tmp", "shop/keep.tmp", "b.tmp", "mine.txt", "lib/c")}
    project.write(new)
    project.git("add", "--force", *new)
    assert set(findings(project.check({}, "--staged"), "ignored-file")) == {"shop/a.tmp", "lib/c"}


def test_a_fix_that_moves_code_to_an_ignored_folder_is_set_aside(project):
    move = "mkdir shop/lib; mv shop/cli.py shop/lib/export.py"
    config = f'until = ["old == 0"]\n[checks.old]\nrun = "test ! -e shop/cli.py"\nfix = "{move}"'
    result = project.create(SHOP | {"haltwright.toml": config}).run()
    assert result.json["outcome"] != "converged"
    assert ".gitignore hides it" in result.err


def run_task(project, script):
    project.create(SHOP | {"PLAN.md": "- [ ] 1.1 Move the export\n"})
    agent = project.agent(f"if role == 'engineer':\n    {script}")
    result = project.run("PLAN.md", "--agent", agent, "--set", "limits.attempts=2")
    return result, project.git("ls-tree", "-r", "--name-only", result.json["branch"]).split()


def writing(files):
    return f"[write(*file) for file in {files!r}.items()]"


def test_an_agent_is_told_of_its_ignored_files_and_still_has_them(project):
    repair = "write('.gitignore', Path('.gitignore').read_text() + '!/shop/lib/\\n')"
    result, files = run_task(project, f"{writing(MOVED)} if turn == 1 else {repair}")
    assert result.json["outcome"] == "converged"
    assert {"shop/lib/__init__.py", "shop/lib/export.py"} <= set(files)
    assert "shop/lib/export.py: This file is new" in project.calls("engineer")[1]["brief"]


@pytest.mark.parametrize("work", [MOVED, {"shop/lib/new.py": "A = 1\n", "notes.txt": "done"}])
def test_a_step_that_leaves_its_work_ignored_does_not_count(project, work):
    result, files = run_task(project, f"turn == 1 and {writing(work)}")
    assert result.json["outcome"] != "converged"
    assert project.show(result.json["branch"], "shop/cli.py") == EXPORT.strip()
    assert set(files).isdisjoint(work.keys() - SHOP.keys())


def test_an_agents_litter_neither_blocks_nor_lands(project):
    result, files = run_task(project, writing(LITTER | NAMES_LITTER))
    assert result.json["outcome"] == "converged"
    assert len(project.calls("engineer")) == 1
    assert set(files).isdisjoint(LITTER)


CATALOG = {
    ".gitignore": "*.mo\n*.txt\n.env\n__pycache__/\n",
    "shop.py": """
        def french():
            return open("locale/fr.mo").read()
        """,
    "test_shop.py": """
        import os
        import unittest

        import shop

        with open(os.environ["RUNS"], "a") as runs:
            print(os.getcwd(), os.path.exists(".env"), file=runs)


        class Shop(unittest.TestCase):
            def test_loads(self):
                self.assertTrue(shop.french)

            @unittest.skipUnless(os.path.exists("locale/fr.mo"), "not built")
            def test_french(self):
                self.assertEqual(shop.french(), "bonjour")

            @unittest.skipUnless(os.path.exists(".env"), "needs .env")
            def test_service(self):
                self.assertTrue(shop.french)

            @unittest.skip("some day")
            def test_german(self):
                self.assertTrue(shop.german)
        """,
    "haltwright.toml": 'until = ["tests == 0"]\n[checks.tests]\nrun = "python -m unittest"',
}
BUILT = {"locale/fr.mo": "bonjour", "locale/de.mo": "hallo", "notes.txt": "", ".env": "KEY=1"}


@pytest.fixture
def runs(project):
    """Each start of the suite, as its folder and whether it had the `.env`."""
    log = project.base / "runs"
    project.env["RUNS"] = str(log)
    return lambda: [line.split() for line in log.read_text().splitlines()]


@pytest.mark.slow
def test_check_notices_tests_that_need_an_ignored_file(project, runs):
    project.create(CATALOG).write(BUILT)
    harmless = project.check({"other.py": "A = 1\n"})
    assert harmless.json["verdict"] == "accept"
    [note] = harmless.json["unchecked"]
    assert "1 test (test_shop.Shop.test_french) for want of locale/de.mo, locale/fr.mo," in note
    assert 'copy = ["locale/**/*.mo"]' in note

    harmful = {"shop.py": CATALOG["shop.py"].replace("read()", "read().upper()")}
    assert findings(project.check(harmful), "skipped-test-failed") == {"test_shop.py": "review"}
    assert all(folder != str(project.path) and secret == "False" for folder, secret in runs())

    advised = project.check({}, "--set", 'copy=["locale/**/*.mo"]')
    assert (advised.rules, advised.json["unchecked"]) == ({"test-failed"}, [])


def test_a_run_says_so_at_its_start_and_in_its_certificate(project, runs):
    project.create(CATALOG).write(BUILT)
    result = project.run("--set", "replays=0")
    assert "for want of locale/de.mo, locale/fr.mo" in result.err
    assert any("locale/fr.mo" in line for line in predicate(result)["unchecked"])


def test_nothing_more_runs_where_no_test_is_skipped(project, runs):
    tests = CATALOG["test_shop.py"].partition("            @unittest")[0]
    project.create(CATALOG | {"test_shop.py": tests}).write(BUILT)
    assert project.check({"other.py": "A = 1\n"}).json["unchecked"] == []
    assert len(runs()) == 2  # the base and the head; the canary's run fails at `import shop`


COMPILE = "cc -shared -fPIC -o fast.so fast.c"
CALL = "python -c 'import ctypes; assert ctypes.CDLL(\\\"./fast.so\\\").answer() == 42'"
EXTENSION = {
    ".gitignore": "*.so\n",
    "answer.h": "#define ANSWER 42\n",
    "fast.c": '#include "answer.h"\nint answer(void) { return ANSWER; }\n',
    "spare.c": "int spare(void) { return 1; }\n",
    "native/Cargo.toml": '[package]\nname = "native"\n',
    "native/src/lib.rs": "pub fn one() -> i32 { 1 }\n",
}
EDITS = {path: f"{EXTENSION[path]}\n" for path in EXTENSION if path.endswith((".c", ".h", ".rs"))}
NEVER_BUILT = {"spare.c", "native/src/lib.rs"}
BY_SETUP = f'setup = "test fast.so -nt fast.c || {COMPILE}"\n'


@pytest.mark.parametrize(
    ("config", "unbuilt"),
    [
        (f'copy = ["fast.so"]\n[checks.call]\nrun = "{CALL}"', set(EDITS)),
        (f'[checks.call]\nrun = "{COMPILE} && {CALL}"', NEVER_BUILT),
        (f'[checks.call]\nrun = "{COMPILE} 2>/dev/null && {CALL}"', NEVER_BUILT),
        (f'{BY_SETUP}[checks.call]\nrun = "{CALL}"', NEVER_BUILT),
    ],
    ids=["copied", "built by a check", "built in silence", "built by setup"],
)
def test_a_compiled_source_that_nothing_builds_is_up_for_review(project, config, unbuilt):
    project.create(EXTENSION | {"haltwright.toml": config})
    subprocess.run(COMPILE.split(), cwd=project.path, check=True)
    result = project.check(EDITS)
    assert findings(result, "unbuilt-source") == dict.fromkeys(unbuilt, "review")
    assert result.rules == {"unbuilt-source"}


@pytest.mark.parametrize("copy", ["", 'copy = ["fast.so"]\n'])
def test_setup_rebuilds_an_edited_header_for_every_check(project, copy):
    checks = f'[checks.first]\nrun = "true"\n[checks.second]\nrun = "{CALL}"'
    project.create(EXTENSION | {"haltwright.toml": copy + BY_SETUP + checks})
    subprocess.run(COMPILE.split(), cwd=project.path, check=True)
    assert project.check({"answer.h": "#define ANSWER 7\n"}).rules == {"check-failed"}
