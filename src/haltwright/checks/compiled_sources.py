"""Tells which files must be compiled, and which of them a check is sure to compile."""

import posixpath
from collections.abc import Container

from haltwright.checks.formats import format_of
from haltwright.model.config.checks import Check
from haltwright.source.languages.import_reader import folders_above

LIBRARY_SUFFIXES = (".so", ".pyd", ".dylib", ".dll", ".node")

# The build tools of these sources compile everything under a manifest, without a list of files.
_MANIFESTS = {
    ".rs": ("Cargo.toml",),
    ".go": ("go.mod",),
    **dict.fromkeys((".java", ".kt", ".scala"), ("pom.xml", "build.gradle", "build.gradle.kts")),
}
_SUFFIXES = (
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".m", ".mm", ".cu", ".cuh"),
    *(".pyx", ".pxd", ".pxi", ".f", ".f77", ".f90", ".f95", ".s", ".asm", ".zig", ".swift", ".cs"),
    *_MANIFESTS,
)


def is_compiled(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES)


def suffixes_built_by(check: Check) -> tuple[str, ...]:
    """The suffixes of the files that a check compiles, because it runs their build tool."""
    return format_of(check).compiles if check.run else ()


def build_unit(path: str, files: Container[str]) -> str:
    """The manifest of the package that a file is compiled with, or else the file itself."""
    for folder in folders_above(path):
        for name in _MANIFESTS.get(posixpath.splitext(path)[1], ()):
            if (manifest := posixpath.join(folder, name)) in files:
                return manifest
    return path
