"""Small plans, and a project whose only check is instant."""

PLAN = "docs/work/tasks.md"
BRANCH = "refactor/work"
CONFIG = """
[checks.todos]
run = "grep -rHn TODO src"
format = "lines"
"""
DO = 'if role == "engineer":\n    write(f"src/{task}.txt", f"done {turn}")\n'


def task(name, **fields):
    """A section in the standard form: parallel-safe, with a file of its own."""
    said = {"Files": f"src/{name}.txt", "Depends on": "none", "Parallel-safe": "yes"}
    said |= {key.capitalize(): value for key, value in fields.items()}
    if "Depends" in said:
        said["Depends on"] = said.pop("Depends")
    lines = "".join(f"{key}: {value}\n" for key, value in said.items())
    return f"### Task {name}: Tidy {name}\n{lines}- [ ] {name} complete\n\n"


def create(project, *tasks, config="", files=None):
    base = {"haltwright.toml": config + CONFIG, "src/base.txt": "base\n", PLAN: "".join(tasks)}
    return project.create(base | (files or {}))


def run(project, script, *args, plan=PLAN):
    return project.run(plan, "--agent", project.agent(script), *args)


def statuses(result):
    return {each["id"]: each["status"] for each in result.json["tasks"]}


def roles(project, name):
    return [call["role"] for call in project.calls() if call["task"] == name]


def merges(project):
    listing = project.git("log", "--merges", "--reverse", "--format=%s", f"main..{BRANCH}")
    return listing.splitlines()
