"""The command line's entry point, which turns every error into a message and an exit code."""

import atexit
import gc
import importlib
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from haltwright.cli import commands
from haltwright.cli.output import Exit, emit_json
from haltwright.model.errors import HaltwrightError, NeedsPerson
from haltwright.model.text import printable


class _LazyGroup(click.Group):
    """Imports a command only when it is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(commands.__path__[0])
        return sorted(name.removesuffix(".py") for name in files if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        found: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return found


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="haltwright")
def haltwright() -> None:
    """Run a large refactoring unattended, and get a branch with a certificate."""


def main() -> NoReturn:
    gc.set_threshold(200_000)  # imports and ledgers make many objects, and few are garbage
    atexit.register(gc.freeze)  # otherwise Python takes every module apart before it exits
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(haltwright.main(prog_name="haltwright", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        _exit(Exit.FAILED, error.format_message(), shown=True)
    except HaltwrightError as error:
        _exit(Exit.NEEDS_A_PERSON if isinstance(error, NeedsPerson) else Exit.FAILED, str(error))
    except (click.Abort, KeyboardInterrupt):
        _exit(Exit.INTERRUPTED, "interrupted; the same command goes on from here")
    except OSError as error:
        _exit(Exit.FAILED, f"{error}. Nothing recorded is lost; repair that and run again.")
    except Exception as error:
        if isinstance(error, UnicodeEncodeError) and error.encoding != "utf-8":
            advice = "Set LC_ALL=C.UTF-8, and run again."
            _exit(Exit.FAILED, f"this locale cannot hold {error.object!r:.80}. {advice}")
        _exit(Exit.BUG, f"a bug in Haltwright: {error!r}. Details: {_save_traceback()}")


def _exit(code: Exit, reason: str, *, shown: bool = False) -> NoReturn:
    with suppress(OSError):  # the terminal may be gone
        if not shown:
            click.echo(f"haltwright: {printable(reason)}", err=True)
        if "--json" in sys.argv:
            outcomes = {Exit.INTERRUPTED: "stopped", Exit.NEEDS_A_PERSON: "blocked"}
            emit_json({"outcome": outcomes.get(code, "failed"), "reason": reason})
    sys.exit(code)


def _save_traceback() -> str:
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile("w", prefix="haltwright-", suffix=".log", delete=False) as log:
        traceback.print_exc(file=log)
    return log.name
