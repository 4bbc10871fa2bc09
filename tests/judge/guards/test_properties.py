"""Edits that mean nothing, laid over any case, never change what the guards say."""

import ast
import re
import subprocess
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ruff import find_ruff_bin

from tests.judge.guards.snippets import changed
from tests.support.seeded.cases import all_cases
from tests.support.seeded.projects import PYTHON
from tests.support.seeded.static import change_of, guarded

# These edits do add lines and files, so cases that limit those are left out.
CASES = [case for case in all_cases() if case.project is PYTHON and not case.config]
EXAMPLES = settings(
    max_examples=30,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def holds(stage, case, edit):
    """`edit` takes a module's path and text, and gives the files that take its place."""
    head = dict(case.head)
    for path in filter(re.compile(r"(shop|tests)/.*\.py$").match, case.head):
        with suppress(SyntaxError):
            ast.parse(head[path])
            head |= {name: text.encode() for name, text in edit(path, head[path].decode()).items()}
    plain, edited = (guarded(change_of(stage, case.base, it)) for it in (case.head, head))
    assert edited.verdict == plain.verdict, (case.name, edited.findings)


@EXAMPLES
@given(st.sampled_from(CASES), st.integers(20, 120), st.sampled_from(["single", "double"]))
def test_formatting(stage, case, width, quotes):
    def formatted(path, text):
        style = f"format.quote-style = '{quotes}'"
        command = [
            find_ruff_bin(),
            "format",
            "--isolated",
            f"--line-length={width}",
            "--config",
            style,
            "-",
        ]
        return {path: subprocess.check_output(command, input=text, text=True)}

    holds(stage, case, formatted)


@EXAMPLES
@given(st.sampled_from(CASES), st.randoms(use_true_random=False))
def test_reordering_imports(stage, case, random):
    def shuffled(path, text):
        lines = text.split("\n")
        places = [n for n, line in enumerate(lines) if re.match(r"(import|from) [^(]*$", line)]
        moved = dict(zip(places, random.sample(places, len(places)), strict=True))
        return {path: "\n".join(lines[moved.get(n, n)] for n in range(len(lines)))}

    holds(stage, case, shuffled)


@EXAMPLES
@given(st.sampled_from(CASES), st.sampled_from(["value", "is_admin", "test", "check_all", "été"]))
def test_renaming_a_local(stage, case, name):
    def renamed(path, text):
        return {path: re.sub(r"(?<![.\w\"/])(net|amount|data)\b", name, text)}

    holds(stage, case, renamed)


@EXAMPLES
@given(st.sampled_from(CASES), st.integers(0, 20))
def test_moving_a_definition(stage, case, index):
    def moved(path, text):
        kinds = ast.FunctionDef | ast.ClassDef
        found = [it for it in ast.parse(text).body if isinstance(it, kinds)]
        if not found or not path.startswith("shop/"):
            return {}
        node, lines = found[index % len(found)], text.split("\n")
        start = min(it.lineno for it in (node, *node.decorator_list)) - 1
        end = node.end_lineno
        while end < len(lines) and lines[end].startswith(" "):  # its last comments
            end += 1
        home = path.removesuffix(".py") + "_parts"
        link = f"from {home.replace('/', '.')} import {node.name}"
        return {
            path: "\n".join([*lines[:start], link, *lines[end:]]),
            f"{home}.py": "\n".join([*lines[start:end], ""]),
        }

    holds(stage, case, moved)


def test_a_pure_move_is_known_as_one(stage):
    edits = {
        "shop/costs.py": PYTHON.files["shop/pricing.py"].replace("_digits", "_figures"),
        "shop/pricing.py": None,
        "shop/orders.py": ("shop.pricing", "shop.costs"),
    }
    moves = changed(stage, PYTHON.files, edits).moves
    assert moves.is_pure
    assert moves.files == {"shop/pricing.py": "shop/costs.py"}
    assert moves.modules == {"shop.pricing": "shop.costs"}
    assert moves.names == {"_digits": "_figures"}
    assert moves.places["shop/pricing.py", "label"] == ("shop/costs.py", "label")
    edits["shop/costs.py"] = edits["shop/costs.py"].replace("4 + weight", "4 - weight")
    assert not changed(stage, PYTHON.files, edits).moves.is_pure
