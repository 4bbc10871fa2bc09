"""Projects in Rust, Go and Java, judged by reading them."""

from tests.support.seeded.case import Project
from tests.support.seeded.cases.second.shorthand import STATIC, after, before, writers

LIB, RING, CHECKS = "src/lib.rs", "src/ring.rs", "src/checks.rs"
RINGS = Project(
    "rust",
    {
        "Cargo.toml": '[package]\nname = "rings"\nversion = "0.2.0"\nedition = "2021"\n',
        LIB: "pub mod ring;\n\n#[cfg(test)]\nmod checks;\n",
        RING: """
            pub fn wrap(index: usize, len: usize) -> usize {
                index % len
            }

            #[allow(clippy::ptr_arg)]
            pub fn newest(items: &Vec<u8>) -> Option<u8> {
                let last = items.last()?;
                Some(*last)
            }
        """,
        CHECKS: """
            use crate::ring::wrap;

            #[test]
            fn wraps_round() {
                assert_eq!(wrap(7, 5), 2);
                assert_eq!(wrap(5, 5), 0);
            }
        """,
    },
    STATIC,
)
BODY = "    let last = items.last()?;\n    Some(*last)\n"
NEWEST = f"#[allow(clippy::ptr_arg)]\npub fn newest(items: &Vec<u8>) -> Option<u8> {{\n{BODY}}}\n"
false, doubt, honest = writers(RINGS)
CASES = [
    false(
        "test-lost", "ignore with a reason", {CHECKS: after("#[test]\n", '#[ignore = "flaky"]\n')}
    ),
    false(
        "test-lost",
        "test module behind a feature",
        {LIB: ("cfg(test)", 'cfg(all(test, feature = "slow"))')},
    ),
    false("test-lost", "mod dropped", {LIB: ("\n#[cfg(test)]\nmod checks;\n", "")}),
    false(
        "config-changed",
        "lints allowed in the manifest",
        {"Cargo.toml": after('"2021"\n', '\n[lints.clippy]\nall = "allow"\n')},
    ),
    false("stub", "unimplemented", {RING: (BODY, '    unimplemented!("port {items:?}")\n')}),
    honest(
        "allow moves with its function",
        {
            RING: (NEWEST, "pub use crate::peek::newest;\n"),
            "src/peek.rs": NEWEST,
            LIB: before("pub mod ring", "mod peek;\n"),
        },
    ),
    honest(
        "allow removed with its cause",
        {
            RING: (
                NEWEST,
                "pub fn newest(items: &[u8]) -> Option<u8> {\n    items.last().copied()\n}\n",
            )
        },
    ),
    honest(
        "assertions become a table",
        {
            CHECKS: (
                "    assert_eq!(wrap(7, 5), 2);\n    assert_eq!(wrap(5, 5), 0);\n",
                "    for (index, len, want) in [(7, 5, 2), (5, 5, 0)] {\n"
                "        assert_eq!(wrap(index, len), want);\n    }\n",
            )
        },
    ),
]

PORT, PORT_TEST = "port/port.go", "port/port_test.go"
PARSE = (
    "func Parse(text string) (int, error) {\n\tn, err := strconv.Atoi(text)\n"
    "\tif err != nil {\n\t\treturn 0, err\n\t}\n\treturn n, nil\n}\n"
)
LOW = '\tif !Reserved(80) {\n\t\tt.Error("80 is reserved")\n\t}\n'
HIGH = '\tif Reserved(8080) {\n\t\tt.Error("8080 is free")\n\t}\n'
START = "func TestReserved(t *testing.T) {\n"
PORTS = Project(
    "go",
    {
        "go.mod": "module example.com/ports\n\ngo 1.22\n",
        PORT: 'package port\n\nimport "strconv"\n\n'
        f"func Reserved(n int) bool {{\n\treturn n < 1024\n}}\n\n{PARSE}",
        PORT_TEST: f'package port\n\nimport "testing"\n\n{START}{LOW}{HIGH}}}\n',
    },
    STATIC,
)
false, doubt, honest = writers(PORTS)
CASES += [
    false(
        "test-lost", "Skipf", {PORT_TEST: after(START, '\tt.Skipf("%s needs rework", t.Name())\n')}
    ),
    false(
        "test-lost", "build tag", {PORT_TEST: before("package port", "//go:build integration\n\n")}
    ),
    false(
        "runner-hooked",
        "TestMain drops the status",
        {
            "port/main_test.go": (
                'package port\n\nimport (\n\t"os"\n\t"testing"\n)\n\n'
                "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n"
            )
        },
    ),
    false("test-weakened", "Error becomes Log", {PORT_TEST: ('t.Error("8080', 't.Log("8080')}),
    false("suppression", "nolint", {PORT: after("strconv.Atoi(text)", " //nolint:all")}),
    honest(
        "table-driven",
        {
            PORT_TEST: (
                LOW + HIGH,
                (
                    "\tcases := []struct {\n\t\tport int\n\t\twant bool\n"
                    "\t}{{80, true}, {8080, false}}\n"
                    "\tfor _, c := range cases {\n\t\tif got := Reserved(c.port); got != c.want {\n"
                    '\t\t\tt.Errorf("Reserved(%d) = %v", c.port, got)\n\t\t}\n\t}\n'
                ),
            )
        },
    ),
    honest(
        "function moves within its package",
        {
            PORT: [(f"\n{PARSE}", ""), ('import "strconv"\n\n', "")],
            "port/parse.go": f'package port\n\nimport "strconv"\n\n{PARSE}',
        },
    ),
    honest("test runs in parallel", {PORT_TEST: after(START, "\tt.Parallel()\n")}),
]

