"""Edits certificates, and verifies the result."""

import json
from pathlib import Path


def certificate(result):
    return json.loads(Path(result.json["certificate"]).read_text())


def verify(project, document, *args):
    path = project.base / "edited.json"
    path.write_text(json.dumps(document))
    return project.haltwright("verify", path, "--json", *args)


def extend(project, document, files):
    """Make the certificate one about a further commit, with these files, on its branch."""
    claims = document["predicate"]
    project.git("switch", "--quiet", "--detach", claims["head"])
    commit = project.commit(files)
    project.git("switch", "--quiet", "main")
    claims.update(checkpoints=[*claims["checkpoints"], claims["head"]], head=commit)
    tree = project.git("rev-parse", f"{commit}^{{tree}}")
    document["subject"][0]["digest"] = {"gitCommit": commit, "gitTree": tree}
    return document
