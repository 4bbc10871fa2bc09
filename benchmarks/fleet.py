"""Throughput and memory of a local fleet: `python -m benchmarks.fleet [REPOSITORIES]`. Linux only.

The agent is a shell script and the check is `grep`, so the figures are Haltwright's own overhead.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.project import Project

JOBS = 4
CAMPAIGN = """
until = ["todos == 0"]
[checks.todos]
run = "grep -rHn TODO src"
format = "lines"
fix = "sed -i s/TODO.easy/done/ src/*"
[agents.builder]
run = "sed -i s/TODO.hard/done/ src/*; echo '{\\"verdict\\": \\"approve\\"}'"
"""
LANGUAGES = (
    ("py", "# {}\nVALUE = {}\n"),
    ("js", "// {}\nexport const value = {};\n"),
    ("go", "// {}\npackage main\n\nconst value = {}\n"),
    ("txt", "{} {}\n"),
)
# Of every 25 repositories: what is in them, and how they should end.
KINDS = (
    *[("TODO easy", "converged")] * 14,
    *[("TODO hard", "converged")] * 4,
    *[("finished", "converged")] * 3,
    *[(fault, "failed") for fault in ("missing", "empty", "corrupt", "no sources")],
)


def create(path, number, kind):
    if kind == "missing":
        return
    subprocess.run(["git", "init", "-q", "--bare", "--template=", path], check=True)
    if kind == "empty":
        return
    suffix, form = LANGUAGES[number % len(LANGUAGES)]
    branch = ("main", "master", "trunk")[number % 3]
    folder = "docs" if kind == "no sources" else "src"
    stream = ""
    for index in range(1 + number % 7):
        text = form.format(kind if index == 0 else "A value.", number)
        stream += f"commit refs/heads/{branch}\ncommitter B <b@localhost> 0 +0000\ndata 4\nMore\n"
        stream += f"M 644 inline {folder}/m{index}.{suffix}\ndata {len(text)}\n{text}\n"
    subprocess.run(["git", "-C", path, "fast-import", "--quiet"], input=stream.encode(), check=True)
    if kind == "corrupt":
        next(path.glob("objects/??/*")).unlink()


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(count, base):
    kinds = {f"r{number}.git": KINDS[number * 7 % len(KINDS)] for number in range(count)}
    office = Project(base)
    fleet = f'config = "campaign.toml"\njobs = {JOBS}\nrepositories = {json.dumps(list(kinds))}\n'
    office.write({"campaign.toml": CAMPAIGN, "fleet.toml": fleet})
    for number, (name, (kind, _)) in enumerate(kinds.items()):
        create(office.path / name, number, kind)

    began, used = time.monotonic(), cpu_seconds()
    running = office.spawn("fleet", "run", "--json")
    for line in running.stderr:
        done = int(found[1]) if (found := re.search(rf" (\d+)/{count} ", line)) else 1
        if done % 25 == 0 or done == count:
            peak = peak_megabytes(running.pid)
            print(f"after {done}: {time.monotonic() - began:.0f} s, peak {peak:.0f} MB", flush=True)
        if done == count:
            break
    runs = json.loads(running.communicate()[0])["repositories"]
    seconds, used = time.monotonic() - began, cpu_seconds() - used
    print(f"{count / seconds * 60:.0f} a minute, and {used / count:.2f} s of CPU each")
    print(dict(Counter(run["outcome"] for run in runs)))
    wrong = [run for run in runs if run["outcome"] != kinds[run["repository"]][1]]
    for run in wrong:
        print("unexpected:", run["repository"], run["outcome"], run["reason"])
    return bool(wrong)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 250, Path(folder)))
