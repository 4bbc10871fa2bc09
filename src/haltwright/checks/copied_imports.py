"""Recognises an old finding on an import that was copied to another file along with code."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ast_grep_py import SgNode

from haltwright.model.measurement import Finding, Measurement
from haltwright.source.grammar import is_comment
from haltwright.source.moved_code import moved_lines
from haltwright.source.moves import Moves
from haltwright.source.syntax import Source, import_lines, line_of
from haltwright.source.tokens import tokens, words

# How linters and compilers say that a file has no need of an import, and so of a copy.
_UNUSED = re.compile(r"un-?used|(never|not) (used|read|accessed)", re.IGNORECASE)


def copies_of_findings(
    moves: Moves, before: Iterable[Finding], after: Iterable[Finding]
) -> dict[Finding, list[Finding]]:
    """Each old finding on an import, with what it is at the head: at most one in each file."""
    receivers = functools.cache(lambda path: moved_lines(moves, {path}))
    originals = list(_on_imports(before, moves.old))
    by_path = defaultdict(list)
    for original in originals:
        by_path[original[0].path].append(original)
    copies: dict[Finding, list[Finding]] = {}
    unmatched = dict(_on_imports(after, moves.new))
    # A finding on a block of imports, such as their order, is on whichever comes first.
    for by_block in (False, True):
        for new, new_import in list(unmatched.items()):
            # Searching for moved code is slow, and only an import that a file gained is a copy.
            candidates = by_path[new.path]
            if _is_gained(moves, new.path, new_import):
                candidates = [*candidates, *originals]
            for old, old_import in candidates:
                imports = _block_from(old_import, moves.old[old.path]) if by_block else [old_import]
                if (
                    old.rule == new.rule
                    and _words(new.message) <= _words(old.message)
                    and all(copy.path != new.path for copy in copies.get(old, ()))
                    and any(_is_part_of(new_import, node) for node in imports)
                    and (new.path == old.path or new.path in receivers(old.path))
                ):
                    copies.setdefault(old, []).append(new)
                    del unmatched[new]
                    break
    return copies


def with_copies_counted_once(moves: Moves, before: Measurement, after: Measurement) -> Measurement:
    """Keeps every finding, but gives weight to only one of those that are the same old finding."""
    repeats = set()
    for old, copies in copies_of_findings(moves, before.findings, after.findings).items():
        counted = next((copy for copy in copies if copy.path == old.path), copies[0])
        repeats |= set(copies) - {counted}
    findings = []
    for finding in after.findings:
        findings.append(finding.replace(weight=0) if finding in repeats else finding)
        repeats.discard(finding)
    return after.replace(findings=tuple(findings))


def _on_imports(
    findings: Iterable[Finding], files: Mapping[str, Source]
) -> Iterator[tuple[Finding, SgNode]]:
    for finding in findings:
        node = (
            import_lines(files[finding.path]).get(finding.line) if finding.path in files else None
        )
        if node and not _UNUSED.search(f"{finding.rule} {finding.message}"):
            yield finding, node


def _is_gained(moves: Moves, path: str, node: SgNode) -> bool:
    earlier = import_lines(moves.old[path]).values() if path in moves.old else ()
    return not any(_is_part_of(node, other) for other in earlier)


def _block_from(first: SgNode, source: Source) -> list[SgNode]:
    """An import, and the imports that follow it with only comments between."""
    block = [first]
    for node in first.next_all():
        if line_of(node) not in import_lines(source) and not is_comment(node):
            break
        block.append(node)
    return block


def _is_part_of(copy: SgNode, original: SgNode) -> bool:
    return _words(" ".join(words(tokens(copy)))) <= _words(" ".join(words(tokens(original))))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
