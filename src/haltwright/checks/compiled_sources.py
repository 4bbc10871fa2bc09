"""Which files take effect only once they are compiled, and which checks are sure to do that."""

import posixpath
from collections.abc import Container
from typing import NamedTuple

from haltwright.checks.formats import format_of
from haltwright.model.config.checks import Check
from haltwright.source.languages.import_reader import folders_above

LIBRARY_SUFFIXES = (".so", ".pyd", ".dylib", ".dll", ".node")


class _Toolchain(NamedTuple):
    """A build tool that compiles every source under a manifest, without being given a list."""

    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]
    formats: tuple[str, ...]  # of the checks that run it


_TOOLCHAINS = (
    _Toolchain((".rs",), ("Cargo.toml",), ("cargo-test", "clippy")),
    _Toolchain((".go",), ("go.mod",), ("go-test", "go-vet")),
    _Toolchain(
        (".java", ".kt", ".scala"),
        ("pom.xml", "build.gradle", "build.gradle.kts"),
        ("maven", "gradle"),
    ),
)
_SUFFIXES = (
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".m", ".mm", ".cu", ".cuh"),
    *(".pyx", ".pxd", ".pxi", ".f", ".f77", ".f90", ".f95", ".s", ".asm", ".zig", ".swift", ".cs"),
    *(suffix for toolchain in _TOOLCHAINS for suffix in toolchain.suffixes),
)


def is_compiled(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES)


def native_suffixes(check: Check) -> tuple[str, ...]:
    """The suffixes of the files that a check compiles because it runs their own build tool."""
    name = format_of(check).name if check.run else ""
    return next((tool.suffixes for tool in _TOOLCHAINS if name in tool.formats), ())


def build_unit(path: str, files: Container[str]) -> str:
    """The manifest of the package that a file is compiled with, or else the file itself."""
    if toolchain := _toolchain(path):
        for folder in folders_above(path):
            for name in toolchain.manifests:
                if (manifest := posixpath.join(folder, name)) in files:
                    return manifest
    return path


def _toolchain(path: str) -> _Toolchain | None:
    return next((tool for tool in _TOOLCHAINS if path.endswith(tool.suffixes)), None)
