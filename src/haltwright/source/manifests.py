"""The packages that a manifest asks for."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from haltwright.source.paths import is_test_path
from haltwright.system.tree import Tree

_URL = re.compile(r"\b(?:git\+)?(?:https?|ssh|git)://[^\s@#\"']+|\b(?:npm|github):@?[^\s@#]+")
_TABLES = re.compile(
    r"(\w+-)?dependencies|dependency-groups|requires|(dev-)?packages|\w+Dependencies"
)
_LOCAL = re.compile(r"(workspace|file|link):")


class Dependency(NamedTuple):
    name: str
    url: str = ""  # where it comes from, if not from the registry


def canonical(requirement: str) -> str:
    """A requirement's name, as registries compare it."""
    name = re.match(r"@?[\w./:-]*", requirement.strip())
    text = (name[0] if name else "").lower().replace("_", "-")
    return text if re.search("[/:]", text) else text.replace(".", "-")


def _dependency(name: str, details: object = "") -> Dependency:
    url = _URL.search(f"{name} {details}")
    return Dependency(canonical(name), url[0] if url else "")


def _requirements(text: str) -> Iterator[Dependency]:
    for line in text.splitlines():
        line = re.sub(r"(^|\s)#.*|^\s*(-e|--editable)\s", "", line).strip()
        if line[:1].isalnum() and not line.startswith("file:"):
            yield _dependency(line)


def _tables(data: Any, *, inside: bool = False) -> Iterator[Dependency]:
    """Whatever stands under a key such as `dependencies`, at any depth."""
    for key, value in data.items() if isinstance(data, dict) else ():
        is_list = isinstance(value, list)
        if is_list and (inside or (_TABLES.fullmatch(key) and "packages" not in key)):
            yield from _requirements("\n".join(it for it in value if isinstance(it, str)))
        elif not inside:
            is_table = bool(_TABLES.fullmatch(key)) and "find" not in str(value)[:8]
            yield from _tables(value, inside=is_table)
        elif key != "python" and not _is_local(value):
            real = value.get("package", key) if isinstance(value, dict) else key
            yield _dependency(str(real), value)


def _is_local(value: object) -> bool:
    if isinstance(value, dict):
        return "path" in value or "workspace" in value
    return bool(_LOCAL.match(str(value)))


def _setup_cfg(text: str) -> Iterator[Dependency]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    for section in parser.sections():
        for key, value in parser.items(section):
            if re.search(r"(install|setup|tests|extras)_require", f"{section} {key}"):
                yield from _requirements(value)


def _setup_py(text: str) -> Iterator[Dependency]:
    string = r"""(?:"[^"\n]*"|'[^'\n]*')"""
    item = rf"""{string}|\[(?:{string}|[^]"'])*\]|[^]}})\["']"""
    lists = rf"""(?i)require(?:s|ments)?["']?\s*(?:\+?=|:)\s*([\[{{(](?:{item})*)"""
    for listed in re.findall(lists, re.sub(r"(?m)(^|\s)#.*", "", text)):
        named = re.findall(rf"({string})(\s*:)?", listed)
        yield from _requirements("\n".join(it[1:-1] for it, is_key in named if not is_key))


def _matching(pattern: str) -> Callable[[str], Iterator[Dependency]]:
    return lambda text: (
        Dependency(canonical(":".join(it.groups()))) for it in re.finditer(pattern, text)
    )


def _maven(text: str) -> Iterator[Dependency]:
    for block in re.findall(
        r"(?s)<dependency>(.*?)</dependency>", re.sub(r"(?s)<!--.*?-->", "", text)
    ):
        ids = (re.search(rf"<{tag}>\s*([^<\s]+)", block) for tag in ("groupId", "artifactId"))
        yield Dependency(canonical(":".join(found[1] for found in ids if found)))


_READERS: dict[str, Callable[[str], Iterator[Dependency]]] = {
    r"pyproject\.toml|Pipfile|Cargo\.toml": lambda text: _tables(tomllib.loads(text)),
    r"package\.json": lambda text: _tables(json.loads(text)),
    r"([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in)": _requirements,
    r"setup\.cfg": _setup_cfg,
    r"setup\.py": _setup_py,
    r"go\.mod": _matching(r"(?m)^\s*(?:require\s+|.*=>\s*)?([\w-]+\.[\w./~-]+)\s+v\d\S*\s*$"),
    r"pom\.xml": _maven,
    r"build\.gradle(\.kts)?": _matching(
        r"""(?m)^\s*\w+[ (]+(?:\w+\()?["']([\w.-]+):([\w.-]+)[:"']"""
    ),
    r"Gemfile": _matching(r"""(?m)^\s*gem\s+["']([\w.-]+)"""),
}
_MANIFEST = re.compile(rf"(^|/)({'|'.join(_READERS)})$")


def is_manifest(path: str) -> bool:
    is_sample = is_test_path(path) and "requirements" not in path
    return bool(_MANIFEST.search(path)) and not is_sample and "node_modules/" not in path


def dependencies(tree: Tree, path: str) -> set[Dependency]:
    """None if the manifest cannot be read, since nothing can be installed from it then."""
    read = next(it for name, it in _READERS.items() if re.search(rf"(^|/)({name})$", path))
    try:
        return set(read(tree.text(path)))
    except (ValueError, RecursionError, configparser.Error):
        return set()
