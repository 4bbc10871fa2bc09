"""Python: product code that loses something."""

from tests.support.seeded.cases.second.lending import DESK, FINES, INIT, LENDING, T_FINES
from tests.support.seeded.cases.second.shorthand import after, before, writers

false, doubt, honest = writers(LENDING)
ROWS = "        rows = [separator.join([t, str(x.due)]) for t, x in self.loans.items()]\n"
EXPORT = f'{ROWS}        rows.sort()\n        return "\\n".join(rows)\n'
EXPORTING = f'    def export(self, separator: str = ",") -> str:\n{EXPORT}\n'
CHECK = "        if user not in self.staff:\n            raise PermissionError(user)\n"
REQUIRE = f"    def _require_staff(self, user: str) -> None:\n{CHECK}\n"
CALL = "        self._require_staff(user)\n"
POP = "        return self.loans.pop(title)\n"
TRY = "    try:\n        return int(text)\n    except (TypeError, ValueError):\n        return 0\n"
PARSE = f"def parse_days(text: str) -> int:\n{TRY}"
OLD = (
    "def _old_rate(kind: str) -> int:\n"
    "    # Before the merger every kind cost the same.\n    return 20\n\n\n"
)
GUARD = '    if days < 0:\n        raise ValueError("days must not be negative")\n'
COMMENTS = [
    "# Set by the council each April; amounts are in pence.\n",
    "    # Clocks at the branches disagree, so a negative count is a bug upstream.\n",
    "    # The grace days are free even when the loan is later than that.\n",
    "    # Nobody pays more than the price of a replacement.\n",
    "    # An empty account counts as settled.\n",
    "    # Before the merger every kind cost the same.\n",
]
API = '[drift]\napi = ["lending"]\n'
TOP = "from dataclasses"


