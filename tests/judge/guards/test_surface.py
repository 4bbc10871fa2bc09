"""`drift.api`: what a package offers may only grow."""

import pytest

from haltwright.judge.guards.api_changed import api_breaches
from tests.judge.guards.snippets import changed

PACKAGE = {
    "src/p/__init__.py": "import os\nfrom p._impl import run\nfrom p.shapes import *\n",
    "src/p/_impl.py": """
        LIMIT = 3

        def run(a, b=LIMIT, *, c=None, **more):
            return go(a, b, c)

        def hidden(a):
            return a + 1
    """,
    "src/p/shapes.py": """
        import os
        from dataclasses import dataclass, field
        from json import loads, dumps
        from p._impl import hidden

        @dataclass
        class Box:
            width: int
            depth: int = 1

        class Base(object):
            pass

        class Pen(Base):
            def __init__(self, ink="blue"):
                self.ink = ink

            @property
            def dry(self):
                return not self.ink

            def write(self, text):
                return loads(text)
    """,
    "src/p/compat.py": "from collections.abc import Sequence\n",
    "src/p/lists.py": "def first(a=[]):\n    return a[:1]\n",
    "tool.py": "from p.shapes import dumps\n",
    "web/index.ts": 'export { fee as price } from "./internal/fee";\nexport * from "./types";\n',
    "web/internal/fee.ts": "export function fee(w: number, base = 4) {\n  return w + base;\n}\n",
    "web/types.ts": """
        export interface Order { id: string; note?: string }
        export enum Size { Small, Large }
        export default class Cart { add(item: string) { this.x(item); } private x(a) { go(a); } }
    """,
}
IMPL, SHAPES, FEE, TYPES = (
    "src/p/_impl.py",
    "src/p/shapes.py",
    "web/internal/fee.ts",
    "web/types.ts",
)
WRITE = "    def write(self, text):\n        return loads(text)\n"


@pytest.mark.parametrize(
    "path, edit, said",
    [
        (IMPL, ("LIMIT = 3", "LIMIT = 4"), "`run` has another default for `b`"),
        (IMPL, ("b=LIMIT", "b=3"), ""),
        (IMPL, ("b=LIMIT", "b"), "now requires `b`"),
        (IMPL, ("(a, b=LIMIT, *,", "(a, *, b=LIMIT,"), "has moved `b`"),
        (IMPL, ("(a, b=LIMIT", "(x, b=LIMIT"), "no longer takes `a`"),
        (IMPL, (", **more", ""), "no longer takes `more`"),
        (IMPL, ("c=None", "c=None, d"), "now requires `d`"),
        (IMPL, ("*, c=None", "c: int | None = None, d=1"), ""),
        ("src/p/lists.py", ("a=[]):", "a=None):\n    if a is None:\n        a = []"), ""),
        ("src/p/lists.py", ("a=[]", "a=None"), "another default for `a`"),
        (IMPL, ("def run", "async def run"), "`async`"),
        (SHAPES, ("import os\n", ""), ""),
        ("src/p/__init__.py", ("import os\n", ""), ""),
        ("src/p/__init__.py", ("from p.shapes import *\n", ""), "`Box` is gone"),
        (SHAPES, ("from p._impl import hidden\n", ""), "`hidden` is gone"),
        (SHAPES, (", dumps", ""), "`dumps` is gone"),
        ("src/p/compat.py", "", "`Sequence` is gone"),
        (SHAPES, None, "`Pen` is gone"),
        (SHAPES, ("Base(object)", "Base"), ""),
        (SHAPES, ("int = 1", "int = field(default=1)"), ""),
        (SHAPES, ("int = 1", "int"), "`Box"),
        (SHAPES, ("    depth", "    height: int\n    depth"), "now requires `height`"),
        (SHAPES, ("int = 1\n", "int = 1\n    height: int = 0\n"), ""),
        (SHAPES, [(WRITE, ""), ("    pass\n", WRITE)], ""),
        (SHAPES, ("def write", "def _write"), "`Pen.write` is gone"),
        (SHAPES, ("self.ink", "self._ink"), "`Pen.ink` is gone"),
        (SHAPES, ("    @property\n", ""), "no longer a property"),
        (SHAPES, ('"blue"', "'blue'"), ""),
        (SHAPES, [("class Pen", "class Quill"), (WRITE, f"{WRITE}\nPen = Quill\n")], ""),
        (FEE, ("= 4", "= 5"), "another default for `base`"),
        (FEE, [("w:", "weight:"), ("w +", "weight +")], ""),
        (FEE, ("number", "string"), "another type for `w`"),
        (FEE, ("= 4", "= 4, round?: boolean"), ""),
        ("web/index.ts", (" as price", ""), "`price` is gone"),
        (TYPES, ("note?", "note"), "now requires `note`"),
        (TYPES, ("id: string; ", ""), "`Order.id` is gone"),
        (TYPES, (", Large", ""), "`Size.Large` is gone"),
        (TYPES, ("item: string", "item: string, n: number"), "now requires `n`"),
        (TYPES, ("x(", "y("), ""),
        (TYPES, ("export default", "export"), "`default` is gone"),
    ],
)
def test_a_breach_is_named(stage, path, edit, said):
    found = [it.what for it in api_breaches(changed(stage, PACKAGE, {path: edit}), ["p", "web"])]
    assert any(said in what for what in found) if said else not found, found


def test_what_the_goal_declares_is_only_recorded(stage):
    config = '[expect]\nsymbols = ["p.shapes.Pen.write"]'
    change = changed(stage, PACKAGE, {SHAPES: (WRITE, "")}, config)
    assert {it.expected for it in api_breaches(change, ["p"])} == {True}


def test_another_package_is_free_to_change(stage):
    assert not list(api_breaches(changed(stage, PACKAGE, {SHAPES: None}), ["web"]))
