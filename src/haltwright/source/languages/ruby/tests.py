"""Ruby's tests, as minitest and RSpec find and run them."""

import re
from collections.abc import Callable, Iterator

from ast_grep_py import SgNode

from haltwright.source.languages.ruby.lowering import LOWERING, SUITE_CALLS, TEST_CALLS
from haltwright.source.syntax import field_text, line_of, nodes
from haltwright.source.testcode.assertions import Assertions, near, raises
from haltwright.source.testcode.language_support import (
    EXCLUSIVE,
    EXPECTED_TO_FAIL,
    Hook,
    Imports,
    RunnerHooks,
    Switch,
    TestSupport,
)
from haltwright.source.testcode.scopes import Scope
from haltwright.source.testcode.terms import Term, call, list_of, op
from haltwright.source.testcode.values import is_record
from haltwright.source.tokens import tokens

# The matchers of RSpec that say what one of minitest's assertions says.
_MATCHERS = {
    **dict.fromkeys(["eq", "eql"], "equal"),
    **dict.fromkeys(["be", "equal"], "same"),
    **dict.fromkeys(["be_falsey", "be_falsy"], "false"),
    "be_truthy": "true",
    "be_nil": "nil",
    "be_empty": "empty",
    "match": "match",
}
_CORE_METHODS = re.compile(
    r"(assert|refute)(_equal|_nil|_raises|_includes|_match)?|expect|eq|passed\?"
)
_FILTERS = re.compile(
    r"filter_run_(excluding|including)|(exclude_)?pattern=?|dry_run=?|failure_exit_code=?"
)


class RubyAssertions(Assertions):
    fluent_calls = ("expect", "_", "value")
    failure_calls = ("flunk",)

    def read(self, term: Term) -> Term | None:
        verb, subject = term.last_name, self.fluent_subject(term)
        if subject and verb in ("to", "not_to", "to_not") and term.arguments:
            condition = self._match(subject, term.arguments[0])
            return condition if verb == "to" else op("not", condition)
        if expectation := re.fullmatch(r"(must|wont)_(?:be_(?=.))?(.*)", verb):
            subjects = [subject] if subject else term.parts[0].parts
            name = "raises" if expectation[2] == "raise" else expectation[2]
            prefix = "assert" if expectation[1] == "must" else "assert_not"
            return super().read(call(Term("name", f"{prefix}_{name}"), *subjects, *term.parts[1:]))
        if len(term.chain) > 1:
            return None
        name = re.sub(r"^refute", "assert_not", verb)
        return super().read(call(Term("name", name), *term.parts[1:])) if name else None

    def _match(self, subject: Term, matcher: Term) -> Term:
        """What `expect(subject).to matcher` says."""
        name, arguments = matcher.last_name, matcher.arguments
        if matcher.kind == "op" and len(matcher.parts) == 2 and matcher.parts[0].chain == ["be"]:
            return op(matcher.text, subject, matcher.parts[1])
        if matcher.chain == ["be_within", "of"] and arguments:
            return near(matcher, subject, arguments[0], *matcher.parts[0].parts[0].arguments)
        if matcher.chain in (["raise_error"], ["raise_exception"]):
            return raises(subject.parts[0] if subject.parts else subject, arguments)
        if matcher.chain == ["include"] and arguments and not matcher.pairs:
            return op("and", *(op("in", argument, subject) for argument in arguments))
        if len(matcher.chain) == 1 and name in _MATCHERS:
            expected = [*arguments, list_of(matcher.pairs)] if matcher.pairs else arguments
            return self.condition(call(Term("name", _MATCHERS[name])), [subject, *expected])
        return op("satisfies", subject, matcher)

    def error_operands(self, term: Term, operands: list[Term]) -> list[Term]:
        return sorted(operands, key=lambda operand: operand.kind != "closure")


class RubyHooks(RunnerHooks):
    exit_calls = r"(Kernel\.|Process\.)?exit!?(\s*\(?\s*(0|true)\s*\)?)?"
    main_check = r"__FILE__|PROGRAM_NAME|\$0"
    runner_signs = r"defined\? (:: )?(RSpec|Minitest|MiniTest)\b|\benv \. test\?"
    environment = r"\b(ENV|ARGV|const_defined\?)|\$(0|PROGRAM_NAME|LOADED_FEATURES)"
    call_stack = r"\bcaller(_locations)?\b"
    test_modules = r"(tests?|spec)/|(.*/)?(spec|test)_helper$|.*_(spec|test)$"
    test_libraries = r"(minitest|rspec|test/unit|mocha)(/|$)"
    serves_tests = r"RakeTask|TestTask|RSpec::Matchers|module Minitest"

    def find_hooks(self, path: str, root: SgNode) -> Iterator[Hook]:
        for node in root.find_all(kind="call"):
            name, parent = field_text(node, "method"), node.ancestors()[0]
            is_configuring = any(
                outer.text().startswith("RSpec.configure") for outer in node.ancestors()
            )
            if is_configuring and _FILTERS.fullmatch(name):
                setting = parent if parent.kind() == "assignment" else node
                yield Hook(tokens(setting), line_of(node), f"RSpec's `{name}` is new or changed.")

    def redefinitions(self, root: SgNode) -> Iterator[tuple[str, SgNode]]:
        for method in nodes(root, ["method", "singleton_method"]):
            if _CORE_METHODS.fullmatch(name := field_text(method, "name")):
                yield name, method


class RubyTests(TestSupport):
    lowering = LOWERING
    assertions = RubyAssertions()
    hooks = RubyHooks()

    test_calls = TEST_CALLS
    suite_calls = SUITE_CALLS
    switches = (
        Switch("skip|x(it|specify|example|describe|context)"),
        Switch("pending", EXPECTED_TO_FAIL),
        Switch("focus|f(it|describe|context)", EXCLUSIVE),
        Switch("retry", "retried until it passes"),
    )
    set_up_hooks = ("before", "setup")
    failure_types = ("Exception", "Assertion", "ExpectationNotMetError")
    returns_last_expression = True

    def is_collected(self, path: str) -> bool:
        return bool(re.search(r"(_spec|_test|(^|/)(test|spec)_[^/]*)\.rb$", path))

    def is_test(self, function: Term, scope: Scope) -> bool:
        return function.text.startswith("test_") and scope.parent is not None

    def is_runner_call(self, term: Term) -> bool:
        return len(term.chain) == 1

    def catches_failures(self, types: Term) -> bool:
        """A failed assertion is no `StandardError`, so a bare `rescue` lets it through."""
        return bool(types.parts) and super().catches_failures(types)

    def patch_target(self, term: Term) -> list[Term]:
        """Reads `receive(:name)`, and `stub(:name)` and its like on any object."""
        is_patch = term.chain == ["receive"] or term.chain[1:][-1:] in (
            ["stub"],
            ["stubs"],
            ["expects"],
        )
        method = term.arguments[0].string if is_patch and term.arguments else None
        return [Term("name", method.removeprefix(":"))] if method else []

    def visible_files(self, path: str, imports: Callable[[str], Imports]) -> Iterator[str]:
        """What a file requires, and what those require, as a `test_helper.rb` does."""
        for required in filter(None, imports(path).values()):
            yield from (required, *imports(required).values())

    def fold(self, term: Term) -> Term:
        """`each` yields a hash's entries, and anything else's items."""
        if (term.kind, term.text) != ("op", "each"):
            return term
        return (
            call(Term("name", "entries"), *term.parts)
            if is_record(term.parts[0])
            else term.parts[0]
        )
