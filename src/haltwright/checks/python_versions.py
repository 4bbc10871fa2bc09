"""Reads which versions of Python a project declares that it supports."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from haltwright.checks.project_commands import tox
from haltwright.source import data_formats
from haltwright.source.data_formats import table_at
from haltwright.system.tree import Tree

Version = tuple[int, int]

_PYTHON_2: Version = (2, 7)
_PYTHON_3: list[Version] = [(3, minor) for minor in range(30)]
_CLASSIFIER = "Programming Language :: Python :: "
_TOX_FACTOR = re.compile(r"(?:py|pypy|cpython)([23])\.?(\d*)t?|([23])\.(\d+)t?")


@dataclass(frozen=True)
class PythonSupport:
    oldest_python_3: Version | None
    python_2: bool


def declared_support(tree: Tree) -> PythonSupport:
    """What the requirement, the classifiers and tox's environments say together.

    Installers obey the requirement, so a version that it excludes counts for nothing elsewhere.
    """
    requirements, classifiers = _metadata(tree)
    listed = {*_classifier_versions(classifiers), *_tox_versions(tree)}
    allowed = {version for text in requirements for version in allowed_by(text)}
    # `>=2.7` and `>=3` allow 3.0 without meaning it, so there the listed versions decide.
    if allowed and (3, 0) not in allowed:
        declared = allowed
    elif allowed:
        named = listed & allowed - {_PYTHON_2}
        declared = named | allowed & {_PYTHON_2} if named else allowed
    else:
        declared = listed
    return PythonSupport(min(declared - {_PYTHON_2}, default=None), _PYTHON_2 in declared)


def allowed_by(requirement: str) -> set[Version]:
    """The versions that a requirement allows. One with no lower bound declares none."""
    allowed = set()
    for alternative in requirement.split("||"):
        try:
            specifiers = SpecifierSet(_standard_form(alternative))
        except InvalidSpecifier:
            continue
        if specifiers.contains("1.0"):
            continue
        for major, minor in [_PYTHON_2, *_PYTHON_3]:
            if any(specifiers.contains(f"{major}.{minor}.{patch}") for patch in range(30)):
                allowed.add((major, minor))
    return allowed


def _standard_form(requirement: str) -> str:
    """Poetry's `^3.8`, `~3.8`, `3.8.*` and `>=3.8 <4`, with the same oldest version."""
    clauses = []
    for operator, version in re.findall(r"([<>=!~^]*)\s*(\d[\w.*]*)", requirement):
        if operator in ("^", "~"):
            clauses += [f">={version}", f"=={version[0]}.*"]
        else:
            clauses.append((operator or "==") + version)
    return ",".join(clauses)


def _metadata(tree: Tree) -> tuple[list[str], list[str]]:
    """The requirements on Python, and the classifiers, from every file that can hold them."""
    pyproject = data_formats.toml(tree.text("pyproject.toml")) or {}
    project, poetry = table_at(pyproject, "project"), table_at(pyproject, "tool", "poetry")
    flit = table_at(pyproject, "tool", "flit", "metadata")
    setup_cfg = data_formats.ini(tree.text("setup.cfg")) or {}
    options, metadata = table_at(setup_cfg, "options"), table_at(setup_cfg, "metadata")
    setup_py = data_formats.python(tree.text("setup.py")) or ast.Module([], [])
    requirements = [
        project.get("requires-python"),
        table_at(poetry, "dependencies").get("python"),
        flit.get("requires-python"),
        options.get("python_requires"),
        metadata.get("python_requires"),
        *_python_requires(setup_py),
    ]
    classifiers = [table.get("classifiers") for table in (project, poetry, flit, metadata)]
    classifiers += [metadata.get("classifier"), *_strings(setup_py)]
    return list(_lines(requirements, split=False)), list(_lines(classifiers, split=True))


def _lines(value: Any, *, split: bool) -> Iterator[str]:
    """The text in a setting, which may be a string, a list or of the wrong type."""
    if isinstance(value, str):
        yield from value.splitlines() if split else [value]
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, split=split)


def _strings(node: ast.AST) -> list[str]:
    constants = (inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def _python_requires(setup_py: ast.Module) -> Iterator[str]:
    """The value as a keyword or in a dict, written in place or assigned to a name first."""
    values: list[ast.expr] = []
    assigned: dict[str, ast.expr] = {}
    for node in ast.walk(setup_py):
        match node:
            case ast.keyword(arg="python_requires", value=value):
                values.append(value)
            case ast.Assign([ast.Subscript(slice=ast.Constant("python_requires"))], value):
                values.append(value)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                assigned |= {name: value} if value else {}
            case ast.Dict(keys, entries):
                for key, entry in zip(keys, entries, strict=True):
                    if isinstance(key, ast.Constant) and key.value == "python_requires":
                        values.append(entry)
    for written in values:
        resolved = assigned.get(written.id, written) if isinstance(written, ast.Name) else written
        yield ",".join(_strings(resolved))


def _classifier_versions(classifiers: list[str]) -> Iterator[Version]:
    for classifier in map(str.strip, classifiers):
        if classifier.startswith(_CLASSIFIER):
            major, _, minor = classifier.removeprefix(_CLASSIFIER).partition(".")
            yield from _version(major.removesuffix(" :: Only"), minor)


def _tox_versions(tree: Tree) -> Iterator[Version]:
    cores = [config.core for config in tox.configs(tree)]
    lists = [core.get(key) for core in cores for key in ("envlist", "env_list")]
    uncommented = [line.partition("#")[0] for line in _lines(lists, split=True)]
    for factor in _factors(",".join(uncommented)):
        if found := _TOX_FACTOR.fullmatch(factor):
            yield from _version(found[1] or found[3], found[2] or found[4] or "")


def _factors(environments: str) -> Iterator[str]:
    """The factors of tox's names: `py{36,37}-django` has `py36`, `py37` and `django`."""
    for prefix, choices in re.findall(r"([\w.]*)(?:\{([^}]*)\})?", environments):
        for choice in choices.split(","):
            yield prefix + choice.strip().partition("-")[0]  # a range starts with its oldest


def _version(major: str, minor: str) -> Iterator[Version]:
    if major == "2":
        yield _PYTHON_2
    elif major == "3" and minor.isdecimal():
        yield 3, int(minor)
