import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from examples.packages import commit_all

HERE = Path(__file__).parent
AGENT = shlex.join([sys.executable, str(HERE / "agent.py")])

if __name__ == "__main__":
    folder = Path(tempfile.mkdtemp(prefix="haltwright-example-"), "shop")
    commit_all(shutil.copytree(HERE / "project", folder), "The shop")
    print(f"The repository is in {folder}", flush=True)
    command = [sys.executable, "-m", "haltwright", "run", "--agent", AGENT]
    sys.exit(subprocess.call(command, cwd=folder, env=os.environ | {"VIRTUAL_ENV": sys.prefix}))
