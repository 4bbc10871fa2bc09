"""Which file imports which, with one reader per language."""

from haltwright.source.imports.cycles import Cycle, cycles
from haltwright.source.imports.graph import Graph, import_graph, imports_differ
from haltwright.source.imports.scope import scope
from haltwright.source.languages.import_reader import Edge

__all__ = ["Cycle", "Edge", "Graph", "cycles", "import_graph", "imports_differ", "scope"]
