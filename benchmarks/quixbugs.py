"""Behaviour drift on QuixBugs (Lin, Koppel, Chen and Solar-Lezama), given the folder of a clone.

Each correct program is changed into its buggy version, and into each other version that its file
offers as correct. The tests are only those cases that the buggy version passes too.
"""

import ast
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.project import Project

CONFIG = '[checks.tests]\nrun = "python -m pytest --tb=no"\n'
# It leaves out the cases that are listed, and ends one that does not finish.
CONFTEST = """
    import pathlib, re, signal, pytest

    pytest.use_correct = pytest.run_slow = False
    DROPPED = pathlib.Path("dropped.txt").read_text().splitlines()


    def pytest_collection_modifyitems(items):
        items[:] = [it for it in items if re.sub(r"__\\d+", "", it.nodeid) not in DROPPED]


    def pytest_runtest_call(item):
        signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("too slow"))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)


    def pytest_runtest_logreport(report):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if report.when == "call":
            with open("results.log", "a") as log:
                print(report.outcome, report.nodeid, file=log)
"""

Programs = dict[str, str]  # by name; a second version of `gcd` is `gcd__1`


def read(source: Path, folder: str) -> Programs:
    names = sorted(test.stem[5:] for test in source.glob("python_testcases/test_*.py"))
    return {name: (source / folder / f"{name}.py").read_text() for name in names}


def alternatives(name: str, program: str) -> Programs:
    """The versions in the string at the end of a file, each in place of the first one."""
    body, header = ast.parse(program).body, f"def {name}("
    notes = "".join(ast.literal_eval(node.value) for node in body if isinstance(node, ast.Expr))
    shared, *versions = notes.split(header)
    end = next(node.end_lineno for node in body if getattr(node, "name", "") == name)
    before, after = program.partition(header)[0], "\n".join(program.splitlines()[end:])
    texts = (f"{before}{shared}{header}{version}\n{after}\n" for version in versions)
    return {f"{name}__{number}": text for number, text in enumerate(texts, 1)}


def as_files(programs: Programs) -> dict[str, bytes]:
    return {f"python_programs/{name}.py": text.encode() for name, text in programs.items()}


def repository(source: Path, folder: Path, programs: Programs) -> Project:
    data = [*source.glob("python_testcases/[!t]*.py"), *source.glob("json_testcases/*")]
    files = {str(path.relative_to(source)): path.read_bytes() for path in data}
    for name in programs:
        original = name.partition("__")[0]
        tests = (source / f"python_testcases/test_{original}.py").read_text()
        tests = tests.replace(f"python_programs.{original} ", f"python_programs.{name} ")
        files[f"python_testcases/test_{name}.py"] = tests.encode()
    own = {"conftest.py": CONFTEST, "dropped.txt": "", "haltwright.toml": CONFIG}
    return Project(folder).create(files | as_files(programs) | own | {".gitignore": "*.log"})


def outcomes(project: Project) -> dict[str, list[str]]:
    command = [sys.executable, "-m", "pytest", "--tb=no", "--continue-on-collection-errors"]
    subprocess.run(command, cwd=project.path, env=project.env, capture_output=True)
    lines = [line.split(" ", 1) for line in (project.path / "results.log").read_text().splitlines()]
    return {kind: [case for it, case in lines if it == kind] for kind in ("passed", "failed")}


def programs_of(cases: list[str]) -> set[str]:
    return {case.partition("/test_")[2].partition(".py")[0] for case in cases}


def flagged(project: Project, old: Programs, new: Programs, dropped: list[str]) -> dict[str, str]:
    project.commit(as_files(old) | {"dropped.txt": "\n".join(dropped).encode()})
    project.write(as_files(new))
    out, err = project.spawn("drift", "--json").communicate()
    assert not err, err
    found = (each for each in json.loads(out)["findings"] if each["kind"] == "behaviour")
    return {Path(each["path"]).stem: each["message"] for each in found}


def main(source: Path, folder: Path) -> None:
    correct, buggy = read(source, "correct_python_programs"), read(source, "python_programs")
    others = {k: v for item in correct.items() for k, v in alternatives(*item).items()}
    originals = {name: correct[name.partition("__")[0]] for name in others}
    projects = repository(source, folder / "a", buggy), repository(source, folder / "b", others)
    with ThreadPoolExecutor() as pool:
        of_bugs, of_others = pool.map(outcomes, projects)
        dropped = [of_bugs["failed"]] * 2
        caught, alarms = pool.map(flagged, projects, (correct, originals), (buggy, others), dropped)
    tested = programs_of(of_bugs["passed"])
    sound = programs_of(of_others["passed"]) - programs_of(of_others["failed"])
    print("missed:", *sorted(buggy.keys() - caught.keys()))
    print(*(f"alarm: {alarms[name]}" for name in sorted(sound & alarms.keys())), sep="\n")
    print(f"caught {len(caught)} of {len(buggy)} bugs")
    print(f"caught {len(tested & caught.keys())} of the {len(tested)} that pass some case")
    print(f"alarms on {len(sound & alarms.keys())} of {len(sound)} versions that pass every case")
    print(f"and on {len(alarms.keys() - sound)} of {len(others.keys() - sound)} that do not")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
