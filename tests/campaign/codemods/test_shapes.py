"""Which edits a reviewer sees as one, and which sites go to a solver together."""

from haltwright.campaign.codemods.shapes import edit_shapes, site_shapes
from haltwright.system.repository import Repository

# Files whose names share a first letter have the same shape.
EDITS = {
    "a1.py": ("y = old(x)\n", "y = new(x)\n"),
    "a2.py": ("def f():\n    return old(a.b + 1)\n", "def f():\n    return new(a.b + 1)\n"),
    "a3.py": ("old(1)\nold(2)\n", "new(1)\nnew(2)\n"),
    "b.py": ("y = old(x)\n", "y = new(x) or True\n"),
    "c.py": ("y = old(x, 1)\n", "y = new(x, 2)\n"),
    "d.py": ("y = 'old(x)'\n", "y = 'new(x)'\n"),
    "e.py": ("y = cache.old(x)\n", "y = cache.new(x)\n"),
    "f.py": ("y = old(x)\n", "y = new(x)  # noqa\n"),
    "g.py": ("y = old(x)\r\n", "y = new(x)\n"),
    "h.py": ("if y:\n    z = 1\n    old(x)\n", "if y:\n    z = 1\nnew(x)\n"),
    "i.txt": ("old\n", "old"),
}


def trees(project, edits):
    project.create({path: old.encode() for path, (old, _) in edits.items()})
    project.commit({path: new.encode() for path, (_, new) in edits.items()})
    repository = Repository.discover(project.path)
    return [repository.tree(repository.require(name)) for name in ("HEAD^", "HEAD")]


def test_an_edit_that_does_anything_more_has_a_shape_of_its_own(project):
    shapes = edit_shapes(*trees(project, EDITS), list(EDITS), room=10_000)
    groups = ["".join(sorted(path[0] for path in shape.paths)) for shape in shapes]
    assert groups == ["aaa", *"bcdefghi"]
    assert shapes[0].sample == "-y = old(x)\n+y = new(x)"
    assert shapes[6].sample == "-y = old(x)\\r\n+y = new(x)"


def test_words_of_a_files_own_are_passed_over_only_when_the_samples_do_not_fit(project):
    edits = {f"m{n}.py": ("log()\n", f"log('m{n}')\n") for n in range(30)}
    edits["odd.py"] = ("log()\n", "log(*secrets)\n")
    before, after = trees(project, edits)
    assert len(edit_shapes(before, after, list(edits), room=10_000)) == 31
    assert [len(shape.paths) for shape in edit_shapes(before, after, list(edits), 500)] == [30, 1]


def test_sites_that_differ_only_in_their_own_names_are_alike(project):
    sites = {"a.py": "old(k=a)", "b.py": "  old(k=b)", "c.py": "old(*c)"}
    tree, _ = trees(project, {path: (f"\n{site}\n", "") for path, site in sites.items()})
    shapes = site_shapes(tree, {path: [2] for path in sites})
    assert shapes == {"a.py": "old(k=_)", "b.py": "old(k=_)", "c.py": "old(*_)"}
