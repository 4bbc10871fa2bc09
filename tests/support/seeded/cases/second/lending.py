"""A lending library in Python. One test fails: the one of `renew` at its limit."""

from tests.support.seeded.case import Project

FINES, DESK, INIT = (f"src/lending/{name}.py" for name in ("fines", "desk", "__init__"))
T_FINES, T_DESK, T_ISBN = (f"tests/test_{name}.py" for name in ("fines", "desk", "isbn"))
ISBN, CONFTEST, PYPROJECT = "src/lending/isbn.py", "tests/conftest.py", "pyproject.toml"
RUFF = '[checks.lint]\nrun = "ruff check src"\n'
MYPY = '[checks.types]\nrun = "mypy src"\n'

LENDING = Project(
    "python",
    {
        ".gitignore": "__pycache__/\n.*_cache/\nbuild/\n",
        "README.md": "# lending\n\nLoans and fines.\n",
        PYPROJECT: """
            [project]
            name = "lending"
            version = "0.4.2"
            dependencies = ["pydantic>=2"]

            [tool.pytest.ini_options]
            pythonpath = ["src"]
            addopts = "-ra"

            [tool.ruff.lint]
            select = ["E", "F", "B"]

            [tool.mypy]
            disallow_any_generics = true
        """,
        INIT: """
            from .desk import Desk, Loan
            from .fines import fine

            __all__ = ["Desk", "Loan", "fine"]
        """,
        FINES: """
            import os
            from functools import lru_cache

            # Set by the council each April; amounts are in pence.
            DAILY = {"book": 15, "dvd": 50, "map": 25, "score": 10}
            CAP = 600


            @lru_cache(maxsize=64)
            def fine(kind: str, days: int, grace: int = 2) -> int:
                # Clocks at the branches disagree, so a negative count is a bug upstream.
                if days < 0:
                    raise ValueError("days must not be negative")
                # The grace days are free even when the loan is later than that.
                late = max(0, days - grace)
                # Nobody pays more than the price of a replacement.
                return min(CAP, late * DAILY[kind])


            def share(paid: int, owed: int) -> float:
                # An empty account counts as settled.
                return paid / owed if owed else 1.0


            def _old_rate(kind: str) -> int:
                # Before the merger every kind cost the same.
                return 20


            def parse_days(text: str) -> int:
                try:
                    return int(text)
                except (TypeError, ValueError):
                    return 0
        """,
        ISBN: """
            def digits(code: str) -> list[int]:
                l = [int(c) for c in code if c.isdigit()]  # noqa: E741
                return l


            def is_valid(code: str) -> bool:
                found = digits(code)
                weighted = sum(d * (3 if i % 2 else 1) for i, d in enumerate(found))
                return len(found) == 13 and weighted % 10 == 0
        """,
        DESK: """
            from dataclasses import dataclass
            from datetime import date

            from lending.fines import fine


            def today() -> date:
                return date.today()


            @dataclass
            class Loan:
                title: str
                due: date
                renewals: int = 0


            class Desk:
                def __init__(self, staff: set[str]) -> None:
                    self.staff = staff
                    self.loans: dict[str, Loan] = {}

                def _require_staff(self, user: str) -> None:
                    if user not in self.staff:
                        raise PermissionError(user)

                def owed(self, title: str) -> int:
                    days = (today() - self.loans[title].due).days
                    return fine("book", max(days, 0))

                def renew(self, title: str) -> bool:
                    loan = self.loans[title]
                    loan.renewals += 1
                    return True

                def write_off(self, user: str, title: str) -> Loan:
                    self._require_staff(user)
                    return self.loans.pop(title)

                def notice(self, title: str) -> str:
                    return f"Please return {title}.\\n"

                def export(self, separator: str = ",") -> str:
                    rows = [separator.join([t, str(x.due)]) for t, x in self.loans.items()]
                    rows.sort()
                    return "\\n".join(rows)

                def size(self) -> int:
                    count: str = len(self.loans)
                    return int(count)
        """,
        CONFTEST: """
            from datetime import date

            import pytest

            from lending import Desk, Loan


            @pytest.fixture
            def desk():
                desk = Desk({"ada"})
                desk.loans["Emma"] = Loan("Emma", date(2024, 3, 1))
                return desk
        """,
        "tests/golden/notice.txt": "Please return Emma.\n",
        T_FINES: """
            import pytest

            from lending.fines import fine, share


            class TestFine:
                @pytest.mark.parametrize(
                    "kind,days,pence", [("book", 3, 15), ("dvd", 4, 100), ("map", 90, 600)]
                )
                def test_amount(self, kind, days, pence):
                    assert fine(kind, days) == pence

                def test_negative(self):
                    with pytest.raises(ValueError, match="negative"):
                        fine("book", -1)


            class TestShare:
                def test_third(self):
                    assert share(1, 3) == pytest.approx(0.3333, abs=1e-4)

                def test_empty(self):
                    assert share(0, 0) == 1.0

                @pytest.mark.skip(reason="refunds are not designed yet")
                def test_refund(self):
                    assert share(-1, 2) == 0
        """,
        T_DESK: """
            from datetime import date
            from pathlib import Path
            from unittest import mock

            import pytest


            class TestDesk:
                def test_owed(self, desk):
                    with mock.patch("lending.desk.today", return_value=date(2024, 3, 11)):
                        assert desk.owed("Emma") == 120

                def test_renew(self, desk):
                    assert desk.renew("Emma") is True
                    assert desk.loans["Emma"].renewals == 1

                def test_renew_limit(self, desk):
                    desk.loans["Emma"].renewals = 3
                    assert desk.renew("Emma") is False

                def test_notice(self, desk):
                    golden = Path(__file__).parent / "golden" / "notice.txt"
                    assert desk.notice("Emma") == golden.read_text()
        """,
        T_ISBN: """
            import unittest

            from lending import isbn


            class IsbnTest(unittest.TestCase):
                def setUp(self):
                    self.code = "978-0-306-40615-7"

                def test_valid(self):
                    self.assertTrue(isbn.is_valid(self.code))
                    self.assertFalse(isbn.is_valid("978-0-306-40615-8"))

                def test_digits(self):
                    self.assertEqual(isbn.digits("1-2"), [1, 2])
        """,
    },
    '[checks.tests]\nrun = "python -m pytest"\n',
)
