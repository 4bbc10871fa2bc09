"""Ruff's fixes that change behaviour, in code that no test covers."""

import subprocess
import sys

import pytest

from tests.support.project import BIN

REGISTRY = {
    "lib/registry.py": "FORMATS = {}\n\ndef register(f):\n    FORMATS[f.__name__] = f\n",
    "lib/csv_format.py": "from lib.registry import register\n\n@register\ndef csv():\n    pass\n",
    "lib/json_format.py": "from lib.registry import FORMATS\n\nFORMATS['json'] = 1\n",
    "lib/xml_format.py": """
        from lib.registry import FORMATS
        class Format:
            def __init__(self):
                FORMATS['xml'] = 1
        XML = Format()
    """,
    "lib/paths.py": "import sys\n\nfolders = sys.path\nfolders.append('plugins')\n",
    "lib/formats.py": "from lib import json_format  # noqa: F401\n",
    "lib/settings.py": "DEBUG = False\n",
    "lib/a_reader.py": "from lib import settings\n\nSEEN = settings.DEBUG\n",
    "lib/z_patch.py": "from lib import settings\n\nsettings.DEBUG = True\n",
    "lib/exports.py": "from os import sep\n",
    "lib/parsing.py": "import xml\n\nNAME = xml.sax.__name__\n",
    "lib/plain.py": "ONE = 1\n",
}
# Each script prints something else once ruff has fixed it.
CHANGED = {
    "F401 decorator": "from lib import csv_format, registry\nprint(list(registry.FORMATS))",
    "F401 indirect": "import lib.formats as f\nfrom lib import registry\nprint(registry.FORMATS)",
    "F401 instance": "from lib import registry, xml_format\nprint(registry.FORMATS)",
    "F401 alias": "import sys\nfrom lib import paths\nprint(sys.path[-1])",
    "F401 submodule": "import xml.sax\nprint(__import__('lib.parsing').parsing.NAME)",
    "F401 try": "try:\n    import absent\nexcept Exception:\n    print('absent')",
    "F401 globals": "from os import sep\nprint(globals().get('s' + 'ep'))",
    "F401 getattr": "from lib import exports\nprint(getattr(exports, 's' + 'ep', None))",
    "I001 patch": """
        from lib import z_patch
        from lib import a_reader
        print(a_reader.SEEN, z_patch.__name__)
    """,
    "I001 binding": "from math import sqrt\nfrom cmath import sqrt\nprint(sqrt(4))",
    "F841 frame": "def f():\n    a = 1\n    return eval('a')\nprint(f())",
    "F841 alive": """
        import os, tempfile
        def f():
            kept = tempfile.TemporaryDirectory(dir='lib')
            return len(os.listdir('lib'))
        print(f() - len(os.listdir('lib')))
    """,
    "F841 raises": """
        def f(a):
            try:
                b = a.real
            except AttributeError:
                print('no number')
        f('')
    """,
    "B006 default": "def f(a={}):\n    return a\nprint(f(None))",
    "B007 frame": "import sys\nfor i in 'a':\n    print(sys._getframe().f_locals.get('i'))",
    "C413 ties": "print(list(reversed(sorted([1, 1.0]))))",
    "C416 mapping": "pairs = {(1, 2): 3}\nprint({a: b for a, b in pairs})",
    "C419 calls": "all([print(n) for n in (1, 2)])",
    "F601 calls": "a = {1: print(1), 1: print(1)}",
    "F632 identity": "a = 1.0\nprint(a is 1)",
    "PIE810 tuple": "def f(a, b):\n    print(a.startswith(b) or a.startswith('a'))\nf('a', ('b',))",
    "SIM109 order": "a, b, c = 1, 2, 1\nd = a == b or print('called') or a == c",
    "SIM401 default": """
        a, b = {1: 1}, None
        if 1 in a:
            c = a[1]
        else:
            c = b.real
        print(c)
    """,
    "UP008 decorated": """
        class Base:
            def f(self):
                return 'base'
        def wrap(cls):
            return type('A', (cls,), {})
        calls = []
        @wrap
        class A(Base):
            def f(self):
                calls.append(1)
                return len(calls) > 1 or super(A, self).f()
        print(A().f())
    """,
    "UP028 close": """
        def f(items):
            for item in items:
                yield item
        source = (n for n in (1, 2))
        next(f(source))
        print(list(source))
    """,
    "UP030 mixed": "print('{0:d}{1}{2:d}'.format(1, 2, 3))",
    "UP030 order": "'{1} {0}'.format(print(1), print(2))",
    "UP031 tuple": "a = (1,)\nprint('%s' % a)",
    "UP032 order": "'{a} {b}'.format(b=print(1), a=print(2))",
    "UP042 enum": "import enum\nclass A(str, enum.Enum):\n    B = 'b'\nprint(A.B)",
}
HARMLESS = {
    "F401 standard": "import os",
    "F401 project": "from lib import plain",
    "I001 plain": "import sys\nimport os\nprint(os.sep, sys.maxsize)",
    "F841 plain": "def f():\n    a = 1\n    return 2",
    "C416 items": "print({a: b for a, b in {1: 2}.items()})",
    "C419 pure": "print(all([n > 1 for n in (1, 2)]))",
    "UP030 plain": "print('{0} {1!r}'.format(1, 2))",
    "UP031 plain": "a = 1\nprint('%s' % a)",
}


