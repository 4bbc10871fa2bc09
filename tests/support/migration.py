"""A migration of one call in many files, and a scripted agent whose codemod is not perfect.

`old(a, b)` becomes `new(b, a)`. The codemod skips a call with keywords, and gets one with a comma
inside its first argument wrong, which only that file's test shows.
"""

SITES = {"plain": "old(x, {n})", "skipped": "old(a=x, b={n})", "wrong": "old(max(x, 0), {n})"}
_LIBRARY = "def old(a, b):\n    return a - b\n\n\ndef new(b, a):\n    return a - b\n"
_MODULE = "import lib\n\n\ndef f{n}(x):\n    return lib.{site}\n"
_TEST = """\
import unittest

from app.m{n:04} import f{n}


class Test(unittest.TestCase):
    def test_it(self):
        self.assertEqual(f{n}(9), 9 - {n})
"""
CONFIG = """
until = ["old == 0"]
replays = 1

[checks.old]
pattern = "lib.old($$$)"
language = "python"
"""
TESTS = '\n[checks.tests]\nrun = "python -m unittest"\n'
SCRIPT = r"""#!/bin/sh
sed -i -E '/a=x/! s/lib\.old\(max\(x, 0\), (\w+)\)/lib.new(max(x, 0), \1)/' "$@"
sed -i -E 's/lib\.old\((\w+), (\w+)\)/lib.new(\2, \1)/' "$@"
"""


def files(count, *, skipped=(), wrong=(), tests=True):
    found = {"lib.py": _LIBRARY, "app/__init__.py": "", "haltwright.toml": CONFIG + TESTS * tests}
    for n in range(count):
        kind = "skipped" if n in skipped else "wrong" if n in wrong else "plain"
        found[f"app/m{n:04}.py"] = _MODULE.format(n=n, site=SITES[kind].format(n=n))
        if tests:
            found |= {"tests/__init__.py": "", f"tests/test_m{n:04}.py": _TEST.format(n=n)}
    return found


def agent(project, script=SCRIPT, more=""):
    """It repairs its share, and offers `script` on its first turn. `more` runs after that."""
    return project.agent(rf"""
import re
if role == "solver":
    for site in json.loads(Path(os.environ["HALTWRIGHT_FINDINGS"]).read_text()):
        text = Path(site["path"]).read_text()
        write(site["path"], re.sub(r"old\((.*), (.*)\)", r"new(\2, \1)", text))
    Path(os.environ["HALTWRIGHT_SCRATCH"], "fix").write_text({script!r})
    reply(summary="Use new", codemod={{"script": "fix"}} if turn == 1 else None)
{more}
""")
