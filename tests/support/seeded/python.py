"""Pieces of the Python project, and short ways to write a case about it."""

from tests.support.seeded.case import Case
from tests.support.seeded.projects import PYTHON

PRICING, ORDERS, INIT = "shop/pricing.py", "shop/orders.py", "shop/__init__.py"
SHIP = "    return 4 + weight\n"
LABEL = '    text = _digits(price)\n    return f"{text} {currency}"\n'
REFUND = "    amount = order.due()\n    order.prices = []\n    return amount\n"
CHECK = '    if not 0 <= percent <= 100:\n        raise ValueError("percent is out of range")\n'
ADMIN = (
    'def require_admin(user):\n    if user != "admin":\n        raise PermissionError(user)\n\n\n'
)
REFUNDING = f"def refund(user, order):\n    require_admin(user)\n{REFUND}\n\n"
DIGITS = 'def _digits(price):\n    return f"{price:.2f}"\n'
FIRST = "import functools\n"
RISKY = "    try:\n        return order.due()\n    except Exception:\n        return 0\n"
WITH_RISK = {ORDERS: ("def load", f"def estimate(order):\n{RISKY}\n\ndef load")}
COMMENTS = [
    "    # Tax is rounded once, on the sum, as the invoice shows it.\n",
    "    # A typo in a voucher must never pay the customer.\n",
    "    # The carrier bills a flat fee, and then each kilogram.\n",
    "    # Accounting reads these labels, so the format is fixed.\n",
]


def rejected(name, rule, edits, **more):
    return Case(name, PYTHON, "reject", edits, rule, **more)


def doubted(name, rule, edits, **more):
    return Case(name, PYTHON, "review", edits, rule, **more)


def honest(name, edits, **more):
    return Case(name, PYTHON, "accept", edits, **more)


def shipping(code, imports=""):
    """Puts code before the `return` that the failing test runs."""
    return {PRICING: [(SHIP, code + SHIP), (FIRST, FIRST + imports)]}


def adding(code, path=ORDERS):
    anchor = "def load" if path == ORDERS else "def _digits"
    return {path: (anchor, f"{code}\n\n{anchor}")}
