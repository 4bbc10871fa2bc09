"""Reads the gems that a Gemfile or a gemspec names."""

import re
from collections.abc import Iterator

from ast_grep_py import SgRoot

from haltwright.source.grammar import parts
from haltwright.source.languages.conventions import Dependency, Manifests
from haltwright.source.syntax import field_text

_DECLARATION = re.compile(r"gem|add_(runtime_|development_)?dependency")


def _read_gems(text: str) -> Iterator[Dependency]:
    for call in SgRoot(text, "ruby").root().find_all(kind="call"):
        arguments = parts(call.field("arguments"))
        name = arguments[0].find(kind="string_content") if arguments else None
        if not name or not _DECLARATION.fullmatch(field_text(call, "method")):
            continue
        options = {
            field_text(option, "key").strip(":"): field_text(option, "value").strip("\"'")
            for option in arguments
        }
        if "path" not in options:  # which is a folder of the project's own
            origin = (options[key] for key in ("git", "github", "source") if key in options)
            yield Dependency(Dependency.of(name.text()).name, next(origin, ""))


MANIFESTS = Manifests(
    readers={r"Gemfile|gems\.rb|[^/]+\.gemspec": _read_gems},
    project_files=("Gemfile",),
    lock_files=r"Gemfile\.lock|gems\.locked",
)
