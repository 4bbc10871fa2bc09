"""Runs a plan of nine tasks on a small Python or Rust project, with a scripted agent.

python -m examples.task_lists python|rust
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent


def agent(language: str) -> str:
    words = [sys.executable, HERE / "scripted_agent.py", HERE / f"{language}.script.toml"]
    return shlex.join(map(str, words))


def main(language: str = "python") -> int:
    if language not in ("python", "rust"):
        sys.exit(__doc__)
    folder = Path(tempfile.mkdtemp(prefix="haltwright-example-"), "till")
    shutil.copytree(HERE / language, folder)
    git = ["git", "-c", "user.name=Example", "-c", "user.email=example@localhost"]
    for args in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run([*git, *args], cwd=folder, check=True)
    print(f"The agent is scripted; all else is real. The repository is {folder}", flush=True)
    command = [sys.executable, "-m", "haltwright", "run", "PLAN.md", "--agent", agent(language)]
    return subprocess.call(command, cwd=folder)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
