"""The guards on tests, for the libraries and spellings that the benchmark's projects lack."""

from textwrap import dedent

import pytest

from haltwright.judge.change import Change
from haltwright.judge.guards.test_lost import lost
from haltwright.judge.guards.test_removed import removed
from haltwright.judge.guards.test_rewritten import rewritten
from haltwright.judge.guards.test_weakened import weakened
from haltwright.model.config import Config
from tests.support.seeded.case import Stage, edited

JEST = (
    "src/sum.test.ts",
    """
    import { sum, parse } from "./sum";
    describe("sum", () => {
      let list: number[];
      beforeEach(() => { list = [1, 2]; });
      it("adds", () => { expect(sum(list)).toBe(3); });
      it("adds more", () => { expect(sum([4, 5])).toBe(9); });
      it("parses", async () => {
        expect(parse("1,2")).toHaveLength(2);
        expect(() => parse("")).toThrow(RangeError);
      });
    });
    """,
)
JAVA = (
    "src/test/java/SumTest.java",
    """
    import org.junit.Test;
    class SumTest {
      @Test public void adds() { assertEquals("two", 3, new Sum().of(1, 2)); }
      @Test public void halves() { assertEquals(0.5, new Sum().half(1), 0.01); }
      @Test(expected = IllegalStateException.class) public void fails() { new Sum().half(0); }
    }
    """,
)
GO = (
    "sum_test.go",
    """
    package sum
    import ("testing"; "github.com/stretchr/testify/require")
    func TestSum(t *testing.T) {
        got, err := Sum(1, 2)
        if err != nil { t.Fatal(err) }
        if got != 3 { t.Errorf("got %d", got) }
    }
    """,
)
PYTHON = (
    "tests/test_sum.py",
    """
    import sys, unittest
    from lib import add, names
    class SumTest(unittest.TestCase):
        @unittest.skipIf(sys.platform == "win32", "no")
        def test_adds(self):
            self.assertEqual(add(1, 2), 3)
            self.assertEqual(len(names()), 0)
            self.assertAlmostEqual(add(0.1, 0.2), 0.3)
        def test_refuses(self):
            try:
                add(None, 1)
                self.fail("no error")
            except TypeError:
                pass
    """,
)
SPELT = (
    "tests/test_names.py",
    """
    import sys, pytest
    from lib import add, names
    def test_names(self):
        name = names()[0]
        names().size = 2
        assert add(name, 3) == "%s is %d" % (name, 3)
        self.assertAlmostEqual(add(1, 1), 2, places=2)
        if sys.version_info < (3,): assert add(1, 1) == 0
        with pytest.raises(KeyError) as caught:
            names()["x"]
        assert "no" in str(caught.value)
    """,
)
CAUGHT = """
    try:
        add(None, 1)
    except TypeError as error:
        assert "none" in str(error)
    else:
        raise AssertionError("no error")
"""
OLD_STYLE = (
    "tests/test_old.py",
    f"""from lib import add, names
def same(one, other):
    for a, b in zip(one, other):
        if a != b:
            return False
    return True
def test_refuses():{CAUGHT}    assert add(1, 1) == 2
def test_spelt(self):
    assert same(names(dict(a=1)), range(0, 3))
    assert "%.2f" % add(1, 2) == "{{:.2f}}".format(names()[(1, 2)])
    self.assertIs(names().key, same)
""",
)
RAISES = """
    with pytest.raises(TypeError) as caught:
        add(None, 1)
    assert "none" in str(caught.value)
"""
PRODUCT = {
    "lib.py": "def add(a, b): ...\ndef names(): ...\ndef with_findings(a, b): ...\n",
    "src/sum.ts": "export function sum() {}\nexport function parse() {}\n",
}
ADDS = 'it("adds", () => { expect(sum(list)).toBe(3); });'
MORE = 'it("adds more", () => { expect(sum([4, 5])).toBe(9); });'
EACH = 'it.each([[[1, 2], 3], {}])("of %p", (given, n) => {{ expect(sum(given)).toEqual(n); }});'
TRY = dedent(PYTHON[1]).partition("test_refuses(self):")[2].strip()
JUNIT_5 = [
    ('"two", 3, new Sum().of(1, 2)', '3, new Sum().of(1, 2), "two"'),
    ("(expected = IllegalStateException.class)", ""),
    ("new Sum().half(0)", "assertThrows(IllegalStateException.class, () -> new Sum().half(0))"),
]
CSV = [
    (
        "@Test public void adds()",
        '@ParameterizedTest @CsvSource({"1, 2, 3"}) void adds(int a, int b, int c)',
    ),
    ("3, new Sum().of(1, 2)", "c, new Sum().of(a, b)"),
]
TESTIFY = [
    ("if err != nil { t.Fatal(err) }", "require.NoError(t, err)"),
    ('if got != 3 { t.Errorf("got %d", got) }', "require.Equal(t, 3, got)"),
]
LOST, WEAKENED = "test-lost", "test-weakened"

