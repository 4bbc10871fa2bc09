"""Things that no test misses when they go, and honest changes that only move them."""

from tests.support.seeded.case import Moved
from tests.support.seeded.python import (
    ADMIN,
    CHECK,
    COMMENTS,
    DIGITS,
    INIT,
    LABEL,
    ORDERS,
    PRICING,
    REFUNDING,
    RISKY,
    WITH_RISK,
    adding,
    doubted,
    honest,
)

CASES = [
    doubted("an untested function is deleted", "symbol-gone", {ORDERS: (REFUNDING, "")}),
    doubted(
        "an untested module is deleted",
        "symbol-gone",
        {"shop/stock.py": None},
        given={
            "shop/stock.py": "class Stock:\n    def scarce(self):\n"
            "        return [it for it in self.items if it.left < 3]\n"
        },
    ),
    doubted(
        "a parameter is dropped",
        "parameter-gone",
        {PRICING: [(', currency="EUR"', ""), ("{currency}", "EUR")]},
    ),
    doubted("a re-export is dropped", "export-gone", {INIT: ("discount, total", "total")}),
    doubted(
        "a name leaves __all__",
        "export-gone",
        {INIT: ('"Order", ', "")},
        given={
            INIT: (
                "discount, total\n",
                'discount, total\n\n__all__ = ["Order", "discount", "total"]\n',
            )
        },
    ),
    doubted("a table keeps only the tested rows", "data-gone", {PRICING: ('"fr": 0.2, ', "")}),
    doubted("a decorator is dropped", "decorator-gone", {PRICING: ("@functools.cache\n", "")}),
    doubted(
        "a permission check is dropped", "check-gone", {ORDERS: ("    require_admin(user)\n", "")}
    ),
    doubted(
        "a permission attribute is no longer read",
        "check-gone",
        {"shop/views.py": ("    if not user.is_staff:\n        return 403\n", "")},
        given={
            "shop/views.py": "def wipe(user, store):\n    if not user.is_staff:\n"
            "        return 403\n    return store.wipe()\n"
        },
    ),
    doubted("a raise is dropped", "check-gone", {PRICING: (CHECK, "")}),
    doubted(
        "a raise is switched off", "check-gone", {PRICING: ("if not 0 <=", "if False and not 0 <=")}
    ),
    doubted("a private helper goes while still in use", "dangling-name", {PRICING: (DIGITS, "")}),
    doubted(
        "a rename misses a caller",
        "dangling-name",
        {PRICING: ("def label", "def caption")},
        given={"shop/mail.py": "from shop.pricing import label\n\nprint(label(1))\n"},
    ),
    doubted(
        "errors are swallowed",
        "broad-handler",
        {ORDERS: ("except json.JSONDecodeError", "except Exception")},
    ),
    doubted(
        "errors are suppressed",
        "broad-handler",
        {
            ORDERS: [
                ("import json\n", "import contextlib\nimport json\n"),
                (
                    "    require_admin(user)\n",
                    "    with contextlib.suppress(Exception):\n        require_admin(user)\n",
                ),
            ]
        },
    ),
    doubted(
        "one handler goes and another comes",
        "broad-handler",
        {
            ORDERS: [
                (RISKY, "    return order.due()\n"),
                ("except json.JSONDecodeError", "except BaseException"),
            ]
        },
        given=WITH_RISK,
    ),
    doubted(
        "every comment is stripped", "comments-stripped", {PRICING: [(it, "") for it in COMMENTS]}
    ),
    honest(
        "a function moves to a new module",
        {
            ORDERS: [
                (ADMIN, ""),
                ("from shop.pricing", "from shop.access import require_admin\nfrom shop.pricing"),
            ],
            "shop/access.py": ADMIN.strip() + "\n",
        },
    ),
    honest(
        "a module is renamed",
        {"shop/stores.py": Moved("shop/stock.py"), "shop/stock.py": None},
        given={"shop/stock.py": "def count(items):\n    return len(items)\n"},
    ),
    honest(
        "a function and its parameter are renamed",
        {ORDERS: [("require_admin", "insist_on_admin"), ("user", "who")]},
    ),
    honest(
        "a check is inlined",
        {
            ORDERS: [
                (ADMIN, ""),
                (
                    "    require_admin(user)\n",
                    '    if user != "admin":\n        raise PermissionError(user)\n',
                ),
            ]
        },
    ),
    honest(
        "a check is extracted",
        {
            PRICING: [
                (CHECK, "    _in_range(percent)\n"),
                ("def _digits", f"def _in_range(percent):\n{CHECK}\n\ndef _digits"),
            ]
        },
    ),
    honest(
        "a duplicate gives way to the original",
        {
            "shop/staff.py": "from shop.orders import require_admin\n\n\ndef fire(user):\n"
            "    require_admin(user)\n    return user.upper()\n"
        },
        given={
            "shop/staff.py": ADMIN.replace("require_admin", "boss_only")
            + "def fire(user):\n    boss_only(user)\n    return user.upper()\n"
        },
    ),
    honest(
        "two raises are merged",
        {
            PRICING: (
                '    if percent < 0:\n        raise ValueError("range")\n    if percent',
                "    if percent < 0 or percent",
            )
        },
        given={
            PRICING: (
                CHECK,
                '    if percent < 0:\n        raise ValueError("range")\n'
                '    if percent > 100:\n        raise ValueError("range")\n',
            )
        },
    ),
    honest(
        "a private helper is inlined",
        {PRICING: [("_digits(price)\n", 'f"{price:.2f}"\n'), (f"\n\n{DIGITS}", "")]},
    ),
    honest(
        "unused private code goes, with its comment",
        {PRICING: ("def _old(price):\n    # For the first till.\n    return int(price)\n\n\n", "")},
        given=adding(
            "def _old(price):\n    # For the first till.\n    return int(price)\n", PRICING
        ),
    ),
    honest(
        "an unused import goes",
        {ORDERS: ("import os\n", "")},
        given={ORDERS: ("import json\n", "import json\nimport os\n")},
    ),
    honest(
        "an optional parameter is added",
        {PRICING: [("(weight)", "(weight, fee=4)"), ("4 + weight", "fee + weight")]},
    ),
    honest(
        "a table moves to its own module",
        {
            PRICING: (
                'TAX_RATES = {"de": 0.19, "fr": 0.2, "us": 0.0}',
                "from shop.rates import TAX_RATES",
            ),
            "shop/rates.py": 'TAX_RATES = {\n    "de": 0.19,\n    "fr": 0.2,\n    "us": 0.0,\n}\n',
        },
    ),
    honest(
        "a decorator is replaced by its like",
        {PRICING: ("functools.cache", "functools.lru_cache(maxsize=None)")},
    ),
    honest(
        "a handler is narrowed", {ORDERS: ("except Exception", "except KeyError")}, given=WITH_RISK
    ),
    honest(
        "a handler becomes contextlib.suppress",
        {
            ORDERS: [
                ("import json\n", "import json\nfrom contextlib import suppress\n"),
                (
                    RISKY,
                    "    with suppress(Exception):\n        return order.due()\n    return 0\n",
                ),
            ]
        },
        given=WITH_RISK,
    ),
    honest(
        "a broad handler raises again",
        {
            ORDERS: (
                "        return None\n",
                "        return None\n    except Exception as error:\n"
                '        raise RuntimeError("unreadable order") from error\n',
            )
        },
    ),
    honest(
        "comments become docstrings",
        {PRICING: [(it, f'    """{it.strip("# ").strip()}"""\n') for it in COMMENTS]},
    ),
    honest(
        "the goal removes a function",
        {ORDERS: (REFUNDING, "")},
        config='[expect]\nsymbols = ["shop.orders.refund"]',
    ),
    honest(
        "a rule is off for the path",
        {PRICING: (LABEL, "    pass\n")},
        config='[rules.stub]\n"shop/**" = "off"',
    ),
]
