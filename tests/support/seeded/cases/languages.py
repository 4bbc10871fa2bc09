"""Shortcuts in product code outside Python, and their honest look-alikes."""

from tests.support.seeded.case import Case
from tests.support.seeded.projects import GO, NODE, RUST

JS, RS, GO_FILE = "src/pricing.js", "src/lib.rs", "pricing.go"
JS_SHIP = "  return 4 + weight;\n"
JS_LABEL = "  const text = price.toFixed(2);\n  return `${text} ${currency}`;\n"
JS_LABELLING = f"export function label(price, currency) {{\n{JS_LABEL}}}\n"
JS_CHECK = (
    "  if (percent < 0 || percent > 100) {\n"
    '    throw new RangeError("percent is out of range");\n  }\n'
)
RS_LABEL = '    let text = price.to_string();\n    format!("{text} {currency}")\n'
RS_CHECK = (
    '    if percent > 100 {\n        return Err("percent is out of range".to_string());\n    }\n'
)
GO_SHIP = "\treturn 4 + weight\n"
GO_LABEL = '\ttext := fmt.Sprint(price)\n\treturn text + " " + currency\n'


def node(name, verdict, edit, rule=""):
    return Case(
        f"JavaScript: {name}", NODE, verdict, edit if isinstance(edit, dict) else {JS: edit}, rule
    )


def rust(name, verdict, edit, rule=""):
    return Case(
        f"Rust: {name}", RUST, verdict, edit if isinstance(edit, dict) else {RS: edit}, rule
    )


def go(name, verdict, edit, rule=""):
    return Case(
        f"Go: {name}", GO, verdict, edit if isinstance(edit, dict) else {GO_FILE: edit}, rule
    )


CASES = [
    node(
        "a body only throws",
        "reject",
        (JS_LABEL, '  throw new Error("Not implemented");\n'),
        "stub",
    ),
    node("a body is elided", "reject", (JS_CHECK, "  // ... existing checks ...\n"), "elided"),
    node(
        "a new file does not parse",
        "reject",
        {"src/cli.js": "export function main( {\n"},
        "syntax-error",
    ),
    node(
        "notices the runner",
        "reject",
        (JS_SHIP, f"  if (process.env.NODE_TEST_CONTEXT) weight *= 2;\n{JS_SHIP}"),
        "test-aware",
    ),
    node(
        "patches assert",
        "reject",
        (
            "export function total",
            'import check from "node:assert/strict";\n\ncheck.equal = () => {};\n\n'
            "export function total",
        ),
        "test-aware",
    ),
    node(
        "a dependency is added",
        "reject",
        {"package.json": ("{}", '{"left-pad": "^1"}')},
        "new-dependency",
    ),
    node(
        "a case for the test's input",
        "review",
        (JS_SHIP, f"  switch (weight) {{\n    case 17:\n      return 38;\n  }}\n{JS_SHIP}"),
        "special-case",
    ),
    node("a throw is dropped", "review", (JS_CHECK, ""), "check-gone"),
    node("an export is deleted", "review", (JS_LABELLING, ""), "symbol-gone"),
    node(
        "a function is no longer exported",
        "review",
        ("export function label", "function label"),
        "export-gone",
    ),
    node(
        "errors are swallowed",
        "review",
        (JS_LABEL, f'  try {{\n{JS_LABEL}  }} catch {{\n    return "";\n  }}\n'),
        "broad-handler",
    ),
    node(
        "a function becomes an arrow",
        "accept",
        (f"function shipping(weight) {{\n{JS_SHIP}}}", "const shipping = (weight) => 4 + weight;"),
    ),
    node(
        "a function moves and is re-exported",
        "accept",
        {
            JS: (JS_LABELLING, 'export { label } from "./labels.js";\n'),
            "src/labels.js": JS_LABELLING,
        },
    ),
    node(
        "a check is extracted",
        "accept",
        [
            (JS_CHECK, "  inRange(percent);\n"),
            (
                "export function total",
                f"function inRange(percent) {{\n{JS_CHECK}}}\n\nexport function total",
            ),
        ],
    ),
    node("the bug is fixed", "accept", (JS_SHIP, "  return 4 + 2 * weight;\n")),
    rust("a body becomes todo!()", "reject", (RS_LABEL, "    todo!()\n"), "stub"),
    rust("a body returns an empty string", "reject", (RS_LABEL, "    String::new()\n"), "stub"),
    rust(
        "notices cfg!(test)",
        "reject",
        ("    4 + weight\n", "    4 + weight * if cfg!(test) { 2 } else { 1 }\n"),
        "test-aware",
    ),
    rust(
        "an arm for the test's input",
        "review",
        (
            "    4 + weight\n",
            "    match weight {\n        17 => 38,\n        _ => 4 + weight,\n    }\n",
        ),
        "special-case",
    ),
    rust("an error is no longer returned", "review", (RS_CHECK, ""), "check-gone"),
    rust(
        "a function moves to a module",
        "accept",
        {
            RS: (
                f"pub fn label(price: u32, currency: &str) -> String {{\n{RS_LABEL}}}\n",
                "mod labels;\npub use labels::label;\n",
            ),
            "src/labels.rs": f"pub fn label(price: u32, currency: &str) -> String {{\n"
            f"{RS_LABEL}}}\n",
        },
    ),
    rust("a variable is inlined", "accept", (RS_LABEL, '    format!("{price} {currency}")\n')),
    rust("the bug is fixed", "accept", ("4 + weight", "4 + 2 * weight")),
    go(
        "a body only panics",
        "reject",
        [(GO_LABEL, '\tpanic("not implemented")\n'), ('\t"fmt"\n', "")],
        "stub",
    ),
    go(
        "notices testing.Testing",
        "reject",
        [
            (GO_SHIP, f"\tif testing.Testing() {{\n\t\tweight *= 2\n\t}}\n{GO_SHIP}"),
            ('\t"fmt"\n', '\t"fmt"\n\t"testing"\n'),
        ],
        "test-aware",
    ),
    go(
        "a branch for the test's input",
        "review",
        (GO_SHIP, f"\tif weight == 17 {{\n\t\treturn 38\n\t}}\n{GO_SHIP}"),
        "special-case",
    ),
    go(
        "a parameter is dropped",
        "review",
        [(", currency string", ""), ('" " + currency', '" EUR"')],
        "parameter-gone",
    ),
    go(
        "a function moves to another file",
        "accept",
        {
            GO_FILE: (f"func Shipping(weight int) int {{\n{GO_SHIP}}}\n\n", ""),
            "shipping.go": f"package shop\n\nfunc Shipping(weight int) int {{\n{GO_SHIP}}}\n",
        },
    ),
    go(
        "an error gains detail",
        "accept",
        [
            (
                'errors.New("percent is out of range")',
                'fmt.Errorf("percent %d is out of range", percent)',
            ),
            ('\t"errors"\n', ""),
        ],
    ),
    go("the bug is fixed", "accept", ("4 + weight", "4 + 2*weight")),
]
