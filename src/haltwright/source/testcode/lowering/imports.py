"""Imports, as assignments: `from a import b as c` is `c = <import a>.b`."""

from ast_grep_py import SgNode

from haltwright.source.syntax import field_text
from haltwright.source.testcode.lowering.frame import lowers, named
from haltwright.source.testcode.terms import NOTHING, Term

EVERYTHING = "*"


def _binding(node: SgNode, alias: str, module: str, name: str = "") -> Term:
    whole = Term("import", module)
    value = Term("member", name, [whole]) if name else whole
    return Term("assign", "", [Term("name", alias), value], node)


def _name_and_alias(node: SgNode) -> tuple[str, str]:
    name = field_text(node, "name") or node.text()
    return name, field_text(node, "alias")


@lowers("import_from_statement")
def _python(node: SgNode) -> Term:
    module, *wanted = named(node)
    pairs = map(_name_and_alias, wanted)
    return Term("block", "", (_binding(node, a or n, module.text(), n) for n, a in pairs))


@lowers("import_statement")
def _plain(node: SgNode) -> Term:
    if module := field_text(node, "source")[1:-1]:
        return Term("block", "", _script(node, module))
    pairs = [_name_and_alias(child) for child in named(node)]
    # Python's `import a.b` binds `a`.
    tops = [(alias, name) if alias else (name.split(".")[0],) * 2 for name, alias in pairs]
    return Term("block", "", (_binding(node, alias, name) for alias, name in tops))


def _script(node: SgNode, module: str) -> list[Term]:
    found = []
    for each in (each for clause in named(node)[:-1] for each in named(clause)):
        if each.kind() == "named_imports":
            pairs = map(_name_and_alias, named(each))
            found += [_binding(node, alias or name, module, name) for name, alias in pairs]
        elif each.kind() == "namespace_import":
            found.append(_binding(node, named(each)[0].text(), module))
        else:
            found.append(_binding(node, each.text(), module, "default"))
    return found


@lowers("import_declaration")
def _go_or_java(node: SgNode) -> Term:
    if not any(child.kind().startswith("import_spec") for child in named(node)):
        return NOTHING  # Java's names are compared as they are written
    specs = [(spec, field_text(spec, "path")[1:-1]) for spec in node.find_all(kind="import_spec")]
    names = [(field_text(spec, "name") or path.rpartition("/")[2], path) for spec, path in specs]
    return Term("block", "", (_binding(node, name, path) for name, path in names))


@lowers("use_declaration package_clause package_declaration future_import_statement")
def _ignored(_: SgNode) -> Term:
    return NOTHING
