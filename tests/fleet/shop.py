"""A folder with a fleet file, beside bare repositories that stand for a team's services."""

import json

from tests.support.project import Project

BRANCH, LEDGER = "refactor/tidy", "refs/haltwright/tidy/ledger"
CAMPAIGN = """
name = "tidy"
until = ["todos == 0"]

[checks.todos]
run = "grep -Hn TODO notes.txt"
format = "lines"
"""
# The first line of the notes names the service, so that a scripted agent knows where it is.
SOLVER = """
service = Path("notes.txt").read_text().split()[0]
if role == "solver":
    write("notes.txt", Path("notes.txt").read_text().replace("TODO", "done", 1))
    reply(summary=f"Do one in {service}", usd=1)
"""


class Shop(Project):
    def __init__(self, base):
        super().__init__(base, "office")
        self.path.mkdir()

    def service(self, name, todos=1, files=None):
        """A developer's checkout, whose `origin` is a bare repository with a dangling HEAD."""
        notes = "".join([f"{name}\n", *(f"TODO {number}\n" for number in range(todos))])
        checkout = Project(self.base, f"checkouts/{name}")
        checkout.create({"notes.txt": notes} | (files or {}))
        checkout.git("init", "--quiet", "--bare", str(self.bare(name)))
        checkout.git("remote", "add", "origin", str(self.bare(name)))
        checkout.git("push", "--quiet", "origin", "main")
        return checkout

    def bare(self, name):
        return self.base / "remotes" / f"{name}.git"

    def at(self, name, *args):
        return self.git("--git-dir", str(self.bare(name)), *args)

    def refs(self, name):
        return self.at(name, "for-each-ref", "--format=%(refname)").splitlines()

    def landed(self, name):
        return self.at(name, "log", "--format=%s", f"main..{BRANCH}").splitlines()

    def plan(self, script=SOLVER, campaign=CAMPAIGN, tail="", **keys):
        keys = {"config": "campaign.toml", "repositories": ["../remotes/*"]} | keys
        agent = f"\n[agents.builder]\nrun = {json.dumps(self.agent(script))}\n" if script else ""
        text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        self.write({"campaign.toml": campaign + agent, "fleet.toml": text + tail})
        return self

    def fleet(self, command="run", *args):
        return self.haltwright("fleet", command, "fleet.toml", "--json", *args)


def by_name(result, key="outcome"):
    runs = result.json["repositories"]
    return {run["repository"].split("/")[-1].removesuffix(".git"): run[key] for run in runs}