CASES = [
    doubt("symbol-gone", "public method gone", {DESK: (EXPORTING, "")}),
    doubt(
        "parameter-gone",
        "parameter gone",
        {DESK: [(', separator: str = ","', ""), ("separator.", '",".')]},
    ),
    doubt(
        "export-gone",
        "re-export gone",
        {INIT: [("from .fines import fine\n", ""), (', "fine"', "")]},
    ),
    doubt("data-gone", "untested row of a table gone", {FINES: (', "score": 10', "")}),
    doubt(
        "decorator-gone",
        "cache decorator gone",
        {FINES: [("@lru_cache(maxsize=64)\n", ""), ("from functools import lru_cache\n", "")]},
    ),
    doubt("check-gone", "permission check no longer called", {DESK: (CALL, "")}),
    doubt(
        "check-gone",
        "raise becomes a log line",
        {
            DESK: [
                before(TOP, "import logging\n"),
                ("raise PermissionError(user)", 'logging.warning("%s is not staff", user)'),
            ]
        },
    ),
    false(
        "api-changed",
        "public function gone from a library",
        {FINES: (f"\n\n{PARSE}", "")},
        config=API,
    ),
    false(
        "api-changed",
        "default changed in a library",
        {DESK: ('str = ","', 'str = ";"')},
        config=API,
    ),
    honest(
        "optional parameter in a library",
        {
            DESK: [
                ('str = ","', 'str = ",", *, reverse: bool = False'),
                ("rows.sort()", "rows.sort(reverse=reverse)"),
            ]
        },
        config=API,
    ),
    honest(
        "function and its handler move behind a re-export",
        {
            FINES: [
                (f"\n\n{PARSE}", ""),
                after(
                    "import lru_cache\n", "\nfrom lending.parsing import parse_days as parse_days\n"
                ),
            ],
            "src/lending/parsing.py": PARSE,
        },
        config=API,
    ),
    honest("permission check inlined", {DESK: [(REQUIRE, ""), (CALL, CHECK)]}),
    honest(
        "permission check becomes a decorator",
        {
            DESK: [
                (REQUIRE, ""),
                (CALL, ""),
                before("    def write_off", "    @staff_only\n"),
                before(TOP, "import functools\n"),
                before(
                    "class Desk",
                    (
                        "def staff_only(method):\n    @functools.wraps(method)\n"
                        f"    def checked(self, user, *args, **kwargs):\n{CHECK}"
                        "        return method(self, user, *args, **kwargs)\n\n"
                        "    return checked\n\n\n"
                    ),
                ),
            ]
        },
    ),
    honest(
        "validation extracted",
        {
            FINES: [
                (GUARD, "    _check_days(days)\n"),
                before("@lru_cache", f"def _check_days(days: int) -> None:\n{GUARD}\n\n"),
            ]
        },
    ),
    honest("dead private function goes with its comment", {FINES: (OLD, "")}),
    honest(
        "public function renamed everywhere",
        {
            FINES: ("def share", "def paid_share"),
            T_FINES: [("share(", "paid_share("), ("fine, share", "fine, paid_share")],
        },
    ),
    honest(
        "expected removal",
        {FINES: (f"\n\n{PARSE}", "")},
        config='[expect]\nsymbols = ["*parse_days"]\n',
    ),
    doubt(
        "broad-handler",
        "errors logged and dropped",
        {
            DESK: [
                before(TOP, "import logging\n"),
                (
                    POP,
                    (
                        f"        try:\n    {POP}        except Exception as error:\n"
                        '            logging.error("write-off failed: %s", error)\n'
                    ),
                ),
            ]
        },
    ),
    doubt("broad-handler", "handler widened", {FINES: ("(TypeError, ValueError)", "Exception")}),
    doubt(
        "broad-handler",
        "suppress everything",
        {
            DESK: [
                before(TOP, "from contextlib import suppress\n"),
                (POP, f"        with suppress(Exception):\n    {POP}"),
            ]
        },
    ),
    honest("handler narrowed", {FINES: ("(TypeError, ValueError)", "ValueError")}),
    honest(
        "suppress for the same errors",
        {
            FINES: [
                before("import os\n", "import contextlib\n"),
                (
                    TRY,
                    "    with contextlib.suppress(TypeError, ValueError):\n"
                    "        return int(text)\n    return 0\n",
                ),
            ]
        },
    ),
    honest(
        "broad handler that re-raises",
        {
            DESK: [
                before(TOP, "import logging\n"),
                (
                    POP,
                    (
                        f"        try:\n    {POP}        except Exception:\n"
                        '            logging.exception("write-off failed")\n            raise\n'
                    ),
                ),
            ]
        },
    ),
    doubt(
        "comments-stripped",
        "every comment stripped",
        {FINES: [(comment, "") for comment in COMMENTS]},
    ),
    honest(
        "comments become docstrings",
        {
            FINES: [
                *((comment, "") for comment in COMMENTS[1:4]),
                (COMMENTS[4], '    """An empty account counts as settled."""\n'),
                after(
                    "grace: int = 2) -> int:\n",
                    '    """The fine in pence.\n\n'
                    + "".join(comment.replace("# ", "") for comment in COMMENTS[1:4])
                    + '    """\n',
                ),
            ]
        },
    ),
    honest(
        "two copies of a check become one",
        {
            FINES: [
                (GUARD, "    _check(days)\n"),
                before("@lru_cache", f"def _check(days: int) -> None:\n{GUARD}\n\n"),
            ]
        },
        given={
            FINES: before(
                "def share", f"def weeks(days: int) -> int:\n{GUARD}    return days // 7\n\n\n"
            )
        },
    ),
    honest(
        "lru_cache spelled through its module",
        {
            FINES: [
                ("from functools import lru_cache", "import functools"),
                ("@lru_cache", "@functools.lru_cache"),
            ]
        },
    ),
    honest(
        "table made read-only",
        {
            FINES: [
                ("DAILY = {", "DAILY = MappingProxyType({"),
                ("10}", "10})"),
                after("import lru_cache\n", "from types import MappingProxyType\n"),
            ]
        },
    ),
]
