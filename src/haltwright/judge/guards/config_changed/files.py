"""Where each tool keeps its settings, in the order in which it looks."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

from haltwright.checks.formats import all_formats
from haltwright.judge.guards.config_changed.settings import Settings, exported, flat
from haltwright.source import documents
from haltwright.source.syntax import source
from haltwright.system.tree import Tree

_JS = ("js", "mjs", "cjs", "ts", "mts", "cts")


def _scripts(stem: str) -> list[str]:
    return [f"{stem}.{suffix}" for suffix in _JS]


# A place is `FILE`, or `FILE#TABLE` if only that table holds the tool's settings. A final `!` marks
# a file that the tool uses even without the table. A check format lists its own tool's places.
PLACES: dict[str, Sequence[str]] = {
    **{name: reader.settings_files for name, reader in all_formats().items()},
    "pytest plugins": ["pyproject.toml#project/entry-points/pytest11"],
    "pyright": ["pyrightconfig.json", "pyproject.toml#tool/pyright"],
    "flake8": ["setup.cfg#flake8", "tox.ini#flake8", ".flake8#flake8"],
    "pylint": ["pylintrc", ".pylintrc", "pyproject.toml#tool/pylint"],
    "coverage": [
        ".coveragerc",
        "setup.cfg#coverage",
        "tox.ini#coverage",
        "pyproject.toml#tool/coverage",
    ],
    "tox": ["tox.ini#testenv", "pyproject.toml#tool/tox", "tox.toml"],
    "tsc": ["tsconfig.json", "jsconfig.json"],
    "eslint": [
        *_scripts("eslint.config"),
        *(f".eslintrc{suffix}" for suffix in (".js", ".cjs", ".yaml", ".yml", ".json", "")),
        "package.json#eslintConfig",
    ],
    "biome": ["biome.json#linter", "biome.jsonc#linter"],
    "jest": [*_scripts("jest.config"), "jest.config.json", "package.json#jest"],
    "vitest": [*_scripts("vitest.config"), *(f"{name}#test" for name in _scripts("vite.config"))],
    "vitest workspace": [*_scripts("vitest.workspace"), "vitest.workspace.json"],
    "mocha": [
        *(f".mocharc.{suffix}" for suffix in ("cjs", "js", "yaml", "yml", "json")),
        "package.json#mocha",
    ],
    "nyc": [".nycrc", ".nycrc.json", ".c8rc.json", "package.json#nyc", "package.json#c8"],
    "npm": [".npmrc"],
    "workspace": ["pnpm-workspace.yaml#packages", "package.json#workspaces"],
    "cargo": ["Cargo.toml"],
    "cargo config": [".cargo/config", ".cargo/config.toml"],
    "golangci-lint": [f".golangci.{suffix}" for suffix in ("yml", "yaml", "toml", "json")],
    "staticcheck": ["staticcheck.conf"],
    "maven config": [".mvn/maven.config"],
}
# Of files that also describe the package, only these keys say how it is checked.
_ONLY = {
    "cargo": r"(workspace\.)?lints\..*|workspace\.(default-members|exclude)|package\.autotests"
    r"|(lib|bin|test)\b.*\.((doc)?test|harness|required-features)|features\.default"
    r"|profile\.(dev|test)\.(overflow-checks|debug-assertions)",
    "npm": r"script-shell|ignore-scripts|node-options|if-present|filter|workspaces?",
    "tox": r"(.*\.)?(commands\w*|ignore_\w+|set_?env|change_?dir)(\..*)?",
}
_GRADLE = re.compile(
    r"\b(exclude(?!\W*(group|module))|include(Test|Tags)|ignoreFailures|enabled|onlyIf|failOnNo|setSrcDirs)"
)


def settings_in(tree: Tree, folder: str, tool: str) -> tuple[str, Settings] | None:
    """The file that a tool would read in a folder, and what it says."""
    for place in PLACES.get(tool, [tool]):
        name, _, table = place.partition("#")
        path = posixpath.join(folder, name)
        if path not in tree.entries:
            continue
        found = _table(_document(tree, path), table.removesuffix("!"))
        if found is not None or table.endswith("!"):
            return path, _normalised(
                tool, flat({"packages": found} if tool == "workspace" else found or {})
            )
    return None


def _document(tree: Tree, path: str) -> Any:
    name, text = posixpath.basename(path), tree.text(path)
    if path not in tree.files and tree.read(path) is None:
        return {"link": tree.entries[path].blob}
    if script := source(tree, path):
        return exported(script)
    readers: tuple[tuple[str, Callable[[str], Any]], ...] = (
        (r".*\.toml|config|staticcheck\.conf", documents.toml),
        (r".*\.(ini|cfg)|\.flake8|\.coveragerc|\.?pylintrc", _ini),
        (
            r".*\.jsonc?|\.nycrc|\.eslintrc",
            lambda text: documents.jsonc(text) or documents.yml(text),
        ),
        (r".*\.ya?ml", documents.yml),
        (r"pom\.xml", _pom),
        (
            r"build\.gradle.*",
            lambda text: {
                "".join(line.split()): "set" for line in text.splitlines() if _GRADLE.search(line)
            },
        ),
        (r".*", lambda text: dict(re.findall(r"(?m)^\s*([^\s#;=]+)\s*=?\s*(.*)", text))),
    )
    document = next(read for pattern, read in readers if re.fullmatch(pattern, name))(text)
    return {"unreadable": text} if document is None else document


def _ini(text: str) -> Any:
    """With sections such as `[mypy-a.*]` and `[coverage:run]` nested, as TOML has them."""
    sections = documents.ini(text)
    for name in list(sections or ()):
        assert sections
        if modules := re.fullmatch(r"mypy-(.+)", name):
            override = sections[name] | {"module": modules[1]}
            sections.setdefault("mypy", {}).setdefault("overrides", []).append(override)
        elif part := re.fullmatch(r"(coverage|testenv):(.+)", name):
            sections.setdefault(part[1], {})[part[2]] = sections[name]
    return sections


def _pom(text: str) -> Any:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        return None
    found: dict[str, list[str]] = {}
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        is_checker = re.search(
            "surefire|failsafe|checkstyle|pmd|spotbugs", element.findtext("{*}artifactId") or ""
        )
        is_switch = re.search(
            r"(?i)skip(tests|its)?$|failure\.?ignore|^test(SourceDirectory)?$|groups$", tag
        )
        for leaf in (
            element.iterfind(".//{*}configuration//*")
            if is_checker
            else [element] * bool(is_switch)
        ):
            if value := (leaf.text or "").strip():
                found.setdefault(leaf.tag.rpartition("}")[2], []).append(value)
    return found


def _table(document: Any, table: str) -> Any:
    for name in filter(None, table.split("/")):
        tables = document if isinstance(document, list) else [document]
        document = next((t[name] for t in tables if isinstance(t, dict) and name in t), None)
    return document


def _normalised(tool: str, settings: Settings) -> Settings:
    """Without the tables that only group settings, so that either spelling of a key is equal."""
    grouping = {"ruff": "lint", "vitest": "test"}.get(tool, "compilerOptions")
    return {
        key[1:] if key[:1] == (grouping,) else key: value
        for key, value in settings.items()
        if re.fullmatch(_ONLY.get(tool, "(?s).*"), ".".join(key))
    }
