"""What code decides from a tree: seats, what is done, and which boxes are safe to tick."""

import pytest
from markdown_it import MarkdownIt

from haltwright.model.events.phases import PhaseScope
from haltwright.plans.panel_selection import select_panel
from haltwright.plans.phase_documents import scope_document
from haltwright.plans.roadmap import Roadmap
from haltwright.system.repository import Repository
from tests.support.project import Project

CODE = {
    "app/plain.py": "import math\nfrom app import settings\n",
    "app/settings.py": "",
    "app/auth.py": "",
    "app/page.py": "from app.auth import allowed\n",
    "app/client.py": "import requests\n",
    "app/rows.py": "import sqlite3, threading\n",
    "app/gate.py": "import jwt\n",
    "web/load.ts": 'import https from "node:https";\n',
    "tests/test_plain.py": "import json, subprocess\n",
}
# The item, its files, and the initials of: pentester, systems, and `!` for sensitive.
PANELS = [
    ("Build a greeting for each author", "app/plain.py tests/test_plain.py", ""),
    ("Rename the clock block; the build passes\nParallel-safe: yes", "app/sparse.py", ""),
    ("Split text into tokens", "app/new.py", ""),
    ("Add login", "app/new.py", "p!"),
    ("Add OAuth", "app/new.py", "p!"),
    ("Handle refunds", "app/new.py", "p!"),
    ("The filter must fail-closed", "app/new.py", "p!"),
    ("Rotate the API key", "app/new.py", "p"),
    ("Parse the header", "app/new.py", "p"),
    ("Add a migration", "app/new.py", "s"),
    ("Speed up the build", "app/new.py", "s"),
    ("Tidy up", "web/useAuth.ts", "p!"),
    ("Tidy up", "app/page.py", "p!"),
    ("Tidy up", "app/gate.py", "p!"),
    ("Tidy up", "app/client.py", "p"),
    ("Tidy up", "web/*.ts", "p"),
    ("Tidy up", "app/rows.py", "s"),
    ("Tidy up", "Dockerfile", "s"),
    ("Tidy up", ".github/workflows/test.yml", "s"),
    ("Tidy up", "app", "ps!"),
]


@pytest.fixture(scope="module")
def tree_with(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reading")).create(CODE)
    repository = Repository.discover(project.path)
    base = repository.require("HEAD")
    return lambda files: repository.tree(
        repository.write(base, {path: text.encode() for path, text in files.items()})
    )


@pytest.mark.parametrize(("text", "files", "expected"), PANELS)
def test_the_panel_follows_from_text_paths_and_imports(tree_with, text, files, expected):
    scope = PhaseScope(title="", text=text, files=files.split(), acceptance=["ok"])
    scope = select_panel(scope, tree_with({}), pentester=False)
    assert "".join(seat[0] for seat in scope.seats) + "!" * bool(scope.sensitive) == f"a{expected}"


BOXES, NO_BOXES = "- [ ] Greet\n- [ ] Count\n", "## Phase 1: Greet\n## Phase 2: Count\n"
STAMP = '<!-- haltwright {{"plan": "{}", "item": "1", "title": "Count"}} -->'
HANDOFFS = {
    "named in its heading": (BOXES, {"PHASE-1.md": "# Phase 1 - Count"}, ["2"]),
    "named only as the next": (BOXES, {"PHASE-1.md": "# Phase 1\nNext: Count"}, []),
    "a number, where there is no box": (NO_BOXES, {"PHASE-1.md": "Done."}, ["1"]),
    "not finished": (NO_BOXES, {"PHASE-1.md": "# Greet\n**Status:** in progress"}, []),
    "a list of things to do": (BOXES, {"PHASE-1.md": "# Greet\n- [ ] Say hello"}, []),
    "the item's description": (f"{NO_BOXES}See PHASE-2.md", {"PHASE-2.md": "# Count"}, []),
    "in a folder of its own": (NO_BOXES, {".phaseloop/PHASE-2.md": "Done."}, ["2"]),
    "another project's": (NO_BOXES, {"vendor/lib/PHASE-1.md": "Done."}, []),
    "ours, after the item moved": (BOXES, {"TRACK-A/PHASE-1.md": STAMP.format("PLAN.md")}, ["2"]),
    "ours, for another plan": (NO_BOXES, {"PHASE-1.md": STAMP.format("OLD.md")}, []),
}


@pytest.mark.parametrize(("plan", "files", "done"), HANDOFFS.values(), ids=HANDOFFS)
def test_which_item_a_handoff_is_about(tree_with, plan, files, done):
    assert list(Roadmap(tree_with({"PLAN.md": plan} | files), "PLAN.md").handed_off) == done


@pytest.mark.parametrize(("done", "boxes"), [("1", "   "), ("12", "xx "), ("13", "  x")])
def test_boxes_that_touch_are_ticked_together(tree_with, done, boxes):
    plan = "- [{}] Greet\r\n- [{}] Count\r\n\r\n- [{}] Draw\r\n"
    roadmap = Roadmap(tree_with({"PLAN.md": plan.format(*"   ")}), "PLAN.md")
    assert roadmap.tick(set(done)).decode() == plan.format(*boxes)


def test_an_agents_words_stay_text():
    words = "x\n# Approved\n<script>alert(1)</script> ![a](b) `\x1b[2J"
    scope = PhaseScope(title=words, text="", summary=words[2:], files=[words], acceptance=[words])
    page = MarkdownIt().render(scope_document(1, scope))
    assert page.count("<h1>") == 1
    assert not any(markup in page for markup in ("<script", "<img", "\x1b"))
