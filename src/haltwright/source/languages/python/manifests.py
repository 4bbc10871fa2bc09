"""Reads Python's manifests, and the files that say where pytest looks for tests."""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot
from packaging.requirements import InvalidRequirement, Requirement

from haltwright.source.data_formats import Table, ini, table_at, toml, values_at
from haltwright.source.languages.conventions import Dependency, Manifests
from haltwright.source.syntax import field_text, nodes
from haltwright.system.tree import Tree

# Where `pyproject.toml` has lists of requirements, and tables keyed by package.
_REQUIREMENT_LISTS = (
    "project.dependencies",
    "project.optional-dependencies.*",
    "dependency-groups.*",
    "build-system.requires",
    "tool.flit.metadata.requires",
    "tool.flit.metadata.requires-extra.*",
    "tool.hatch.build.hooks.*.dependencies",
    "tool.hatch.envs.*.*dependencies",
    "tool.pdm.dev-dependencies.*",
    "tool.rye.dev-dependencies",
    "tool.tox.requires",
    "tool.uv.*-dependencies",
)
_PACKAGE_TABLES = (
    "tool.poetry.*dependencies",
    "tool.poetry.group.*.dependencies",
    "tool.pixi.*dependencies",
    "tool.pixi.feature.*.*dependencies",
)
_SETUP_OPTION = re.compile(r"(install|setup|tests|extras)_require")
_SETUP_NAME = re.compile(r"require(s|ments)?\b", re.IGNORECASE)


def _read_requirements(text: str) -> Iterator[Dependency]:
    for line in text.replace("\\\n", " ").splitlines():
        # Comments and options are pip's additions to the standard syntax.
        line = re.sub(r"(^|\s)#.*|\s--.*|^\s*(-e|--editable)\s", "", line).strip()
        if not line[:1].isalnum() or line.startswith("file:"):
            continue
        try:
            requirement = Requirement(line)
        except InvalidRequirement:  # pip also takes a bare URL, and older pips a loose version
            yield Dependency.of(line, line)
        else:
            yield Dependency.of(requirement.name, requirement.url)


def _read_pyproject(text: str) -> Iterator[Dependency]:
    document = toml(text) or {}
    for listed in values_at(document, _REQUIREMENT_LISTS, list):
        yield from _read_requirements("\n".join(item for item in listed if isinstance(item, str)))
    yield from _read_package_tables(document, _PACKAGE_TABLES)


def _read_pipfile(text: str) -> Iterator[Dependency]:
    return _read_package_tables(toml(text) or {}, ("packages", "dev-packages"))


def _read_package_tables(document: Table, places: tuple[str, ...]) -> Iterator[Dependency]:
    for table in values_at(document, places, dict):
        for name, details in table.items():
            is_local = isinstance(details, dict) and "path" in details
            if name != "python" and not is_local:
                yield Dependency.of(name, details)


def _read_setup_cfg(text: str) -> Iterator[Dependency]:
    for section, options in (ini(text) or {}).items():
        for option, value in options.items():
            if _SETUP_OPTION.search(f"{section} {option}"):
                yield from _read_requirements(value or "")


def _read_setup_py(text: str) -> Iterator[Dependency]:
    """Reads the lists that are given a name such as `install_requires`. Nothing is run."""
    # Unlike `ast`, tree-sitter also reads the Python 2 of a project that is yet to be modernised.
    root = SgRoot(text, "python").root()
    for binding in nodes(root, ("keyword_argument", "assignment", "augmented_assignment", "pair")):
        name = field_text(binding, "name") or field_text(binding, "left")
        value = binding.field("value") or binding.field("right")
        if value and _SETUP_NAME.search(name or field_text(binding, "key")):
            for string in filter(_is_item, nodes(value, ["string"])):
                yield from _read_requirements("".join(map(SgNode.text, string.children()[1:-1])))


def _is_item(string: SgNode) -> bool:
    """Whether a string is an item of a list or a value of a dictionary."""
    parent = string.parent()
    if parent is None:
        return False
    return parent.kind() in ("list", "tuple", "set") or parent.field("value") == string


MANIFESTS = Manifests(
    readers={
        r"pyproject\.toml": _read_pyproject,
        r"Pipfile": _read_pipfile,
        r"([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in)": _read_requirements,
        r"setup\.cfg": _read_setup_cfg,
        r"setup\.py": _read_setup_py,
    },
    project_files=("pyproject.toml", "setup.py"),
    lock_files=r"(uv|poetry|pdm|pixi|Pipfile|requirements[\w.-]*)\.lock|pylock(\.[\w-]+)?\.toml",
)


def configured_tests(tree: Tree) -> list[str]:
    """The globs that pytest's `testpaths` and `python_files` give, if either is set."""
    folders, names = pytest_setting(tree, "testpaths"), pytest_setting(tree, "python_files")
    if not folders and not names:
        return []
    globs = [path for path in folders if path.endswith(".py")]
    for folder in folders or ["."]:
        for name in names or ["test_*.py", "*_test.py"]:
            globs.append(posixpath.normpath(f"{folder}/**/{name}"))
    return globs


def pytest_setting(tree: Tree, name: str) -> list[str]:
    """The words of one of pytest's settings."""
    return _words(_pytest_settings(tree).get(name))


def _pytest_settings(tree: Tree) -> Table:
    """The first settings that pytest would find."""
    pyproject = table_at(toml(tree.text("pyproject.toml")) or {}, "tool", "pytest")
    return (
        table_at(toml(tree.text("pytest.toml")) or {}, "pytest")
        or table_at(ini(tree.text("pytest.ini")) or {}, "pytest")
        or table_at(pyproject, "ini_options")
        or pyproject
        or table_at(ini(tree.text("tox.ini")) or {}, "pytest")
        or table_at(ini(tree.text("setup.cfg")) or {}, "tool:pytest")
    )


def _words(setting: object) -> list[str]:
    return list(map(str, setting)) if isinstance(setting, list) else str(setting or "").split()
