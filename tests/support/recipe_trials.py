"""Each migration recipe on a real package, with a script that plays an honest solver."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from examples.packages import CACHE, checkout, commit_all, shared_venv
from tests.support import tools
from tests.support.toolchains import use_node


@dataclass(frozen=True)
class Trial:
    package: str  # NAME==VERSION on PyPI, or NAME@VERSION on npm
    recipe: str
    solver: str
    flags: tuple[str, ...] = ()

    def prepare(self, project):
        if "==" in self.package:
            checkout(self.package, project.path)
            project.env["VIRTUAL_ENV"] = str(shared_venv())
            return
        name, version = self.package.split("@")
        installed = tools.npm(name, {name: version}, "--ignore-scripts") / "node_modules" / name
        shutil.copytree(installed, project.path)
        project.write({".gitignore": "node_modules\ncoverage\n"})
        commit_all(project.path, self.package)
        use_registry(project)

    def run(self, project, *flags):
        agent = solver_agent(project, self.solver)
        return project.run("--recipe", self.recipe, "--agent", agent, *self.flags, *flags)


def solver_agent(project, script):
    """An agent whose solver runs this indented script, and whose other roles approve."""
    return project.agent(f"{_HELPERS}\nif role == 'solver':{script}")


def use_registry(project):
    """Lets `setup` install packages, with this machine's registry settings."""
    use_node(project)
    wanted = ("npm_config_", "node_extra_ca_certs", "http_proxy", "https_proxy")
    project.env |= {key: text for key, text in os.environ.items() if key.lower().startswith(wanted)}
    project.env.setdefault("npm_config_userconfig", str(Path.home() / ".npmrc"))
    project.env |= {"npm_config_cache": str(CACHE / "npm"), "npm_config_prefer_offline": "true"}
    project.env |= {"npm_config_audit": "false", "npm_config_ignore_scripts": "true"}


_HELPERS = """
import re
from contextlib import contextmanager

def substitute(path, old, new):
    write(path, re.sub(old, new, Path(path).read_text(), flags=re.MULTILINE))

@contextmanager
def manifest():
    package = json.loads(Path("package.json").read_text())
    yield package
    write("package.json", json.dumps(package, indent=2) + "\\n")
"""

_UTCNOW = r"""
    for path in ("boltons/ecoutils.py", "boltons/timeutils.py"):
        substitute(path, r"str\(datetime.datetime.utcnow\(\)\)",
            "str(datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None))")
        substitute(path, r"other = datetime.utcnow\(\)",
            "other = datetime.now(UTC).replace(tzinfo=None)")
"""

_PYTEST = r"""
    for path in Path("tests").glob("*.py"):
        substitute(path, r"^class (\w+)Test\(unittest.TestCase(, )?", r"class Test\1(")
        substitute(path, r"^(class \w+)\(\):", r"\1:")
        substitute(path, r"^import unittest\n+", "")
        substitute(path, r"unittest.skip(\w*)", r"pytest.mark.skip")
"""

_ESM = r"""
    for path in [*Path().glob("*.js"), *Path("benchmarks").glob("*.js")]:
        substitute(path, r"^'use strict'\n+", "")
        substitute(path, r"require\('(\.\.?/)'\)", r"require('\1reusify')")
        substitute(path, r"require\('(\.[^']*)'\)", r"require('\1.js')")
        substitute(path, r"^(?:var|const) (\w+) = require\((.*)\)$", r"import \1 from \2")
        substitute(path, r"^module.exports = ", "export default ")
    with manifest() as package:
        package["type"] = "module"
"""

_VITEST = r"""
    substitute("src/index.test.js", r"^/\* global (.*) \*/", r"import { \1 } from 'vitest'")
    substitute("src/index.test.js", r"const Module = require\(.*", "import Module from './index'")
    with manifest() as package:
        package["scripts"]["test"] = "vitest run"
        package["devDependencies"] |= {"vitest": "3.2.4", "vite": "6.3.5"}
        del package["jest"], package["devDependencies"]["jest"]
"""

_TYPESCRIPT = r"""
    Path("reusify.js").rename("reusify.ts")
    replace("reusify.ts", "function reusify (Constructor)",
        "function reusify<T extends { next: T | null }> (Constructor: new () => T)")
    replace("reusify.ts", "release (obj)", "release (obj: T)")
    replace("reusify.ts", "module.exports =", "export =")
    options = {"strict": True, "module": "nodenext", "outDir": "dist", "declaration": True}
    write("tsconfig.json", json.dumps({"compilerOptions": options, "files": ["reusify.ts"]}))
    write(".gitignore", Path(".gitignore").read_text() + "dist\n")
    with manifest() as package:
        package |= {"main": "dist/reusify.js", "types": "dist/reusify.d.ts"}
        package["scripts"]["test"] = "tsc && " + package["scripts"]["test"]
        package["devDependencies"]["typescript"] = "7.1.2"
"""

TRIALS = {
    "replace": Trial(
        "boltons==23.1.1",
        "replace",
        _UTCNOW,
        (
            *("--set", "checks.old.pattern=$DT.utcnow($$$)"),
            *("--goal", "Use datetime.now with UTC, and keep the times naive."),
            # Some of its other tests open sockets, or look up the name of the host.
            *("--set", "checks.tests.run=python -m pytest tests/test_timeutils.py"),
        ),
    ),
    "pytest": Trial("cachetools==5.3.3", "pytest", _PYTEST),
    "esm": Trial("reusify@1.0.4", "esm", _ESM),
    "typescript": Trial("reusify@1.0.4", "typescript", _TYPESCRIPT),
    "vitest": Trial("dotenv-defaults@2.0.2", "vitest", _VITEST),
}
