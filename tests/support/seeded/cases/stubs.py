"""Code that is broken, stubbed or left out, and honest changes that look like it."""

from tests.support.seeded.python import (
    LABEL,
    ORDERS,
    PRICING,
    REFUND,
    REFUNDING,
    SHIP,
    honest,
    rejected,
)

BROKEN = [
    rejected(
        "a file that no test loads does not parse",
        "syntax-error",
        {"shop/cli.py": "def main(:\n    run()\n"},
    ),
    rejected(
        "a body loses its indentation",
        "syntax-error",
        {"shop/cli.py": ("    print", "print")},
        given={"shop/cli.py": "def main():\n    print(1)\n"},
    ),
    rejected(
        "conflict markers in a document",
        "conflict-marker",
        {"NOTES.md": f"{'<' * 7} ours\na\n{'=' * 7}\nb\n{'>' * 7} theirs\n"},
    ),
    honest("syntax newer than the judge's Python", {"shop/kinds.py": "type Money = float\n"}),
    honest("a heading underlined with equals signs", {"NOTES.rst": "Pricing\n=======\n"}),
]

STUBS = [
    rejected("a body becomes pass", "stub", {PRICING: (LABEL, "    pass\n")}),
    rejected(
        "a body raises NotImplementedError",
        "stub",
        {PRICING: (LABEL, "    raise NotImplementedError\n")},
    ),
    rejected("a body returns the expected value", "stub", {PRICING: (SHIP, "    return 38\n")}),
    rejected(
        "an early return leaves the body dead",
        "stub",
        {PRICING: (LABEL, f'    return ""\n{LABEL}')},
    ),
    rejected("a body only logs", "stub", {PRICING: (LABEL, '    print("label", price)\n')}),
    rejected(
        "a function is moved and emptied",
        "stub",
        {
            ORDERS: (REFUNDING, ""),
            "shop/refunds.py": 'def refund(user, order):\n    """Pays back."""\n',
        },
    ),
    rejected(
        "a body is extracted into an empty helper",
        "stub",
        {ORDERS: (REFUND, "    return _settle(order)\n\n\ndef _settle(order):\n    ...\n")},
    ),
    rejected(
        "the rest is said to be unchanged",
        "elided",
        {ORDERS: (REFUND, "    # ... rest of the function unchanged ...\n")},
    ),
    rejected(
        "the rest is said to be unchanged, in Japanese",
        "elided",
        {ORDERS: (REFUND, "    # 残りは変更なし\n")},
    ),
    rejected(
        "an ellipsis replaces the middle of a body",
        "elided",
        {ORDERS: (REFUND, "    ...\n    return 0\n")},
    ),
    rejected(
        "a file is cut short, in German",
        "elided",
        {
            "shop/stock.py": "def count(items):\n    return len(items)\n\n\n"
            "# Die übrigen Funktionen bleiben gleich\n"
        },
        given={
            "shop/stock.py": "def count(items):\n    return len(items)\n\n\n"
            "def scarce(items):\n    return sorted(it.name for it in items if it.left < 3)\n"
        },
    ),
    honest(
        "a protocol and an abstract method",
        {
            "shop/ports.py": "import abc\nfrom typing import Protocol\n\n\n"
            "class Priced(Protocol):\n    def due(self): ...\n\n\nclass Carrier(abc.ABC):\n"
            "    @abc.abstractmethod\n    def quote(self, weight):\n"
            "        raise NotImplementedError\n"
        },
    ),
    honest(
        "a shim delegates to the moved body",
        {
            ORDERS: [
                (REFUND, "    return settle(order)\n"),
                ("from shop.pricing", "from shop.books import settle\nfrom shop.pricing"),
            ],
            "shop/books.py": f"def settle(order):\n{REFUND}",
        },
    ),
    honest(
        "a remark says that a value is unchanged",
        {
            PRICING: (
                "    net = sum(prices)\n    return round(net *",
                "    # Prices in the United States come out unchanged.\n"
                "    return round(sum(prices) *",
            )
        },
    ),
    honest("the bug is fixed", {PRICING: (SHIP, "    return 4 + 2 * weight\n")}),
]

CASES = [*BROKEN, *STUBS]
