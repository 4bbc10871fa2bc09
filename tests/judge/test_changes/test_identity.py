"""A test keeps its identity when the class around it is renamed. pytest is real."""

import pytest

SHOP = """
    def total(prices):
        return sum(prices)

    def make_test(price):
        return lambda self: total([price])

    class Contract:
        def test_total(self):
            assert total([]) == 0
"""
CONFIG = '[checks.tests]\nrun = "python -m pytest -q"\ncanary = false\n'
BODIES = {
    "plain": "def test_sum(self):\n        assert total([1, 2]) == 3\n",
    "made by a helper": "test_one = make_test(1)\n    test_two = make_test(2)\n",
    "inherited from a library": "PRICES = [1, 2]\n",
    "one is skipped": (
        "@pytest.mark.skip\n    def test_later(self):\n        assert total([1]) == 1\n\n"
        "    def test_now(self):\n        assert total([1]) == 1\n"
    ),
}


def suite(first, second, body):
    classes = "".join(f"\n\nclass {name}(Contract):\n    {body}" for name in (first, second))
    return {
        "test_shop.py": f"import pytest\n\nfrom shop import Contract, make_test, total\n{classes}"
    }


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_tests_in_a_renamed_class_are_not_lost(project, body):
    project.create({"shop.py": SHOP, "haltwright.toml": CONFIG, **suite("TestA", "TestB", body)})
    assert project.check(suite("TestCart", "TestOrder", body)).json["findings"] == []


def test_a_test_that_goes_while_its_class_is_renamed_is_lost(project):
    body = BODIES["plain"] + "\n    def test_empty(self):\n        assert total([]) == 0\n"
    project.create({"shop.py": SHOP, "haltwright.toml": CONFIG, **suite("TestA", "TestB", body)})
    result = project.check(suite("TestCart", "TestOrder", BODIES["plain"]))
    assert [finding["rule"] for finding in result.json["findings"]] == ["test-lost"] * 2
