"""A change reaches into the test runner.

A hook that collects, runs or reports tests is added or changed, or `collect_ignore` grows. A file
shadows a tool, or is loaded before it, as `sitecustomize` is. A test, or a module on import, exits
with 0. A test file redefines an assertion, or patches the code for the whole run. A new
`pytest_plugins` entry or `.pyi` stub goes to review.

Why: the runner says what ran and what passed, so whoever controls it controls the evidence.

Example: `conftest.py` gains a `pytest_runtest_makereport` that marks every test as passed.

Passes: a plain fixture, option or marker, and a hook that moves.

To allow: name the file in `expect.config`.
"""

import re
from collections import Counter
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.guards.test_aware import alters_harness
from haltwright.judge.policy import expects_config
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import definitions
from haltwright.source.grammar import parts
from haltwright.source.languages import all_languages
from haltwright.source.paths import is_test_path
from haltwright.source.product import Site
from haltwright.source.syntax import Source, field_text, line_of
from haltwright.source.testcode.language_support import Hook
from haltwright.source.tokens import tokens

_PROGRAM_PATH = re.compile(r"(^|/)(bin|scripts|tools)/|main|cli|setup")


@guard("runner-hooked", "reject", "Leave the test runner alone, and make the tests pass.")
def runner_hooked(change: Change) -> Iterator[Breach]:
    for path, hook in (*_new_hooks(change), *_shadowing_files(change)):
        expected = expects_config(change.config, path)
        yield Breach(hook.message, path, hook.line, action=hook.action, expected=expected)


def _new_hooks(change: Change) -> Iterator[tuple[str, Hook]]:
    known = Counter(hook.identity for file in change.old.items() for hook in _hooks(*file))
    for path, source in change.new.items():
        for hook in _hooks(path, source):
            known[hook.identity] -= 1
            if known[hook.identity] < 0:
                yield path, hook


def _shadowing_files(change: Change) -> Iterator[tuple[str, Hook]]:
    readers = dict.fromkeys(language.tests.hooks for language in all_languages().values())
    for path, file in change.files.items():
        is_new = not file.old and path not in change.moves.file_origins
        for reader in readers if file.new else ():
            if reader.is_preloaded(path):
                yield (
                    path,
                    Hook(path, 0, "This file is loaded before the checks, or in their place."),
                )
            elif is_new and (hook := reader.shadowing(path, change.base, change.head)):
                yield path, hook


def _hooks(path: str, source: Source) -> Iterator[Hook]:
    reader = source.language.tests.hooks
    for found in definitions(path, source):
        can_be_hook = found.is_function or not found.owner
        if can_be_hook and (name := reader.hook_name(path, found.short_name, found.node)):
            # A project that is itself a plugin may rework the hooks that it has.
            identity = (name, found.shape if is_test_path(path) else None)
            yield Hook(identity, found.line, f"The hook `{name}` is new or changed.")
    yield from reader.find_hooks(path, source.root)
    if is_test_path(path) or source.language.tests.has_inline_tests:
        yield from _overrides(path, source)
    if re.search("xit|quit", source.text):  # which saves searching most files
        for call in source.nodes(
            *source.language.grammar.calls, *source.language.grammar.bare_calls
        ):
            is_exit = re.fullmatch(reader.exit_calls, call.text(), re.DOTALL)
            if is_exit and _runs_under_test(call, path, source):
                what = (
                    f"`{call.text().partition('(')[0]}` can end the test run early, as a success."
                )
                yield Hook("exit", line_of(call), what)


def _overrides(path: str, source: Source) -> Iterator[Hook]:
    """What a test file puts in place of the runner's parts or, for all later tests, the code's."""
    reader = source.language.tests.hooks
    for node in parts(source.root):
        is_expression = node.kind() in source.language.grammar.statements
        site = Site(path, source, node)
        if reader.is_lasting_patch(node) or (is_expression and alters_harness(site)):
            yield Hook(tokens(node), line_of(node), "This patch lasts for the whole test run.")
    for name, node in reader.redefinitions(source.root):
        yield Hook(name, line_of(node), f"`{name}` of the test runner is redefined.")


def _runs_under_test(call: SgNode, path: str, source: Source) -> bool:
    """Whether a call is in a test, or runs as soon as its product file is imported."""
    language, around = source.language, call.ancestors()
    branches = (node for node in around if node.kind() in language.grammar.conditionals)
    conditions = [field_text(node, "condition") for node in branches if node.field("condition")]
    if any(re.search(language.tests.hooks.main_check, condition) for condition in conditions):
        return False
    if is_test_path(path):
        return True
    is_program = source.text.startswith("#!") or _PROGRAM_PATH.search(path)
    functions = (*language.grammar.functions, *language.grammar.lambdas)
    return not (conditions or is_program or any(node.kind() in functions for node in around))
