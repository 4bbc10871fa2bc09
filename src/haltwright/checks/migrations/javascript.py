"""The measure `javascript`: the product's code that a strict TypeScript compiler does not check."""

import posixpath
from collections.abc import Iterator

from haltwright.checks.migrations.node_files import product_files
from haltwright.model.measurement import Finding
from haltwright.source.data_formats import Table, jsonc, table_at
from haltwright.source.imports import import_graph
from haltwright.source.languages.import_reader import join_path
from haltwright.source.languages.javascript import JAVASCRIPT
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_CONFIG = "tsconfig.json"
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts", ".test-d.ts")
_FILE_LISTS = ("files", "include", "exclude")
_PARTS_OF_STRICT = (
    *("noImplicitAny", "noImplicitThis", "strictNullChecks", "strictFunctionTypes"),
    *("strictBindCallApply", "strictPropertyInitialization", "useUnknownInCatchVariables"),
)


def javascript_findings(tree: Tree) -> Iterator[Finding]:
    product = sorted(path for path in product_files(tree) if not path.endswith(_DECLARATIONS))
    typescript = []
    for path in product:
        if path.endswith(JAVASCRIPT.suffixes):
            yield Finding(rule="javascript", path=path, message="it is not TypeScript yet")
        else:
            typescript.append(path)
    if _CONFIG not in tree.files:
        yield Finding(rule="tsconfig", path=_CONFIG, message="there is none; write a strict one")
        return
    settings = _settings(tree, _CONFIG)
    for problem in _loose_options(settings):
        yield Finding(rule="tsconfig", path=_CONFIG, message=problem)
    for path in sorted(set(typescript) - _compiled_files(tree, settings, typescript)):
        yield Finding(rule="unchecked", path=path, message=f"{_CONFIG} does not include it")


def _settings(tree: Tree, path: str, seen: tuple[str, ...] = ()) -> Table:
    """A config's compiler options and file lists, with those of the local files that it extends."""
    config, folder = jsonc(tree.text(path)) or {}, posixpath.dirname(path)
    settings: Table = {}
    extends = config.get("extends", [])
    for name in map(str, extends if isinstance(extends, list) else [extends]):
        parent = join_path(folder, name if name.endswith(".json") else f"{name}.json")
        if parent not in seen:
            settings |= _settings(tree, parent, (*seen, path))
    for key in _FILE_LISTS:
        if isinstance(config.get(key), list):
            settings[key] = [join_path(folder, str(glob)) for glob in config[key]]
    return settings | table_at(config, "compilerOptions")


def _loose_options(settings: Table) -> Iterator[str]:
    if settings.get("strict") is not True:
        yield 'it does not set `"strict": true`'
    for option in _PARTS_OF_STRICT:
        if settings.get(option) is False:
            yield f"it turns off `{option}`"
    if settings.get("noCheck"):
        yield "it sets `noCheck`"


def _compiled_files(tree: Tree, settings: Table, candidates: list[str]) -> set[str]:
    """The files that the config lists or includes, and all that those import."""
    include = settings.get("include", [] if "files" in settings else ["."])
    found = {path for path in candidates if matches(path, include)}
    found -= {path for path in found if matches(path, settings.get("exclude", []))}
    frontier = set(settings.get("files", [])) | found
    while frontier:
        found |= frontier
        frontier = import_graph(tree).imported(frontier) - found
    return found
