"""Real tools for the slow tests, installed at pinned versions under `.tools` on first use."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

from haltwright.system.files import locked

TOOLS = Path(__file__).parents[2] / ".tools"


def _installed(name, pins, install):
    folder = TOOLS / f"{name}-{hashlib.sha256(repr(pins).encode()).hexdigest()[:8]}"
    ready = folder.with_suffix(".ready")
    with locked(folder.with_suffix(".lock")):
        if not ready.exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            ready.touch()
    return folder


def npm(name, packages, *flags):
    """A folder whose `node_modules` has these packages, given as name to version."""

    def install(folder):
        folder.mkdir()
        (folder / "package.json").write_text(
            json.dumps({"private": True, "dependencies": packages})
        )
        command = ["npm", "install", "--no-audit", "--no-fund", *flags]
        subprocess.run(command, cwd=folder, check=True)

    return _installed(name, packages, install)


def conda(name, *packages):
    """The `bin` folder of an environment with these conda-forge packages."""

    def install(folder):
        command = ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *packages]
        subprocess.run(command, check=True)

    return _installed(name, packages, install) / "bin"


def pip(name, *packages, python=sys.executable):
    """The `bin` folder of a virtual environment with these packages."""

    def install(folder):
        subprocess.run([python, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True)

    return _installed(name, packages, install) / "bin"
