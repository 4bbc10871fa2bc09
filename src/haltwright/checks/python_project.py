"""What a Python project's own files say about how to test, lint and format it."""

import posixpath
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from haltwright.checks.environment import search_path, user_venv
from haltwright.checks.python_versions import Version, allowed_by, declared_support
from haltwright.checks.toolchains import is_product
from haltwright.source import documents
from haltwright.source.documents import Table
from haltwright.source.paths import is_test_path
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

_NOT_MODULES = {"setup.py", "manage.py", "noxfile.py", "tasks.py", "versioneer.py"}
OLDEST_RUFF_TARGET = (3, 7)


@dataclass(frozen=True)
class PythonProject:
    repository: Repository
    tree: Tree

    @property
    def modules(self) -> list[str]:
        return [path for path in self.tree.files if path.endswith(".py")]

    @property
    def sources(self) -> list[str]:
        """The packages, or failing that the modules, that make up the product."""
        product = [path for path in self.modules if is_product(path) and path not in _NOT_MODULES]
        packages = {posixpath.dirname(p) for p in product if p.endswith("/__init__.py")}
        outermost = {p for p in packages if not any(p.startswith(f"{o}/") for o in packages)}
        return sorted(outermost or {path.split("/")[0] for path in product})

    @property
    def tests_among_sources(self) -> list[str]:
        """The outermost test files and folders that lie inside the product's packages."""
        found, sources = set(), tuple(f"{source}/" for source in self.sources)
        for path in (p for p in self.modules if is_test_path(p) and p.startswith(sources)):
            parents = [f"{parent}/" for parent in reversed(PurePosixPath(path).parents[:-1])]
            found.add(next(filter(is_test_path, parents), path).rstrip("/"))
        return sorted(found)

    @property
    def test_command(self) -> str | None:
        tests = [path for path in self.modules if is_test_path(path)]
        if not tests:
            return None
        settings = "".join(map(self.tree.text, ("pyproject.toml", "setup.cfg", "tox.ini")))
        uses_pytest = "pytest" in settings or "pytest.ini" in self.tree.files
        if "manage.py" in self.tree.files and not uses_pytest:
            return "python manage.py test"
        if not uses_pytest and not self.can_import("pytest"):
            folder = posixpath.dirname(min(tests, key=len))
            loose = folder and f"{folder}/__init__.py" not in self.tree.files
            return f"python -m unittest discover -s {folder}" if loose else "python -m unittest"
        usual = any(re.search(r"(^|/)test_[^/]*\.py$|_test\.py$", path) for path in tests)
        odd = [path for path in tests if re.search(r"(^|/)tests?\.py$", path)]
        named = [] if usual or "python_files" in settings else odd
        return " ".join(["python -m pytest", *named])

    @property
    def oldest_python(self) -> Version | None:
        """The oldest Python 3 that the project declares, to installers, to tox or to ruff."""
        declared = (declared_support(self.tree).oldest_python_3, self.ruff_target)
        return min(filter(None, declared), default=None)

    @property
    def ruff_target(self) -> Version | None:
        """The version that ruff finds by itself."""
        minor = str(self._ruff.get("target-version")).removeprefix("py3")
        if minor.isdecimal():
            return 3, int(minor)
        required = allowed_by(str(self._pyproject("project").get("requires-python")))
        oldest = min(required, default=None)
        return oldest if oldest and oldest >= OLDEST_RUFF_TARGET else None

    @property
    def ignored_rules(self) -> list[str]:
        """The rules that the project has switched off, which a `--select` would switch on."""
        tables = (self._ruff, documents.table_at(self._ruff, "lint"))
        lists = (table.get(key) for table in tables for key in ("ignore", "extend-ignore"))
        return [str(rule) for rules in lists if isinstance(rules, list) for rule in rules]

    @property
    def formatter(self) -> str | None:
        hooks = self.tree.text(".pre-commit-config.yaml")
        if "format" in self._ruff or "ruff-format" in hooks:
            return "ruff format"
        if "black" in self._pyproject("tool") or re.search(r"id:\s*black\b", hooks):
            return "python -m black ." if self.can_import("black") else None
        return None

    @property
    def configures_ruff(self) -> bool:
        return bool(self._ruff)

    @property
    def mypy_settings(self) -> Table | None:
        """The global section of the config file that mypy would read, if there is one."""
        found = (
            *(self._ini(path).get("mypy") for path in ("mypy.ini", ".mypy.ini")),
            self._pyproject("tool", "mypy") if "mypy" in self._pyproject("tool") else None,
            self._ini("setup.cfg").get("mypy"),
        )
        return next((settings for settings in found if settings is not None), None)

    @property
    def is_library(self) -> bool:
        """Whether it is packaged, so that code which we cannot see may import it."""
        packaged = "setup.py" in self.tree.files or "metadata" in self._ini("setup.cfg")
        packaged |= "project" in self._pyproject() or "poetry" in self._pyproject("tool")
        return packaged and "manage.py" not in self.tree.files

    def can_import(self, module: str) -> bool:
        """Whether the user's Python, which need not be ours, has a module."""
        path = ":".join(search_path(user_venv(self.repository.project, self.repository.top)))
        python = shutil.which("python", path=path) or shutil.which("python3", path=path)
        probe = f"import importlib.util as u, sys; sys.exit(not u.find_spec({module!r}))"
        return bool(python) and not subprocess.call(
            [str(python), "-c", probe], cwd=Path("/"), stderr=subprocess.DEVNULL
        )

    def _pyproject(self, *keys: str) -> Table:
        return documents.table_at(self._toml("pyproject.toml"), *keys)

    @property
    def _ruff(self) -> Table:
        own = self._toml(".ruff.toml") or self._toml("ruff.toml")
        return own or self._pyproject("tool", "ruff")

    def _toml(self, path: str) -> Table:
        return documents.toml(self.tree.text(path)) or {}

    def _ini(self, path: str) -> dict[str, dict[str, str]]:
        return documents.ini(self.tree.text(path)) or {}
