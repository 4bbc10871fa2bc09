"""Reads `package.json`: its dependencies, and where its test runner looks for tests."""

from collections.abc import Iterator

from haltwright.source.data_formats import jsonc, values_at
from haltwright.source.languages.conventions import Dependency, Manifests
from haltwright.system.tree import Tree

_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCAL_PREFIXES = ("workspace:", "file:", "link:")
_TEST_GLOBS = ("jest.testMatch", "mocha.spec", "ava.files")


def _read_package_json(text: str) -> Iterator[Dependency]:
    for table in values_at(jsonc(text) or {}, _TABLES, dict):
        for name, version in table.items():
            if not str(version).startswith(_LOCAL_PREFIXES):
                yield Dependency.of(name, version)


MANIFESTS = Manifests(
    readers={r"package\.json": _read_package_json},
    project_files=("package.json",),
    lock_files=r"package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?",
    install_files=r"pnpm-.*\.yaml",
)


def configured_tests(tree: Tree) -> list[str]:
    """The globs of test files in `package.json`. Settings written as code are not read."""
    package = jsonc(tree.text("package.json")) or {}
    globs = values_at(package, _TEST_GLOBS, str)
    for listed in values_at(package, _TEST_GLOBS, list):
        globs += map(str, listed)
    return [glob.removeprefix("<rootDir>/").removeprefix("./") for glob in globs]
