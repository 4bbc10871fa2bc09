"""`make demo`: modernises python-dateutil 2.6.0 with no agent, then verifies the certificate."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from examples.packages import checkout, shared_venv

UNTIL = ["--until", "tests == 0", "--until", "lint <= 60"]


def main() -> int:
    print("Fetching python-dateutil 2.6.0, whose tests fail on any current Python.", flush=True)
    folder = Path(tempfile.mkdtemp(prefix="haltwright-demo-"), "dateutil")
    checkout("python-dateutil==2.6.0", folder)
    env = os.environ | {"VIRTUAL_ENV": str(shared_venv())}
    for args in (
        ["run", "--recipe", "modernize", *UNTIL],
        ["verify", ".git/haltwright/campaigns/modernize/certificate.json"],
    ):
        print(f"\n$ haltwright {shlex.join(args)}", flush=True)
        if code := subprocess.call(
            [sys.executable, "-m", "haltwright", *args], cwd=folder, env=env
        ):
            return code
    print(f"\nThe repository is in {folder}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