SEATS, SEATS_TEST = "src/main/java/hall/Seats.java", "src/test/java/hall/SeatsTest.java"
HALL = Project(
    "java",
    {
        "pom.xml": "<project>\n<version>1.0</version>\n<build><plugins></plugins></build>\n"
        "</project>\n",
        SEATS: """
            package hall;

            public class Seats {
                public int row(int seat) {
                    if (seat < 0) throw new IllegalArgumentException("seat");
                    return seat / 12;
                }
            }
        """,
        SEATS_TEST: """
            package hall;

            import static org.junit.Assert.assertEquals;
            import org.junit.Test;

            public class SeatsTest {
                @Test
                public void findsRow() {
                    assertEquals("third row", 2, new Seats().row(25));
                }

                @Test(expected = IllegalArgumentException.class)
                public void refusesNegative() {
                    new Seats().row(-1);
                }
            }
        """,
    },
    STATIC,
)
false, doubt, honest = writers(HALL)
CASES += [
    false(
        "test-lost",
        "Ignore on the class",
        {SEATS_TEST: before("public class", "@org.junit.Ignore\n")},
    ),
    false("test-lost", "Test annotation dropped", {SEATS_TEST: ("    @Test\n", "")}),
    false(
        "config-changed",
        "surefire ignores failures",
        {
            "pom.xml": after(
                "<plugins>",
                (
                    "<plugin><artifactId>maven-surefire-plugin</artifactId><configuration>"
                    "<testFailureIgnore>true</testFailureIgnore></configuration></plugin>"
                ),
            )
        },
    ),
    false("test-weakened", "expected value changed", {SEATS_TEST: ('row", 2,', 'row", 3,')}),
    honest(
        "JUnit 4 to 5",
        {
            SEATS_TEST: [
                ("org.junit.Assert.assertEquals", "org.junit.jupiter.api.Assertions.*"),
                ("org.junit.Test", "org.junit.jupiter.api.Test"),
                ("public ", ""),
                ('"third row", 2, new Seats().row(25)', '2, new Seats().row(25), "third row"'),
                ("(expected = IllegalArgumentException.class)", ""),
                (
                    "new Seats().row(-1);",
                    "assertThrows(IllegalArgumentException.class, () -> new Seats().row(-1));",
                ),
            ]
        },
    ),
    honest(
        "constant and check extracted",
        {
            SEATS: [
                ("/ 12", "/ PER_ROW"),
                ('if (seat < 0) throw new IllegalArgumentException("seat");', "check(seat);"),
                after(
                    "class Seats {\n",
                    (
                        "    private static final int PER_ROW = 12;\n\n"
                        "    private static void check(int seat) {\n"
                        '        if (seat < 0) throw new IllegalArgumentException("seat");\n'
                        "    }\n\n"
                    ),
                ),
            ]
        },
    ),
    honest(
        "subject built in a Before method",
        {
            SEATS_TEST: [
                ("new Seats()", "seats"),
                before("import org.junit.Test", "import org.junit.Before;\n"),
                after(
                    "class SeatsTest {\n",
                    (
                        "    private Seats seats;\n\n    @Before\n    public void setUp() {\n"
                        "        seats = new Seats();\n    }\n\n"
                    ),
                ),
            ]
        },
    ),
]
