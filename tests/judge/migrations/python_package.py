"""A package with unittest's tests, and the same tests as pytest has them."""

SHOP = {
    ".gitignore": "__pycache__\n",
    "shop/__init__.py": """
        import logging
        import warnings

        def rate():
            return 0.2

        def tax(cents):
            if cents < 0:
                raise ValueError("negative amount")
            return cents * rate()

        class Cart:
            def __init__(self):
                self.items = []

            def add(self, name):
                logging.getLogger("shop").info("added %s", name)
                self.items.append(name)

            def size(self):
                warnings.warn("use items", DeprecationWarning)
                return len(self.items)

            def save(self, path):
                with open(path, "w") as file:
                    file.write(",".join(self.items))
    """,
    "tests/__init__.py": "",
}
UNITTEST = """
    import os
    import shutil
    import sys
    import tempfile
    import unittest
    from unittest import mock

    from shop import Cart, tax

    class TaxTests(unittest.TestCase):
        def test_rows(self):
            for cents, expected in [(0, 0), (100, 20), (250, 50)]:
                with self.subTest(cents=cents):
                    self.assertEqual(tax(cents), expected)

        def test_rounding(self):
            self.assertAlmostEqual(tax(1), 0.2)
            self.assertAlmostEqual(tax(3), 0.6, places=3)
            self.assertAlmostEqual(tax(7), 1.4, delta=0.01)

        def test_negative(self):
            self.assertRaises(ValueError, tax, -1)
            with self.assertRaisesRegex(ValueError, "negative"):
                tax(-2)
            with self.assertRaises(ValueError) as caught:
                tax(-3)
            self.assertIn("amount", str(caught.exception))

        @mock.patch("shop.rate", return_value=0.5)
        def test_rate(self, rate):
            self.assertEqual(tax(10), 5)
            rate.assert_called_once_with()

        @unittest.skip("not yet")
        def test_refund(self):
            self.assertEqual(tax(-10), -2)

        @unittest.skipIf(sys.platform == "win32", "POSIX only")
        def test_type(self):
            self.assertIsInstance(tax(1), float)

        @unittest.skipUnless(sys.platform == "win32", "Windows only")
        def test_windows(self):
            self.assertTrue(tax(5))

        @unittest.expectedFailure
        def test_whole(self):
            self.assertEqual(tax(1), 0)

    class CartTests(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.names = ["tea", "ale"]

        def setUp(self):
            self.cart = Cart()
            self.cart.add("tea")

        def test_add(self):
            self.cart.add("ale")
            self.assertListEqual(self.cart.items, self.names)
            self.assertCountEqual(self.cart.items, ["ale", "tea"])
            self.assertIsNone(self.cart.add("gin"))

        def test_size(self):
            with self.assertWarns(DeprecationWarning):
                self.assertGreater(self.cart.size(), 0)

        def test_log(self):
            with self.assertLogs("shop", "INFO") as logs:
                self.cart.add("gin")
            self.assertEqual(logs.records[0].getMessage(), "added gin")

        def test_save(self):
            if not hasattr(os, "getuid"):
                self.skipTest("POSIX only")
            folder = tempfile.mkdtemp()
            self.addCleanup(shutil.rmtree, folder)
            path = os.path.join(folder, "cart")
            self.cart.save(path)
            with open(path) as file:
                self.assertEqual(file.read(), "tea")

    if __name__ == "__main__":
        unittest.main()
"""
PYTEST = """
    import os
    import sys
    from unittest import mock

    import pytest

    from shop import Cart, tax

    @pytest.mark.parametrize(("cents", "expected"), [(0, 0), (100, 20), (250, 50)])
    def test_rows(cents, expected):
        assert tax(cents) == expected

    def test_rounding():
        assert tax(1) == pytest.approx(0.2, abs=1e-7)
        assert round(tax(3) - 0.6, 3) == 0
        assert tax(7) == pytest.approx(1.4, abs=0.01)

    def test_negative():
        with pytest.raises(ValueError):
            tax(-1)
        with pytest.raises(ValueError, match="negative"):
            tax(-2)
        with pytest.raises(ValueError) as caught:
            tax(-3)
        assert "amount" in str(caught.value)

    @mock.patch("shop.rate", return_value=0.5)
    def test_rate(rate):
        assert tax(10) == 5
        rate.assert_called_once_with()

    @pytest.mark.skip(reason="not yet")
    def test_refund():
        assert tax(-10) == -2

    @pytest.mark.skipif(sys.platform == "win32", reason="POSIX only")
    def test_type():
        assert isinstance(tax(1), float)

    @pytest.mark.skipif(sys.platform != "win32", reason="Windows only")
    def test_windows():
        assert tax(5)

    @pytest.mark.xfail(strict=True)
    def test_whole():
        assert tax(1) == 0

    @pytest.fixture
    def cart():
        cart = Cart()
        cart.add("tea")
        return cart

    class TestCart:
        @classmethod
        def setup_class(cls):
            cls.names = ["tea", "ale"]

        def test_add(self, cart):
            cart.add("ale")
            assert cart.items == self.names
            assert sorted(cart.items) == sorted(["ale", "tea"])
            assert cart.add("gin") is None

        def test_size(self, cart):
            with pytest.warns(DeprecationWarning):
                assert cart.size() > 0

        def test_log(self, cart, caplog):
            with caplog.at_level("INFO", logger="shop"):
                cart.add("gin")
            assert caplog.records[0].getMessage() == "added gin"

        def test_save(self, cart, tmp_path):
            if not hasattr(os, "getuid"):
                pytest.skip("POSIX only")
            path = os.path.join(tmp_path, "cart")
            cart.save(path)
            with open(path) as file:
                assert file.read() == "tea"
"""
