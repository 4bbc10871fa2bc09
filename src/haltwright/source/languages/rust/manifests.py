"""Reads `Cargo.toml`."""

from collections.abc import Iterator

from haltwright.source.data_formats import table_at, toml, values_at
from haltwright.source.languages.conventions import Dependency, Manifests

_TABLES = ("*dependencies", "target.*.*dependencies", "workspace.dependencies")


def crate_name(text: str) -> str:
    """The name by which code imports the crate; empty for a workspace's own manifest."""
    manifest = toml(text) or {}
    names = table_at(manifest, "package") | table_at(manifest, "lib")
    return str(names.get("name", "")).replace("-", "_")


def _read_cargo_toml(text: str) -> Iterator[Dependency]:
    for table in values_at(toml(text) or {}, _TABLES, dict):
        for name in table:
            details = table_at(table, name)
            if "path" not in details and "workspace" not in details:
                yield Dependency.of(str(details.get("package", name)), details)


MANIFESTS = Manifests(
    readers={r"Cargo\.toml": _read_cargo_toml},
    project_files=("Cargo.toml",),
    lock_files=r"Cargo\.lock",
)
