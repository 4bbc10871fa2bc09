"""Reads Maven's and Gradle's manifests."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from haltwright.source.languages.conventions import Dependency, Manifests

# A build file is a Groovy or Kotlin program. This finds `implementation("group:artifact:1.0")`.
_GRADLE_DEPENDENCY = re.compile(r"""(?m)^\s*\w+[ (]+(?:\w+\()?["']([\w.-]+:[\w.-]+)[:"']""")


def _read_pom(text: str) -> Iterator[Dependency]:
    try:
        project = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError:
        return
    for dependency in project.iterfind(".//{*}dependencies/{*}dependency"):
        group = dependency.findtext("{*}groupId", "").strip()
        artifact = dependency.findtext("{*}artifactId", "").strip()
        # Not `Dependency.of`, which would cut the name at a property such as `${project.groupId}`.
        yield Dependency(f"{group}:{artifact}".lower().replace("_", "-"))


def _read_gradle(text: str) -> Iterator[Dependency]:
    return map(Dependency.of, _GRADLE_DEPENDENCY.findall(text))


MANIFESTS = Manifests(
    readers={r"pom\.xml": _read_pom, r"build\.gradle(\.kts)?": _read_gradle},
    project_files=("pom.xml",),
    lock_files=r"(\w+-)?gradle\.lockfile",
    install_files=r".*\.gradle(\.kts)?",
)
