"""The measures that find what is left of an old module system, language or test runner."""

from collections.abc import Callable, Iterator

from haltwright.checks.migrations.commonjs import commonjs_findings
from haltwright.checks.migrations.javascript import javascript_findings
from haltwright.checks.migrations.jest import jest_findings
from haltwright.checks.migrations.unittest import unittest_findings
from haltwright.model.measurement import Finding
from haltwright.system.tree import Tree

MIGRATIONS: dict[str, Callable[[Tree], Iterator[Finding]]] = {
    "commonjs": commonjs_findings,
    "javascript": javascript_findings,
    "jest": jest_findings,
    "unittest": unittest_findings,
}
