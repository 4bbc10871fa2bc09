"""Imports the `phuc_loop_config` and `halting_criteria` YAML that a CLAUDE.md may hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent
from typing import Any

from haltwright.api.config_tables import with_settings
from haltwright.source.data_formats import Table, parse_yaml
from haltwright.system.text import read_document

FILE = "CLAUDE.md"
_BLOCK = re.compile(
    r"^(?P<indent> *)(?:phuc_loop_config|halting_criteria):.*\n(?:(?:(?P=indent)[ \t].*|#.*)?\n)*",
    re.MULTILINE,
)
_PLAIN_KEYS = {
    "max_iterations": "limits.iterations",
    "divergence_threshold": "limits.stall",
    "loop_learnings_file": "learnings",
}
_NEEDLESS = {
    "loop_scratch_dir": "records are kept under the git directory",
    "verification_rung_target": "every ending is replayed and certified",
    "halting_certificate_type": "the certificate's type follows from what was measured",
}
_COMMANDS = ("command", "evaluation_command")
_OUTPUT_FILTER = re.compile(r"\|\s*+(?:tail|head|e?grep|awk|wc|tee)\b")


@dataclass
class Imported:
    table: Table = field(default_factory=dict)
    mapped: dict[str, str] = field(default_factory=dict)  # their key, and ours
    unmapped: dict[str, str] = field(default_factory=dict)  # their key, and why not

    def _map(self, theirs: str, ours: str, value: Any) -> None:
        self.table = with_settings(self.table, {ours: value})
        self.mapped[theirs] = ours

    def read(self, name: str, value: Any) -> None:
        key = name.rpartition(".")[2]
        if isinstance(value, dict) and "metric" in value:
            self._read_criterion(name, value)
        elif isinstance(value, dict | list):
            for inner, item in value.items() if isinstance(value, dict) else enumerate(value):
                self.read(f"{name}.{inner}", item)
        elif key in _PLAIN_KEYS:
            self._map(name, _PLAIN_KEYS[key], value)
        else:
            self.unmapped[name] = _NEEDLESS.get(key, "Haltwright has nothing like it")

    def _read_criterion(self, name: str, keys: dict[str, Any]) -> None:
        metric = re.sub(r"[^\w-]", "_", str(keys["metric"]))
        is_tests = "fail" in metric and "test" in metric
        aim = next((key for key in ("target", "constraint") if key in keys), "")
        command = next((key for key in _COMMANDS if key in keys), "")
        if "pass" in metric and "test" in metric:
            self.unmapped[name] = "no passing test may ever be lost, which is stricter"
            return
        if not aim or not (command or is_tests):
            self.unmapped[name] = "it needs both a target and a command"
            return
        check = "tests" if is_tests else metric
        target = str(keys[aim]).strip()
        comparison = f"{check} {target if target.startswith(('<', '>', '=')) else f'== {target}'}"
        until = dict.fromkeys([*self.table.get("until", []), comparison])
        self._map(f"{name}.{aim}", "until", list(until))
        self.mapped[f"{name}.metric"] = f"checks.{check}"
        if command and is_tests:
            # We read the runner's own results, so what trimmed its output is not needed.
            runner = _OUTPUT_FILTER.split(str(keys[command]))[0].rstrip().removesuffix("2>&1")
            self._map(f"{name}.{command}", "checks.tests", {"run": runner.rstrip()})
        elif command:
            table = {"run": keys[command], "format": "number"}
            self._map(f"{name}.{command}", f"checks.{check}", table)
        for key, value in keys.items():
            if key not in ("metric", aim, command):
                self.read(f"{name}.{key}", value)


def import_loop_config(folder: Path) -> Imported:
    result = Imported()
    if (folder / FILE).is_file():
        for name, value in _blocks(read_document(folder / FILE)):
            result.read(name, value)
    return result


def _blocks(text: str) -> Iterator[tuple[str, Any]]:
    text = "\n".join([*text.splitlines(), ""])
    for block in _BLOCK.finditer(text):
        above = "\n" * text.count("\n", 0, block.start())  # so that an error has the file's line
        keys = parse_yaml(above + dedent(block[0]), f"the loop config in {FILE}")
        if isinstance(keys, dict):
            yield from keys.items()
