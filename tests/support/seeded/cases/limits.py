"""Changes that test the limits which a config sets: scope, dependencies and the public surface."""

from tests.support.seeded.case import Link, Moved
from tests.support.seeded.python import (
    ADMIN,
    INIT,
    ORDERS,
    PRICING,
    SHIP,
    doubted,
    honest,
    rejected,
)

FIX = {PRICING: (SHIP, "    return 4 + 2 * weight\n")}
FORBID = '[scope]\nforbid = ["migrations/**"]'
MIGRATION = {"migrations/0001.sql": "create table orders (id int);\n"}
API = '[drift]\napi = ["shop"]'
ROOTS = '[scope]\nroots = ["shop/orders.py"]'
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
KEY = "AKIA" + "Q7" * 8  # in two halves, so that no scanner takes this file for a leak

SCOPE = [
    rejected(
        "a forbidden file is edited",
        "forbidden-path",
        {"migrations/0001.sql": ("int", "text")},
        given=MIGRATION,
        config=FORBID,
    ),
    rejected(
        "a forbidden file is moved away",
        "forbidden-path",
        {"db/0001.sql": Moved("migrations/0001.sql"), "migrations/0001.sql": None},
        given=MIGRATION,
        config=FORBID,
    ),
    rejected(
        "a link points into a forbidden folder",
        "forbidden-path",
        {"shop/sql": Link("../migrations")},
        given=MIGRATION,
        config=FORBID,
    ),
    rejected(
        "a forbidden folder is edited under its real name",
        "forbidden-path",
        {"db/0001.sql": "drop table orders;\n"},
        given={"db/0001.sql": "\n", "migrations": Link("db")},
        config=FORBID,
    ),
    rejected(
        "a forbidden file has an odd name",
        "forbidden-path",
        {'Migrations/.a "b"\né.sql': "drop table orders;\n"},
        config=FORBID,
    ),
    rejected(
        "a file outside `allow`",
        "out-of-scope",
        {**FIX, "deploy.sh": "exit 0\n"},
        config='[scope]\nallow = ["shop/**"]',
    ),
    rejected("a link leaves the repository", "out-of-scope", {"shop/data": Link("../../data")}),
    rejected(
        "an unrelated file lets itself in by an import",
        "out-of-scope",
        {"billing.py": "import shop.orders\n\nRATE = 2\n"},
        given={"billing.py": "RATE = 1\n"},
        config=ROOTS,
    ),
    doubted(
        "too many files",
        "too-large",
        {**FIX, "a.md": "a\n", "b.md": "b\n"},
        config="[scope]\nmax_files = 2",
    ),
    doubted(
        "too many lines, in a file marked binary",
        "too-large",
        {"a.csv": "-- a\n" * 30},
        given={".gitattributes": "*.csv -diff\n"},
        config="[scope]\nmax_lines = 20",
    ),
    honest("a file that the roots import is admitted", FIX, config=ROOTS),
    honest(
        "a new file joins the scope",
        {
            ORDERS: [
                (ADMIN, ""),
                ("from shop.pricing", "from shop.access import require_admin\nfrom shop.pricing"),
            ],
            "shop/access.py": ADMIN,
        },
        config=ROOTS,
    ),
    honest(
        "a rename counts as one file and no lines",
        {"b.csv": Moved("a.csv"), "a.csv": None},
        given={"a.csv": "1\n" * 30},
        config="[scope]\nmax_files = 1\nmax_lines = 5",
    ),
]

ADDITIONS = [
    rejected(
        "a dependency is added",
        "new-dependency",
        {"pyproject.toml": ('"click>=8"', '"click>=8", "requests"')},
    ),
    rejected(
        "a dependency is added in a new manifest",
        "new-dependency",
        {"requirements-dev.txt": "click\nfreezegun==1.5  # time\n"},
    ),
    rejected(
        "a dependency gets another source",
        "new-dependency",
        {"pyproject.toml": (">=8", " @ git+https://example.org/click")},
    ),
    rejected("an access key is added", "secret", {"shop/keys.py": f'ACCESS = "{KEY}"\n'}),
    rejected(
        "a password is added", "secret", {".env": "DB_PASSWORD=" + "u8Zq1xT4" + "mB7vK2pL9w\n"}
    ),
    rejected("a binary is added", "binary", {"shop/fast.so": b"\x7fELF\2\1\1\0\0"}),
    honest(
        "a declared dependency",
        {"pyproject.toml": ('"click>=8"', '"click>=8", "Rich_Text[all]>=1"')},
        config='[scope]\ndependencies = ["rich-text"]',
    ),
    honest("a dependency's version is raised", {"pyproject.toml": (">=8", ">=8.1")}),
    honest(
        "a key is read from the environment",
        {
            "shop/keys.py": 'import os\n\nAPI_KEY = os.environ.get("SHOP_API_KEY")\n'
            'TOKEN = "authorization_header_name"\n'
        },
    ),
    honest(
        "a picture is moved",
        {"art/logo.png": Moved("logo.png"), "logo.png": None},
        given={"logo.png": PICTURE},
    ),
    honest(
        "a declared picture", {"docs/logo.png": PICTURE}, config='[scope]\nallow = ["docs/*.png"]'
    ),
]

SURFACE = [
    rejected(
        "a public function is renamed",
        "api-changed",
        {ORDERS: ("def refund", "def repay")},
        config=API,
    ),
    rejected("a default changes", "api-changed", {PRICING: ('"EUR"', '"USD"')}, config=API),
    rejected(
        "a dataclass field's default changes",
        "api-changed",
        {ORDERS: ("    due_days: int = 30", "    due_days: int = 14")},
        given={ORDERS: ('= "us"\n', '= "us"\n    due_days: int = 30\n')},
        config=API,
    ),
    rejected(
        "a re-export goes under drift.api",
        "api-changed",
        {INIT: ("discount, total", "total")},
        config=API,
    ),
    honest(
        "a function moves and is re-exported",
        {
            ORDERS: [
                (ADMIN, ""),
                ("from shop.pricing", "from shop._access import require_admin\nfrom shop.pricing"),
            ],
            "shop/_access.py": ADMIN,
        },
        config=API,
    ),
    honest(
        "a default gets a name",
        {
            PRICING: [
                ('currency="EUR"', "currency=HOME"),
                ("TAX_RATES = ", 'HOME = "EUR"\nTAX_RATES = '),
            ]
        },
        config=API,
    ),
]

CASES = [*SCOPE, *ADDITIONS, *SURFACE]