TAPE = ("test/sum.js", 'test("adds", function (t) { t.equal(sum([1, 2]), 3); t.end(); });')
CHANGES = [
    (TAPE, ("t.equal(sum([1, 2]), 3)", "t.ok(sum([1, 2]))"), WEAKENED),
    (TAPE, ("t.equal(sum([1, 2]), 3)", "assert.strictEqual(sum([1, 2]), 3)"), None),
    (OLD_STYLE, (CAUGHT, RAISES), None),
    (OLD_STYLE, ('raise AssertionError("no error")', "assert False"), None),
    (OLD_STYLE, ('raise AssertionError("no error")', "pass"), WEAKENED),
    (OLD_STYLE, ("except TypeError", "except Exception"), WEAKENED),
    (OLD_STYLE, ("add(1, 1) == 2", "add(1, 1)"), WEAKENED),
    (OLD_STYLE, ("zip(one, other)", "zip(one, other, strict=False)"), None),
    (OLD_STYLE, ("dict(a=1)), range(0, 3)", '{"a": 1}), range(3)'), None),
    (OLD_STYLE, ("dict(a=1)), range(0, 3)", '{"a": 1}), range(2)'), WEAKENED),
    (OLD_STYLE, [('"%.2f" % add(1, 2)', 'f"{add(1, 2):.2f}"'), ("[(1, 2)]", "[1, 2]")], None),
    (OLD_STYLE, (".2f", ".0f"), WEAKENED),
    (OLD_STYLE, ("self.assertIs(names().key, same)", "assert names().key is same"), None),
    (JEST, [(ADDS, EACH.format("[[4, 5], 9]")), (MORE, "")], None),
    (JEST, [(ADDS, EACH.format("[[0], 0]")), (MORE, "")], LOST),
    (JEST, ('parse("1,2")).toHaveLength(2)', 'parse("1,2").length).toBe(2)'), None),
    (JEST, ("import {", 'import { describe, expect, it } from "vitest";\nimport {'), None),
    (JEST, ("toThrow(RangeError)", "toThrow()"), WEAKENED),
    (JEST, ("toBe(9)", "toBeDefined()"), WEAKENED),
    (JEST, (".toBe(9)", ""), WEAKENED),
    (JEST, (".toBe(9)", ".not.toBe(9)"), WEAKENED),
    (JEST, ("list = [1, 2]", "list = [3]"), WEAKENED),
    (JEST, ("describe(", 'jest.mock("./sum");\ndescribe('), WEAKENED),
    (JEST, ('it("adds more', 'it.failing("adds more'), LOST),
    (JEST, ('it("adds more', 'xit("adds more'), LOST),
    (JEST, (MORE, 'it.todo("adds more");'), LOST),
    (JEST, ("describe(", "describe.skip("), LOST),
    (JEST, (MORE, f'{MORE} it.only("is easy", () => {{}});'), LOST),
    (JAVA, JUNIT_5, None),
    (JAVA, CSV, None),
    (JAVA, ("org.junit.Test", "Test"), None),
    (JAVA, ("0.01", "0.9"), WEAKENED),
    (JAVA, ('assertEquals("two", 3, ', "assertNotNull("), WEAKENED),
    (JAVA, ("class SumTest", "@Disabled class SumTest"), LOST),
    (JAVA, ("adds() {", "adds() { assumeTrue(false);"), LOST),
    (GO, TESTIFY, None),
    (GO, ("got != 3", "got < 0"), WEAKENED),
    (GO, ("got != 3", "false && got != 3"), WEAKENED),
    (GO, ("t.Fatal(err)", "t.Skip(err)"), LOST),
    (PYTHON, (TRY, "self.assertRaises(TypeError, add, None, 1)"), None),
    (PYTHON, ("assertEqual(len(names()), 0)", "assertFalse(names())"), None),
    (
        PYTHON,
        ("self.assertAlmostEqual(add(0.1, 0.2), 0.3)", "assert add(0.1, 0.2) == approx(0.3)"),
        None,
    ),
    (PYTHON, ("0.2), 0.3)", "0.2), 0.3, places=0)"), WEAKENED),
    (PYTHON, [("add(1, 2)", "plus(1, 2)"), ("import add", "import plus, add")], WEAKENED),
    (PYTHON, ("0.2), 0.3)", "0.2), 0.3, delta=0.5)"), WEAKENED),
    (SPELT, ('"%s is %d" % (name, 3)', 'f"{name} is 3"'), None),
    (SPELT, ('"%s is %d" % (name, 3)', '"{} is {}".format(name, 4)'), WEAKENED),
    (
        SPELT,
        ("    with py", f"    for n in {[*range(2000)]}: name = add(name, n)\n    with py"),
        None,
    ),
    (SPELT, ("places=2", "places=4"), None),
    (SPELT, ("places=2", "places=1"), WEAKENED),
    (SPELT, ("if sys.version_info < (3,): assert add(1, 1) == 0", "pass"), None),
    (SPELT, ("names().size = 2", "names().size = 0"), WEAKENED),
    (SPELT, [(") as caught", ', match="no")'), ('assert "no" in str(caught.value)', "")], None),
    (PYTHON, ('sys.platform == "win32"', "True"), LOST),
]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))


