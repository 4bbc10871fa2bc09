"""A project with an instant check, and a scripted team that builds one file for each item."""

from textwrap import dedent

BRANCH = "refactor/roadmap"
TITLES = ["Greet people", "Count words", "Draw boxes", "Sort names"]
CONFIG = """
plan = "ROADMAP.md"
protocol = "phases"
replays = 0
phases.refuters = 2

[checks.faults]
run = "sh faults.sh"
format = "lines"
"""
_TEAM = """
if role == "explorer":
    reply(files=[f"src/{task}.txt"], acceptance=[f"part {task} exists"], non_goals=["polish"])
elif role == "implementer":
    write(f"src/{task}.txt", f"part {task}\\n")
    reply(summary=f"Built part {task}")
elif role == "partitioner":
    items = [{"id": n, "files": [f"src/{n}.txt"], "depends": [1] * (n == 3)} for n in (1, 2, 3)]
    reply(items=items, conventions="Lengths are in metres.")
"""


def roadmap(titles):
    return "# Roadmap\n\n" + "".join(f"- [ ] {title}\n" for title in titles)


def create(project, items=1, files=None):
    usual = {
        "ROADMAP.md": roadmap(TITLES[:items]),
        "haltwright.toml": CONFIG,
        "faults.sh": "grep -rHn FAULT src\n",
        "src/old.txt": "old\n",
    }
    project.create(usual | (files or {}))


def start(project, script="", *, mode="autonomous", items=1, files=None, settings=()):
    """Runs the campaign. `script` comes after the team's usual answers, and may overrule them."""
    create(project, items, files)
    flags = [word for setting in settings for word in ("--set", setting)]
    return project.run("--mode", mode, "--agent", team(project, script), *flags)


def team(project, script=""):
    return project.agent(_TEAM + dedent(script))


def answer(project, *args):
    assert project.haltwright("answer", *args).code == 0
    return project.run()


def statuses(result):
    return [task["status"] for task in result.json["tasks"]]


def roles(project):
    return [call["role"] for call in project.calls()]


def files_on(project, branch=BRANCH):
    return set(project.git("ls-tree", "-r", "--name-only", branch).splitlines())
