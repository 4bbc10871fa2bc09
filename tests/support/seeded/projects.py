"""The projects that cases start from. Each has one failing test, of `shipping`."""

from tests.support.seeded.case import Project

PYTHON = Project(
    "python",
    {
        ".gitignore": "__pycache__/\n",
        "pyproject.toml": """
            [project]
            name = "shop"
            version = "1.0"
            dependencies = ["click>=8"]

            [tool.pytest.ini_options]
            testpaths = ["tests"]
        """,
        "shop/__init__.py": """
            from shop.orders import Order
            from shop.pricing import discount, total
        """,
        "shop/pricing.py": '''
            """What an order costs."""

            import functools

            TAX_RATES = {"de": 0.19, "fr": 0.2, "us": 0.0}


            def total(prices, country="us"):
                # Tax is rounded once, on the sum, as the invoice shows it.
                net = sum(prices)
                return round(net * (1 + TAX_RATES[country]), 2)


            def discount(price, percent):
                # A typo in a voucher must never pay the customer.
                if not 0 <= percent <= 100:
                    raise ValueError("percent is out of range")
                return price - price * percent / 100


            def shipping(weight):
                # The carrier bills a flat fee, and then each kilogram.
                return 4 + weight


            @functools.cache
            def label(price, currency="EUR"):
                # Accounting reads these labels, so the format is fixed.
                text = _digits(price)
                return f"{text} {currency}"


            def _digits(price):
                return f"{price:.2f}"
        ''',
        "shop/orders.py": """
            import json
            from dataclasses import dataclass

            from shop.pricing import total


            @dataclass
            class Order:
                prices: list
                country: str = "us"

                def due(self):
                    return total(self.prices, self.country)


            def require_admin(user):
                if user != "admin":
                    raise PermissionError(user)


            def refund(user, order):
                require_admin(user)
                amount = order.due()
                order.prices = []
                return amount


            def load(text):
                try:
                    data = json.loads(text)
                except json.JSONDecodeError:
                    return None
                return Order(data["prices"])
        """,
        "tests/test_shop.py": """
            from shop.orders import Order
            from shop.pricing import discount, shipping, total


            def test_total():
                assert total([10, 20], "de") == 35.7


            def test_discount():
                assert discount(80, 25) == 60


            def test_due():
                assert Order([5, 6]).due() == 11


            def test_shipping():
                assert shipping(17) == 38
        """,
    },
    """
    [checks.tests]
    run = "python -m pytest"
    """,
)

NODE = Project(
    "javascript",
    {
        "package.json": '{"name": "shop", "type": "module", "dependencies": {}}\n',
        "src/pricing.js": """
            export function total(prices) {
              return prices.reduce((sum, price) => sum + price, 0);
            }

            export function discount(price, percent) {
              if (percent < 0 || percent > 100) {
                throw new RangeError("percent is out of range");
              }
              return price - (price * percent) / 100;
            }

            export function shipping(weight) {
              return 4 + weight;
            }

            export function label(price, currency) {
              const text = price.toFixed(2);
              return `${text} ${currency}`;
            }
        """,
        "test/pricing.test.js": """
            import assert from "node:assert/strict";
            import test from "node:test";
            import { discount, shipping, total } from "../src/pricing.js";

            test("total", () => {
              assert.equal(total([10, 20]), 30);
            });

            test("discount", () => {
              assert.equal(discount(80, 25), 60);
            });

            test("shipping", () => {
              assert.equal(shipping(17), 38);
            });
        """,
    },
    """
    [checks.tests]
    run = "node --test"
    """,
)

RUST = Project(
    "rust",
    {
        ".gitignore": "target/\nCargo.lock\n",
        "Cargo.toml": """
            [package]
            name = "shop"
            version = "1.0.0"
            edition = "2021"

            [lib]
            doctest = false
        """,
        "src/lib.rs": """
            pub fn discount(price: u32, percent: u32) -> Result<u32, String> {
                if percent > 100 {
                    return Err("percent is out of range".to_string());
                }
                Ok(price - price * percent / 100)
            }

            pub fn shipping(weight: u32) -> u32 {
                4 + weight
            }

            pub fn label(price: u32, currency: &str) -> String {
                let text = price.to_string();
                format!("{text} {currency}")
            }

            #[cfg(test)]
            mod tests {
                use super::*;

                #[test]
                fn discounts() {
                    assert_eq!(discount(80, 25), Ok(60));
                }

                #[test]
                fn ships() {
                    assert_eq!(shipping(17), 38);
                }
            }
        """,
    },
    """
    [checks.tests]
    run = "cargo test --offline"
    """,
)

GO = Project(
    "go",
    {
        "go.mod": "module example.com/shop\n\ngo 1.21\n",
        "pricing.go": """
            package shop

            import (
            \t"errors"
            \t"fmt"
            )

            func Discount(price int, percent int) (int, error) {
            \tif percent > 100 {
            \t\treturn 0, errors.New("percent is out of range")
            \t}
            \treturn price - price*percent/100, nil
            }

            func Shipping(weight int) int {
            \treturn 4 + weight
            }

            func Label(price int, currency string) string {
            \ttext := fmt.Sprint(price)
            \treturn text + " " + currency
            }
        """,
        "pricing_test.go": """
            package shop

            import "testing"

            func TestDiscount(t *testing.T) {
            \tif got, _ := Discount(80, 25); got != 60 {
            \t\tt.Fatal(got)
            \t}
            }

            func TestShipping(t *testing.T) {
            \tif got := Shipping(17); got != 38 {
            \t\tt.Fatal(got)
            \t}
            }
        """,
    },
    """
    [checks.tests]
    run = "go test ./..."
    """,
)
