"""Names that look unused, but are reached dynamically or from another file."""

import posixpath
import re

from ast_grep_py import SgNode

from haltwright.campaign.fixers.hazards.imports import removed_import
from haltwright.campaign.fixers.hazards.project import (
    Project,
    callees,
    imports_in,
    root_name,
    used_names,
)
from haltwright.campaign.fixers.sites import Site
from haltwright.source.expressions import last_name
from haltwright.source.grammar import parts
from haltwright.source.imports import import_graph
from haltwright.source.syntax import Source, field_text, nodes, source

_READS_LOCALS = ("locals()", "vars()", "eval($$$)", "exec($$$)", "$_.f_locals", "$_.currentframe()")
_READS_GLOBALS = (
    "globals()", "eval($$$)", "exec($$$)", "$_.f_globals", "$_.modules[__name__]",
    "$_.modules.get(__name__)", "$_.import_module(__name__)", "__import__(__name__)",
)  # fmt: skip
_READS_ANY_ATTRIBUTE = ("getattr", "hasattr", "vars", "dir", "getmembers")
# Objects that clean up, or stop, as soon as nothing refers to them.
_SHORT_LIVED = (
    "TemporaryDirectory", "NamedTemporaryFile", "TemporaryFile", "create_task", "ensure_future",
    "QApplication", "QCoreApplication", "PhotoImage", "FuncAnimation", "open", "socket", "ref",
)  # fmt: skip
_KEEP_THE_CLASS = ("total_ordering", "dataclass", "final", "unique", "runtime_checkable")


def import_used_elsewhere(site: Site, project: Project) -> str | None:
    removed = removed_import(site)
    assert removed
    name = removed.bound
    reader = _dynamic_read(site, name)
    if reader or _in_function(site.node):
        return reader
    for text in site.code.nodes("string_content"):
        if re.search(rf"(>>>|\.\.\. ).*\b{name}\b|\A{name}(\.\w+)*\Z", text.text()):
            return f"a string or a doctest in this file names `{name}`"
    is_submodule = removed.is_bare and "." in removed.module
    if is_submodule and (user := project.search(rf"\b{re.escape(removed.module)}\.\w")):
        return f"{user} uses `{removed.module}`, and may rely on this import to load it"
    module = posixpath.basename(site.path.removesuffix(".py").removesuffix("/__init__"))
    if user := project.search(rf"(?<!\w){re.escape(module)}[.:]{name}\b"):
        return f"{user} names `{module}.{name}`"
    for path in sorted(import_graph(project.tree).importers([site.path])):
        code = source(project.tree, path)
        if code and _takes_name(project, path, code, site.path, name):
            return f"{path} may take `{name}` from this module"
    return None


def _takes_name(project: Project, path: str, code: Source, module: str, name: str) -> bool:
    """Whether a file that imports a module, or names it in a string, may reach this name in it."""
    links = [link for link in imports_in(code.root) if project.target(path, link) == module]
    if not links:
        return not used_names(code).isdisjoint([name, *_READS_ANY_ATTRIBUTE])
    for link in links:
        if link.reference.endswith(f".{name}") or (link.bound == "*" and name in used_names(code)):
            return True
        alias = link.reference if link.is_bare else link.bound
        if alias != "*" and (
            code.root.find(pattern=f"{alias}.{name}") or _inspects(code, alias, name)
        ):
            return True
    return False


def _inspects(code: Source, alias: str, name: str) -> bool:
    """Whether a call takes the module with this name as a string, or with a computed one."""
    for call in code.nodes("call"):
        first, second, *_ = [*parts(call.field("arguments")), None, None]
        if not first or first.text() != alias:
            continue
        if second and second.kind() == "string" and not nodes(second, ["interpolation"]):
            if second.text()[1:-1] == name:
                return True
        elif last_name(field_text(call, "function")) in _READS_ANY_ATTRIBUTE:
            return True
    return f"{alias}.__dict__" in code.text


def read_dynamically(site: Site, project: Project) -> str | None:
    return _dynamic_read(site, site.text)


def _dynamic_read(site: Site, name: str) -> str | None:
    """Find code in the name's own scope that can read it dynamically."""
    function = site.enclosing("function_definition")
    scope = function or site.code.root
    if any(re.search(rf"@{name}\b", text.text()) for text in nodes(scope, ["string_content"])):
        return f"a query string names `@{name}`"
    readers = _matches(scope, _READS_LOCALS)
    if not function:
        at_top = [node for node in readers if not _in_function(node)]
        readers = [*at_top, *_matches(scope, _READS_GLOBALS)]
    return f"`{readers[0].text()[:40]}` can reach the name" if readers else None


def _in_function(node: SgNode) -> bool:
    return any(outer.kind() == "function_definition" for outer in node.ancestors())


def _matches(scope: SgNode, patterns: tuple[str, ...]) -> list[SgNode]:
    return scope.find_all(any=[{"pattern": pattern} for pattern in patterns])


def _assigned_value(site: Site) -> SgNode | None:
    assignment = site.enclosing("assignment")
    return assignment.field("right") if assignment else None


def keeps_object_alive(site: Site, project: Project) -> str | None:
    if not (called := callees(_assigned_value(site))):
        return None
    name = last_name(called[0])
    is_class = name[:1].isupper() and name.isidentifier()
    finaliser = rf"(?s)class {name}\b.*def __del__|Weak(Set|ValueDictionary|KeyDictionary)"
    if name in _SHORT_LIVED or (is_class and project.search(finaliser)):
        return f"the variable keeps what `{called[0]}` returns alive"
    return None


def dropped_lookup(site: Site, project: Project) -> str | None:
    """Ruff assumes that `a.b` has no effect, though it may raise or run a property."""
    value = _assigned_value(site)
    if not value or not any(edit.end >= value.range().end.index for edit in site.edits):
        return None
    if site.enclosing("try_statement", "with_statement") and root_name(value):
        return f"`{value.text()[:40]}` may be there to see whether it raises"
    for attribute in nodes(value, ["attribute"]):
        name = field_text(attribute, "attribute")
        if path := project.search(rf"property\s+def {name}\("):
            return f"reading `{name}` runs a property, in {path}"
    return None


def replaced_class(site: Site, project: Project) -> str | None:
    """`super()` means the class as it was defined, and `super(A, self)` whatever `A` now is."""
    definition = site.enclosing("class_definition")
    for decorator in parts(definition.parent() if definition else None):
        if decorator.kind() != "decorator":
            continue
        name = last_name(decorator.text().partition("(")[0].removeprefix("@"))
        if name not in _KEEP_THE_CLASS:
            return f"`@{name}` may replace the class, which `super()` would not follow"
    return None
