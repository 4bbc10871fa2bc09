"""Lets a small open model loose on a project, to see that nothing bad is kept and nothing crashes.

    python -m benchmarks.small_model URL MODEL

URL is an OpenAI-compatible server that you have started, such as llama.cpp's or Ollama's.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.agents.real_tools import events
from tests.support.project import Project
from tests.support.samples import CALC, UNTIL_GREEN

LIMITS = ["limits.attempts=2", "limits.stall=1", "limits.brief_tokens=2000"]


def main(url, model):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder)).create(CALC | {"haltwright.toml": UNTIL_GREEN})
        settings = [f"agents.builder.url={url}", *LIMITS]
        result = project.run("--agent", f"api:{model}", *(f"--set={each}" for each in settings))
        calls = events(project, "call-finished")
        log = project.git("log", "-p", "--first-parent", "refs/haltwright/campaign/ledger")
        said = [json.loads(line[1:]) for line in log.splitlines() if line.startswith('+{"type": ')]
        for event in reversed(said):
            if event["type"] in ("said", "failed", "tool"):
                print(json.dumps(event)[:300])
        verified = project.haltwright("verify", "--yes", result.json.get("certificate", ""))
        figures = {
            "outcome": result.json["outcome"],
            "exit code": result.code,
            "calls": dict(Counter(call["role"] for call in calls)),
            "calls with a usable reply": sum(call.get("replied", True) for call in calls),
            "tool calls": sum(event["type"] == "tool" for event in said),
            "tokens": result.json.get("tokens"),
            "commits kept": len(project.subjects("refactor/campaign")),
            "certificate holds": verified.code == 0,
            "checkout untouched": project.git("status", "--porcelain") == "",
            "worktrees left": len(project.worktrees()),
        }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
