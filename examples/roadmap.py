"""Works a roadmap to its end with real tools and a scripted agent, which stands in for the model.

python -m examples.roadmap python|web gated|autonomous|tracks
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).with_name("roadmaps")


def project_files(name: str) -> dict[str, str]:
    return tomllib.loads((HERE / f"{name}.toml").read_text())["project"]


def scripted_agent(name: str) -> str:
    return shlex.join([sys.executable, "-S", str(HERE / "agent.py"), str(HERE / f"{name}.toml")])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["python", "web"])
    parser.add_argument("mode", choices=["gated", "autonomous", "tracks"])
    args = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="haltwright-roadmap-"))
    for path, text in project_files(args.name).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git = ["git", "-c", "user.name=Example", "-c", "user.email=example@localhost"]
    install = [["npm", "install", "--no-audit", "--no-fund"]] * (args.name == "web")
    for command in (
        *install,
        [*git, "init", "-q"],
        [*git, "add", "."],
        [*git, "commit", "-qmStart"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    print(
        f"The agent is scripted, and the checks are real. The repository is in {folder}", flush=True
    )
    run = ["run", "ROADMAP.md", "--mode", args.mode, "--agent", scripted_agent(args.name)]
    return subprocess.call([sys.executable, "-m", "haltwright", *run], cwd=folder)


if __name__ == "__main__":
    sys.exit(main())
