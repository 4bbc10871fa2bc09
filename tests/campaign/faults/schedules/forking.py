"""Runs the command's real `main` in a fork, since importing it costs more than most commands."""

import gc
import importlib
import os
import pkgutil
import signal
import sys
import tempfile
import traceback
from itertools import count

import haltwright
from haltwright.cli.main import main
from haltwright.judge.checks import outages
from haltwright.model.record import Record
from haltwright.system import clock
from tests.support.project import Result

KILLED = -signal.SIGKILL
_SECONDS = 300
_NOT_NEEDED = ("haltwright.inside", "haltwright.fleet", "haltwright.agents.builtin")


def warm_up():
    """Does once what every command would otherwise do for itself."""
    _import_modules(haltwright)
    _build_validators(Record)
    gc.freeze()


def _import_modules(package):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if module.name not in _NOT_NEEDED and not module.name.endswith("__main__"):
            imported = importlib.import_module(module.name)
            if module.ispkg:
                _import_modules(imported)


def _build_validators(model):
    model.model_rebuild()
    for subclass in model.__subclasses__():
        _build_validators(subclass)


def run_forked(project, args, pid_file, kill_at=None):
    """With `kill_at`, the command gets SIGKILL as it is about to start its Nth child process."""
    out, err = project.base / "stdout", project.base / "stderr"
    sys.stdout.flush()
    pid = os.fork()
    if pid == 0:
        try:
            pid_file.write_text(f"{os.getpid()}\n")
            _enter(project, out, err)
            if kill_at:
                _kill_at_child(kill_at)
            sys.argv = ["haltwright", *args]
            main()
        except SystemExit as end:
            sys.stdout.flush()
            os._exit(end.code or 0)
        finally:
            traceback.print_exc()
            os._exit(70)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    pid_file.write_text("")  # before the id is free for another process
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return Result(code, out.read_text(), err.read_text())


def _enter(project, out, err):
    os.setsid()
    os.chdir(project.path)
    os.environ.clear()
    os.environ.update(project.env)
    tempfile.tempdir = None
    for number, path, mode in ((0, os.devnull, "r"), (1, out, "w"), (2, err, "w")):
        with open(path, mode) as file:
            os.dup2(file.fileno(), number)
    signal.alarm(_SECONDS)
    clock._clock = clock._Clock()  # its thread does not survive a fork
    # An outage here lasts for a number of test runs, so waiting would change nothing.
    outages._PAUSES_SECONDS = (0,) * len(outages._PAUSES_SECONDS)


def _kill_at_child(number):
    started = count(1)

    def hook(event, _):
        if event == "subprocess.Popen" and next(started) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
