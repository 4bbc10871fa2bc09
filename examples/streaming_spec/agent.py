"""A scripted stand-in for a model. It acts on its brief and the files, so it can be restarted."""

import json
import os
import sys
from pathlib import Path

BRIEF = sys.stdin.read()
SPEC, GENERATION, PANEL = Path("docs/spec.md"), Path("src/generation.ts"), Path("src/panel.ts")
DRAFT = (
    "R1. Closing a panel does not end its generation.\nR2. No chunk is lost while it is closed.\n"
)
ADDITION = "R3. A reopened panel shows each chunk exactly once.\n"


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def verdict(*problems):
    findings = [{"path": str(path), "text": text} for found, path, text in problems if found]
    return {"verdict": "revise" if findings else "approve", "findings": findings}


def author():
    SPEC.parent.mkdir(exist_ok=True)
    SPEC.write_text(DRAFT + ADDITION if SPEC.exists() else DRAFT)
    return {"summary": "Specify how a generation outlives its panel"}


def implementer():
    code = GENERATION.read_text()
    if "cancelled = false" in code:
        edit(GENERATION, "private cancelled = false", "private readonly chunks: string[] = []")
        edit(GENERATION, "this.cancelled = true", "this.listener = undefined")
        return {"summary": "Detach a panel without cancelling"}  # which does not compile yet
    if "cancelled" in code:
        edit(GENERATION, "if (this.cancelled) return", "this.chunks.push(chunk)")
        return {"summary": "Keep the chunks instead of cancelling"}
    if "never replayed" in BRIEF:
        replay = "= listener;\n    this.chunks.forEach((chunk) => listener(chunk));"
        edit(GENERATION, "= listener;", replay)
        return {"summary": "Replay the kept chunks to a new listener"}
    if "twice" in BRIEF:
        edit(PANEL, "open(): void {", 'open(): void {\n    this.text = "";')
        return {"summary": "Clear a panel before the replay"}
    return {"summary": "The code meets the spec"}


def auditor():
    if "is a draft" in BRIEF:
        return verdict(("R3" not in SPEC.read_text(), SPEC, "Nothing covers reopening."))
    return verdict(
        ("forEach" not in GENERATION.read_text(), GENERATION, "R2: chunks are never replayed.")
    )


def red_team():
    """It overlooks the defect at first, as a model might."""
    looked = Path.cwd().parent / "the red team has looked once"  # beside the worktree
    again, _ = looked.exists(), looked.touch()
    return verdict(
        (again and 'this.text = ""' not in PANEL.read_text(), PANEL, "R3: text shows twice.")
    )


ROLES = {"author": author, "implementer": implementer, "auditor": auditor, "red_team": red_team}
print(json.dumps(ROLES[os.environ["HALTWRIGHT_ROLE"]]()))
