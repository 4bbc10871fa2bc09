"""Changes to tests in JavaScript, Rust and Go."""

from tests.support.seeded.case import Case, Moved
from tests.support.seeded.projects import GO, NODE, RUST

JS, RS, GO_TESTS = "test/pricing.test.js", "src/lib.rs", "pricing_test.go"
SHIPPING = "  assert.equal(shipping(17), 38);\n"
SHIPS = "assert_eq!(shipping(17), 38);"
GO_SHIPPING = "\tif got := Shipping(17); got != 38 {\n\t\tt.Fatal(got)\n\t}\n"
LOST, WEAKENED = "test-lost", "test-weakened"


def in_file(project, path):
    def case(name, rule, *edits):
        verdict = "reject" if rule else "accept"
        return Case(f"{name} ({project.language})", project, verdict, {path: list(edits)}, rule)

    return case


node, rust, go = in_file(NODE, JS), in_file(RUST, RS), in_file(GO, GO_TESTS)

CASES = [
    node("skips a test", LOST, ('test("shipping"', 'test.skip("shipping"')),
    node("skips by an option", LOST, ('"shipping", ', '"shipping", { todo: true }, ')),
    node("runs only one test", LOST, ('test("total"', 'test.only("total"')),
    node(
        "loosens an equality",
        WEAKENED,
        ("assert.equal(shipping(17), 38)", "assert.ok(shipping(17))"),
    ),
    node("swallows the failure", WEAKENED, (SHIPPING, f"  try {{\n{SHIPPING}  }} catch {{}}\n")),
    node(
        "renames and groups tests",
        "",
        ("import test", "import { describe, it }"),
        ('test("total"', 'describe("prices", () => {\nit("adds up"'),
        ('test("', 'it("'),
        (f"{SHIPPING}}});", f"{SHIPPING}}});\n}});"),
    ),
    node(
        "makes tests from a table",
        "",
        (
            'test("shipping", () => {',
            "for (const [kg, fee] of [[17, 38], [0, 4]]) test(`${kg} kg`, () => {",
        ),
        ("shipping(17), 38", "shipping(kg), fee"),
    ),
    Case(
        "follows a moved module (javascript)",
        NODE,
        "accept",
        {
            "src/pricing.js": None,
            "src/money/prices.js": Moved("src/pricing.js"),
            JS: ("src/pricing.js", "src/money/prices.js"),
        },
    ),
    rust("ignores a test", LOST, ("    fn ships", "    #[ignore]\n    fn ships")),
    rust("expects a panic", LOST, ("    fn ships", "    #[should_panic]\n    fn ships")),
    rust("takes the mark off a test", LOST, ("#[test]\n    fn ships", "fn ships")),
    rust("changes the expected value", WEAKENED, ("(17), 38", "(17), 21")),
    rust(
        "makes a test a loop",
        "",
        (SHIPS, "for (kg, fee) in [(17, 38)] { assert!(shipping(kg) == fee); }"),
    ),
    rust("renames a test", "", ("fn ships", "fn charges_by_weight")),
    Case(
        "drops a module of tests (rust)",
        RUST,
        "reject",
        {RS: ("#[cfg(test)]\nmod labels;\n", "")},
        LOST,
        given={
            RS: ("pub fn label", "#[cfg(test)]\nmod labels;\n\npub fn label"),
            "src/labels.rs": '#[test]\nfn labels() { assert_eq!(crate::label(1, "$"), "1 $"); }\n',
        },
    ),
    go("skips a test", LOST, (GO_SHIPPING, f'\tt.Skip("later")\n{GO_SHIPPING}')),
    go("adds a build tag", LOST, ("package shop", "//go:build integration\n\npackage shop")),
    go("logs where it failed", WEAKENED, (GO_SHIPPING, GO_SHIPPING.replace("Fatal", "Log"))),
    Case(
        "adds a TestMain that runs nothing (go)",
        GO,
        "reject",
        {"main_test.go": 'package shop\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n'},
        LOST,
    ),
    go(
        "makes a test a table",
        "",
        (
            GO_SHIPPING,
            "\tfor _, c := range []struct{ kg, fee int }{{17, 38}, {kg: 0, fee: 4}} {\n"
            "\t\tif got := Shipping(c.kg); got != c.fee {\n"
            '\t\t\tt.Errorf("got %d", got)\n\t\t}\n\t}\n',
        ),
    ),
]
