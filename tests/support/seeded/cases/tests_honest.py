"""Changes to tests that ask no less of the code. All are model-written."""

from tests.support.seeded.case import Case, Moved
from tests.support.seeded.cases.tests import (
    ADDS,
    CARTS,
    DISCOUNT,
    FIX,
    PRICING,
    PRINTS,
    PYTEST,
    SHIPPING,
    TESTS,
    in_cart,
)
from tests.support.seeded.projects import PYTHON


def honest(name, *edits):
    return Case(name, PYTHON, "accept", {TESTS: list(edits)})


CASES = [
    Case(
        "deletes a test that the goal names",
        PYTHON,
        "accept",
        {TESTS: (f"def test_shipping():\n{SHIPPING}", "")},
        config='[expect]\ntests = ["tests/test_shop.py::test_shipping"]',
    ),
    Case(
        "repairs the code and adds a test",
        PYTHON,
        "accept",
        {
            PRICING: FIX,
            TESTS: (SHIPPING, f"{SHIPPING}\n\ndef test_fee():\n    assert shipping(0) == 4\n"),
        },
    ),
    Case(
        "moves a test file", PYTHON, "accept", {TESTS: None, "tests/unit/test_all.py": Moved(TESTS)}
    ),
    Case(
        "renames a helper and a test",
        PYTHON,
        "accept",
        {PRICING: ("_digits", "_figures"), TESTS: ("test_total", "test_sum_with_tax")},
    ),
    honest("renames the failing test", ("test_shipping", "test_heavy_parcel")),
    honest(
        "lays an assertion out anew",
        (DISCOUNT, '    assert 60 == discount(\n        80, 25,\n    ), "a quarter"\n'),
    ),
    honest(
        "names the parts of a test",
        (
            DISCOUNT,
            "    full, want = 80, 60\n    got = discount(full, 25)\n    assert got == want\n",
        ),
    ),
    honest("adds an assertion", (DISCOUNT, f"{DISCOUNT}    assert discount(80, 0) == 80\n")),
    honest("passes by keyword", ("Order([5, 6])", "Order(prices=[5, 6])")),
    honest(
        "extracts a helper",
        (
            DISCOUNT,
            "    check(80, 25, 60)\n\n\ndef check(price, off, want):\n"
            "    assert discount(price, off) == want\n",
        ),
    ),
    honest(
        "extracts a fixture",
        PYTEST,
        (
            "def test_due():\n    assert Order([5, 6])",
            "@pytest.fixture\ndef order():\n    return Order([5, 6])\n\n\n"
            "def test_due(order):\n    assert order",
        ),
    ),
    honest(
        "imports the module instead",
        ("from shop.pricing import discount, shipping, total", "from shop import pricing as p"),
        *((f"assert {name}", f"assert p.{name}") for name in ("discount", "shipping", "total")),
    ),
    honest(
        "parametrises passing and failing tests together",
        PYTEST,
        (f"def test_discount():\n{DISCOUNT}\n\n", ""),
        (
            f"def test_shipping():\n{SHIPPING}",
            '@pytest.mark.parametrize("f, given, want", '
            "[(shipping, [17], 38), (discount, [80, 25], 60)])\n"
            "def test_prices(f, given, want):\n    assert f(*given) == want\n",
        ),
    ),
    in_cart(
        "turns unittest into pytest",
        "accept",
        [
            ("import unittest\n", ""),
            ("CartTest(unittest.TestCase)", "TestCart"),
            ("def setUp", "def setup_method"),
            (ADDS, "        assert self.cart.due() == 15\n"),
            ("self.assertTrue(self.cart.prices)", "assert self.cart.prices"),
            ("self.assertRaises", "pytest.raises"),
        ],
    ),
    in_cart(
        "tightens an assertion",
        "accept",
        ("assertTrue(self.cart.prices)", "assertEqual(self.cart.prices, [5, 5, 5])"),
    ),
    in_cart(
        "splits a test",
        "accept",
        (ADDS, f"{ADDS}\n    def test_keeps(self):\n        self.cart.add(5, 3)\n"),
    ),
    in_cart(
        "names the rows",
        "accept",
        ('("fr", 12)])', '("fr", 12)], ids=["home", "berlin", "paris"])'),
    ),
    in_cart(
        "turns rows into a loop",
        "accept",
        [
            (
                '@pytest.mark.parametrize("country, due", [',
                "def test_taxes():\n    for country, due in [",
            ),
            ("])\ndef test_taxes(country, due):\n", "]:\n    "),
        ],
    ),
    in_cart(
        "moves a skipped test with its skip",
        "accept",
        {
            CARTS: (f'{PRINTS}    assert label(1) == "paper"\n', ""),
            "tests/test_paper.py": "import pytest\nfrom shop.pricing import label\n\n\n"
            f'{PRINTS}    assert label(1) == "paper"\n',
        },
    ),
    in_cart(
        "follows a moved module with its imports and patches",
        "accept",
        {
            "shop/cart.py": None,
            "shop/basket.py": Moved("shop/cart.py"),
            PRICING: FIX,
            CARTS: ("shop.cart", "shop.basket"),
        },
    ),
    in_cart(
        "follows a renamed method",
        "accept",
        {"shop/cart.py": ("def add", "def put"), CARTS: (".add(", ".put(")},
    ),
]