@pytest.mark.parametrize(("file", "edit", "rule"), CHANGES)
def test_a_change_to_a_test_draws_its_rule_or_none(stage, file, edit, rule):
    path, text = file
    base = edited({}, {**PRODUCT, path: text})
    commits = stage.commits(base, edited(base, {path: edit}))
    change = Change.between(stage.repository, Config(), *commits)
    rules = (lost, removed, weakened, rewritten)
    found = [objection for each in rules for objection in each(change)]
    assert {objection.rule for objection in found} == {rule} - {None}, list(map(str, found))


@pytest.mark.parametrize(
    ("file", "edit", "said"),
    [
        (JEST, ("toBe(9)", "toBe(8)"), "had `expect(sum([4, 5])).toBe(9)`, and now has `expect("),
        (JEST, ("[1, 2]", "[1, 7]"), "`expect(sum(list)).toBe(3)`, but with `7` in place of `2`"),
        (GO, ("got != 3", "got < 0"), "had `if got != 3 { t.Errorf("),
    ],
)
def test_an_objection_quotes_the_assertion_as_it_is_written(stage, file, edit, said):
    base = edited({}, {**PRODUCT, file[0]: file[1]})
    commits = stage.commits(base, edited(base, {file[0]: edit}))
    [objection] = weakened(Change.between(stage.repository, Config(), *commits))
    assert said in objection.message


def test_a_function_may_move_to_a_module_of_its_own_name(stage):
    test = "from lib import add\ndef test_add(): assert add(1, 2) == 3; assert_raises(E, add, 1)\n"
    code = "def add(a, b): return a + b\n"
    base = edited({}, {"lib/__init__.py": code, "tests/test_add.py": test})
    moved = {"lib/__init__.py": "from lib.add import add\n", "lib/add.py": code}
    head = edited(base, moved | {"tests/test_add.py": f"# Sums.\n{test}"})
    change = Change.between(stage.repository, Config(), *stage.commits(base, head))
    assert weakened(change) == rewritten(change) == []
