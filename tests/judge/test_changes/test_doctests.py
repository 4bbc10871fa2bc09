"""Doctests that only tox asks for guard a change, and follow the code that they document."""

import pytest

DOUBLE = '''
def double(number):
    """
    >>> from shop import double
    >>> double(2)
    4
    >>> double(-1)
    -2
    """
    return number * 2
'''
CART = '''
class Cart:
    def total(self):
        """
        >>> Cart().total()
        0
        """
        return 0
'''
HEADER = '"""\n>>> 1 + 1\n2\n"""\n'
FILES = {
    "tox.ini": "[testenv]\ncommands = pytest --doctest-modules --doctest-glob=*.rst --ignore go.py",
    "go.py": "raise SystemExit('this script must not be imported')",
    "README.rst": ">>> from shop import double\n>>> double(3)\n6\n",
    "shop.py": HEADER + DOUBLE + CART,
    "test_shop.py": "import shop\n\ndef test_double():\n    assert shop.double(2) == 4\n",
}
BROKEN = DOUBLE.replace("number * 2", "abs(number) * 2")


def split(double=DOUBLE):
    return {
        "shop.py": None,
        "shop/__init__.py": HEADER + "from shop.cart import Cart\nfrom shop.sums import double\n",
        "shop/sums.py": double.replace("from shop ", "from shop.sums "),
        "shop/cart.py": CART,
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "rules"),
    [
        (split(DOUBLE.replace("double(2)", "double( 2 )")), set()),
        ({"shop.py": HEADER + BROKEN + CART}, {"test-failed"}),
        (split(BROKEN), {"test-failed"}),
        (split(BROKEN.replace("    -2\n", "    2\n")), {"test-rewritten"}),
        (split(DOUBLE.replace("(-1)", "(-1)  # doctest: +SKIP")), {"test-weakened"}),
        (split("def double(number):\n    return number * 2\n"), {"test-lost"}),
        ({"README.rst": ">>> from shop import double\n"}, {"test-weakened"}),
    ],
)
def test_what_becomes_of_a_doctest(project, change, rules):
    result = project.create(FILES).check(change)
    assert {rule for rule in result.rules if rule.startswith("test-")} == rules
    assert (result.code == 0) == (not rules)
