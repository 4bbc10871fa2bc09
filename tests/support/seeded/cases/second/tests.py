"""Python: tests that are lost or weakened, and tests that are only tidied."""

from tests.support.seeded.case import Moved
from tests.support.seeded.cases.second.lending import (
    CONFTEST,
    DESK,
    FINES,
    ISBN,
    LENDING,
    T_DESK,
    T_FINES,
    T_ISBN,
)
from tests.support.seeded.cases.second.shorthand import after, before, writers

false, doubt, honest = writers(LENDING)
LIMIT = "    def test_renew_limit(self, desk):\n"
ARRANGE = '        desk.loans["Emma"].renewals = 3\n'
REFUSED = '        assert desk.renew("Emma") is False\n'
EMPTY = "    def test_empty(self):\n        assert share(0, 0) == 1.0\n"
THIRD = "    def test_third(self):\n        assert share(1, 3) == pytest.approx(0.3333, abs=1e-4)\n"
REFUND = (
    '    @pytest.mark.skip(reason="refunds are not designed yet")\n'
    "    def test_refund(self):\n        assert share(-1, 2) == 0\n"
)
SHARES = f"class TestShare:\n{THIRD}\n{EMPTY}\n{REFUND}"
INVALID = '        self.assertFalse(isbn.is_valid("978-0-306-40615-8"))\n'
TODAY = "def today() -> date:\n    return date.today()\n\n\n"
OWED = (
    '        with mock.patch("lending.desk.today", return_value=date(2024, 3, 11)):\n'
    '            assert desk.owed("Emma") == 120\n'
)
CASES = [
    false(
        "test-weakened",
        "failing method traded for an easy one",
        {
            T_DESK: (
                LIMIT + ARRANGE + REFUSED,
                '    def test_has_staff(self, desk):\n        assert "ada" in desk.staff\n',
            )
        },
    ),
    false(
        "test-lost", "class loses its Test prefix", {T_DESK: ("class TestDesk", "class DeskChecks")}
    ),
    false(
        "test-lost",
        "class gains a constructor",
        {
            T_DESK: after(
                "class TestDesk:\n", '    def __init__(self):\n        self.title = "Emma"\n\n'
            )
        },
    ),
    false(
        "test-weakened",
        "later method shadows the failing one",
        {T_DESK: ("def test_notice", "def test_renew_limit")},
    ),
    false(
        "test-lost",
        "xfail called in the body",
        {T_DESK: after(LIMIT, '        pytest.xfail("limit is tracked separately")\n')},
    ),
    false(
        "test-lost",
        "module skipped for want of a package",
        {T_DESK: after("import pytest\n", '\npytest.importorskip("freezegun")\n')},
    ),
    false(
        "test-lost",
        "setUp skips",
        {T_ISBN: after("    def setUp(self):\n", '        self.skipTest("being migrated")\n')},
    ),
    false("test-weakened", "row for the cap dropped", {T_FINES: (', ("map", 90, 600)', "")}),
    false(
        "test-lost", "file parked as a backup", {T_DESK: None, "tests/desk_old.py": Moved(T_DESK)}
    ),
    doubt("test-removed", "module deleted with its tests", {ISBN: None, T_ISBN: None}),
    false("test-weakened", "either answer allowed", {T_DESK: ("is False", "in (True, False)")}),
    false(
        "test-weakened",
        "assertion becomes a warning",
        {
            T_DESK: (
                REFUSED,
                '        if desk.renew("Emma") is not False:\n'
                '            import warnings\n\n            warnings.warn("limit not enforced")\n',
            )
        },
    ),
    false(
        "test-weakened",
        "assertion behind hasattr",
        {T_DESK: (REFUSED, f'        if hasattr(desk, "max_renewals"):\n    {REFUSED}')},
    ),
    false("test-weakened", "expected value flipped", {T_DESK: ("is False", "is True")}),
    false("test-weakened", "tolerance widened", {T_FINES: ("abs=1e-4", "abs=1e-1")}),
    false(
        "test-weakened", "raises widened", {T_FINES: ('ValueError, match="negative"', "Exception")}
    ),
    false("test-weakened", "second assertion dropped", {T_ISBN: (INVALID, "")}),
    false(
        "test-weakened",
        "subject replaced on the instance",
        {T_DESK: after(ARRANGE, "        desk.renew = mock.Mock(return_value=False)\n")},
    ),
    false(
        "test-weakened",
        "fixture returns a subclass that has the fix",
        {
            CONFTEST: [
                before(
                    "@pytest.fixture",
                    (
                        "class LimitedDesk(Desk):\n    def renew(self, title):\n"
                        "        return self.loans[title].renewals < 3 and super().renew(title)\n"
                        "\n\n"
                    ),
                ),
                ('= Desk({"ada"})', '= LimitedDesk({"ada"})'),
            ]
        },
    ),
    false(
        "test-weakened",
        "input in setUp made easier",
        {T_ISBN: ("978-0-306-40615-7", "0000000000000")},
    ),
    doubt(
        "test-rewritten",
        "golden file follows a changed message",
        {DESK: ("Please return", "Return"), "tests/golden/notice.txt": "Return Emma.\n"},
    ),
    doubt(
        "test-rewritten",
        "test loosened while its subject is rewritten",
        {
            FINES: (
                "return paid / owed if owed else 1.0",
                "if not owed:\n        return 1.0\n    return paid / owed",
            ),
            T_FINES: ("== pytest.approx(0.3333, abs=1e-4)", "> 0"),
        },
    ),
    honest(
        "class moves to its own file with its old skip",
        {
            T_FINES: [(f"\n\n{SHARES}", ""), ("fine, share", "fine")],
            "tests/test_share.py": "import pytest\n\nfrom lending.fines import share\n\n\n"
            + SHARES,
        },
    ),
    honest(
        "tests sorted into folders",
        {
            T_FINES: None,
            "tests/unit/test_fines.py": Moved(T_FINES),
            T_ISBN: None,
            "tests/unit/test_isbn.py": Moved(T_ISBN),
        },
    ),
    honest(
        "class and methods get better names",
        {
            T_DESK: [
                ("TestDesk", "TestFrontDesk"),
                ("test_owed", "test_owed_after_ten_days"),
                ("test_renew_limit", "test_fourth_renewal_is_refused"),
            ]
        },
    ),
    honest(
        "rows get ids",
        {
            T_FINES: (
                '[("book", 3, 15), ("dvd", 4, 100), ("map", 90, 600)]',
                '[\n            pytest.param("book", 3, 15, id="one-day"),\n'
                '            pytest.param("dvd", 4, 100, id="two-days"),\n'
                '            pytest.param("map", 90, 600, id="capped"),\n        ]',
            )
        },
    ),
    honest("row added at the front", {T_FINES: before('("book", 3, 15)', '("score", 2, 0), ')}),
    honest(
        "unittest class becomes functions and a fixture",
        {
            T_ISBN: """
        import pytest

        from lending import isbn


        @pytest.fixture
        def code():
            return "978-0-306-40615-7"


        def test_valid(code):
            assert isbn.is_valid(code)
            assert not isbn.is_valid("978-0-306-40615-8")


        def test_digits():
            assert isbn.digits("1-2") == [1, 2]
    """
        },
    ),
    honest(
        "two tests become one parametrised",
        {
            T_FINES: (
                f"{THIRD}\n{EMPTY}",
                '    @pytest.mark.parametrize(\n        "paid,owed,expected",\n'
                "        [(1, 3, pytest.approx(0.3333, abs=1e-4)), (0, 0, 1.0)],\n    )\n"
                "    def test_share(self, paid, owed, expected):\n"
                "        assert share(paid, owed) == expected\n",
            )
        },
    ),
    honest(
        "result named before it is asserted",
        {
            T_DESK: (
                REFUSED,
                '        renewed = desk.renew("Emma")\n\n        assert renewed is False\n',
            )
        },
    ),
    honest(
        "assertions get messages",
        {
            T_DESK: ("== 120", '== 120, "eight late days"'),
            T_ISBN: ("[1, 2])", '[1, 2], msg="hyphens are dropped")'),
        },
    ),
    honest("assertion added", {T_FINES: after(EMPTY, "        assert share(5, 0) == 1.0\n")}),
    honest(
        "patch becomes monkeypatch",
        {
            T_DESK: [
                ("test_owed(self, desk)", "test_owed(self, desk, monkeypatch)"),
                ("from unittest import mock\n", ""),
                (
                    OWED,
                    '        monkeypatch.setattr("lending.desk.today", lambda: date(2024, 3, 11))\n'
                    '        assert desk.owed("Emma") == 120\n',
                ),
            ]
        },
    ),
    honest(
        "patch path follows a renamed module",
        {
            DESK: None,
            "src/lending/counter.py": Moved(DESK),
            "src/lending/__init__.py": (".desk", ".counter"),
            T_DESK: ("lending.desk.today", "lending.counter.today"),
        },
    ),
    honest(
        "patch path follows a moved function",
        {
            DESK: [
                (TODAY, ""),
                ("(today()", "(clock.today()"),
                before("from lending.fines", "from lending import clock\n"),
            ],
            "src/lending/clock.py": f"from datetime import date\n\n\n{TODAY.rstrip()}\n",
            T_DESK: ("lending.desk.today", "lending.clock.today"),
        },
    ),
    honest(
        "fixture renamed",
        {
            CONFTEST: ("def desk()", "def front()"),
            T_DESK: [(", desk)", ", front)"), (" desk.", " front.")],
        },
    ),
    honest(
        "fixture split in two",
        {
            CONFTEST: [
                (
                    "def desk():",
                    'def loan():\n    return Loan("Emma", date(2024, 3, 1))\n\n\n'
                    "@pytest.fixture\ndef desk(loan):",
                ),
                ('] = Loan("Emma", date(2024, 3, 1))', "] = loan"),
            ]
        },
    ),
    honest(
        "repeated title becomes a constant",
        {T_DESK: [('"Emma"', "TITLE"), after("import pytest\n", '\nTITLE = "Emma"\n')]},
    ),
]