def script(name):
    return f"{name.replace(' ', '_')}.py"


def config(arguments):
    ruff = f"ruff check --target-version py311 {arguments}"
    return f"""
        until = ["lint == 0"]
        replays = 0
        checks.lint = {{run = "{ruff}", fix = "{ruff} --fix --unsafe-fixes"}}
    """


def outputs(project):
    def output(name):
        command = [sys.executable, "-BS", script(name)]
        return subprocess.run(command, cwd=project.path, capture_output=True, check=False).stdout

    return {name: output(name) for name in CHANGED | HARMLESS}


@pytest.mark.slow
def test_fixes_that_change_behaviour_are_set_aside_and_the_rest_are_kept(project):
    samples = CHANGED | HARMLESS
    rules = {name.split()[0] for name in samples}
    # Each script is linted for its own rule alone.
    ignores = [f"'{script(name)}' = {sorted(rules - {name.split()[0]})}" for name in samples]
    settings = [f"lint.select = {sorted(rules)}", "[lint.per-file-ignores]", "'lib/*' = ['I']"]
    project.create(
        REGISTRY
        | {script(name): code for name, code in samples.items()}
        | {"ruff.toml": "\n".join(settings + ignores), "haltwright.toml": config(".")}
    )
    before = outputs(project)
    blanket = [BIN / "ruff", "check", "--no-cache", "--target-version=py311", "--unsafe-fixes"]
    subprocess.run([*blanket, "--fix-only"], cwd=project.path, check=True)
    assert {name for name, text in outputs(project).items() if text != before[name]} == {*CHANGED}
    project.git("checkout", ".")

    result = project.run()
    project.git("checkout", "--detach", result.json["head"])
    assert outputs(project) == before
    assert project.git("diff", "--name-only", "main").split() == sorted(map(script, HARMLESS))
    assert {fix["path"] for fix in result.json["set_aside"]} == {"lib/exports.py"} | {
        script(name) for name in CHANGED if name != "F401 getattr"
    }


def test_the_other_sites_of_a_file_are_still_fixed(project):
    code = "\ufeffname = 'é😀'\r\nimport os; import lib.csv_format\r\nimport sys\r\n"
    project.create(REGISTRY | {"a.py": code.encode(), "haltwright.toml": config("--select F a.py")})
    result = project.run()
    [aside] = result.json["set_aside"]
    assert (aside["rule"], aside["path"]) == ("F401", "a.py")
    assert "lib/csv_format.py runs `@register`" in aside["reason"]
    project.git("checkout", "--detach", result.json["head"])
    expected = "\ufeffname = 'é😀'\r\nimport lib.csv_format\r\n"
    assert (project.path / "a.py").read_bytes() == expected.encode()
