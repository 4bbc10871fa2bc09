"""Finds the unit of work in a Markdown plan: a section, a checkbox, or a phase with no box."""

import re
from collections.abc import Iterator
from textwrap import dedent

from haltwright.model.plan import resolve_id
from haltwright.plans.entry import Entry, ParsedPlan, PlanError
from haltwright.plans.fields import boundaries, fields
from haltwright.plans.mermaid import add_edges
from haltwright.plans.outline import Item, Label, Section, outline

_COMPLETE = re.compile(r"\W*+(?:completed?|done)\W*+", re.IGNORECASE)
_CRITERIA = re.compile(
    r"\W*((success|acceptance|exit) criteria|definition of done)\W*", re.IGNORECASE
)
_BY_HAND = re.compile(
    r"\W*(post-completion|manual (steps|tasks|testing|checks|verif\w+))\b", re.IGNORECASE
)
_MANUAL = re.compile(
    r"[\[(](?:manual|human)(?: \w+)?[\])]|^manual(?::|(?:ly)? (?:test|verif|check|qa))",
    re.IGNORECASE,
)
_FINISHED = re.compile(r"✅|^~~|[(\[](?:done|completed?|shipped)[)\]]", re.IGNORECASE)
_PHASE_FILE = re.compile(
    r"\[(?:phase|stage|step)[-_ ](\d+)[-_: ]*(.*?)(?:\.md)?\]\(.*\)", re.IGNORECASE
)
_TAGS = re.compile(r"(?:\[(?:P|US\d+)\]\s*)*")
_DEPENDS = re.compile(r"\((?:depends(?: on)?|blocked by):? ([^()\d]*+\d[^()]*+)\)", re.IGNORECASE)
_IN_FILE = re.compile(r"\b(?:in|to|at) `?([\w.-]++/[\w./-]*[\w/])")


def read(text: str, *, phases: bool) -> ParsedPlan:
    root = outline(text)
    reading = ParsedPlan([])
    reading.entries += _boxed(root, reading, phases)
    if reading.entries:
        _add_boxless(root, reading)
    else:
        reading.entries += _unboxed(root, reading, phases)
    # A few titles that start with `S3` or `2.0` do not make a numbered plan.
    if sum(bool(entry.id) for entry in reading.entries) * 2 < len(reading.entries):
        for entry in (each for each in reading.entries if each.id and not each.fields):
            entry.id, entry.title = "", entry.text.partition("\n")[0].lstrip("# ")
    first = min((entry.line for entry in reading.entries), default=0)
    reading.boundaries = boundaries(_preamble(root, first).get("boundaries", ""))
    add_edges(text, reading.entries)
    return reading


def _preamble(root: Section, end: int) -> dict[str, str]:
    """What is said above the first task."""
    above = (section for section in root.walk() if section.line < end)
    return fields(line for s in above for line in [f"{s.heading}:", *s.lines[: end - s.line - 1]])


def _boxed(section: Section, reading: ParsedPlan, phases: bool) -> Iterator[Entry]:
    if _is_one_task(section, phases):
        boxes = [box for each in section.walk() for box in each.boxes]
        reading.warnings += _unknown_marks(boxes)
        yield _of_section(section, boxes)
        return
    reading.warnings += _unknown_marks(section.boxes)
    for box in section.boxes:
        if _CRITERIA.fullmatch(section.heading) and not box.label.id:
            reading.warnings.append(f"line {box.line}: a criterion, and not a task: {box.text}")
        elif not box.text.strip():
            reading.warnings.append(f"line {box.line}: a checkbox with no text is not a task")
        else:
            yield _of_item(box, section)
    for child in section.children:
        yield from _boxed(child, reading, phases)


def _add_boxless(root: Section, reading: ParsedPlan) -> None:
    """A task's section with no box gives the details of a box elsewhere, or else lost its own."""
    boxed = {entry.id: entry for entry in reading.entries}
    for section in root.walk():
        if not section.label.is_task or any(each.boxes for each in section.walk()):
            continue
        details = _of_section(section, [])
        if name := resolve_id(details.id, list(boxed)):
            if _COMPLETE.fullmatch(boxed[name].title):
                boxed[name].title = details.title
            boxed[name].fields |= details.fields
            boxed[name].text += f"\n\n{details.text}"
        else:
            reading.warnings.append(f"line {section.line}: `{details.id}` has no checkbox to tick")
            reading.entries.append(details)
    for entry in reading.entries:
        if entry.id and _COMPLETE.fullmatch(entry.title) and "\n" not in entry.text:
            raise PlanError(entry.line, f"nothing says what `{entry.id}` is. Give it a heading.")
    reading.entries.sort(key=lambda entry: entry.line)


def _is_one_task(section: Section, phases: bool) -> bool:
    """Whether the section's boxes are its completion line or its sub-steps."""
    boxes = [box for each in section.walk() for box in each.boxes]
    below = section.walk()[1:]
    if not section.level or any(each.label.id and each.boxes for each in below):
        return False
    label, named = section.label, [box for box in boxes if box.label.id]
    if closing := [box for box in boxes if _closes(box, label)]:
        return len(closing) == 1 and bool(section.boxes or label.id)
    if not boxes:
        return False
    if phases and label.kind == "stage":
        return True
    described = fields(section.lines[: boxes[0].line - section.line - 1]).keys() - {"boundaries"}
    steps = all(box.label.kind == "stage" for box in named) or len(named) * 2 < len(boxes)
    return steps and (label.is_task or (bool(label.id) and not label.kind and "files" in described))


def _closes(box: Item, heading: Label) -> bool:
    """Whether this is a line such as `T1 complete`, in any language."""
    own = box.label
    same = own.id in (heading.id, f"T{heading.id}") and heading.kind != "stage"
    return bool(own.id) and (
        bool(_COMPLETE.fullmatch(own.title)) or (same and len(own.title.split()) <= 1)
    )


def _of_section(section: Section, boxes: list[Item]) -> Entry:
    label, lines = section.label, list(section.lines)
    labelled = list(lines)
    for child in section.walk()[1:]:
        lines += [f"{'#' * child.level} {child.heading}", *child.lines]
        labelled += [f"{child.heading.rstrip(':')}:", *child.lines]
    closing = [box for box in boxes if _closes(box, label)]
    entry = Entry(
        id=closing[0].label.id if closing else label.id,
        title=label.title or section.heading,
        line=section.line,
        text="\n".join([section.heading, *lines]).strip(),
        marks=[box.mark for box in sorted(boxes, key=lambda box: _closes(box, label)) if box.mark],
        fields=fields(line for line in labelled if not re.match(r"\s*+\S++\s++\[.?\]", line)),
        finished=bool(_FINISHED.search(section.heading)),
    )
    if closing and closing[0].mark and closing[0].mark.done:
        entry.marks = [closing[0].mark]
    return _with_title_fields(entry)


def _of_item(item: Item, section: Section) -> Entry:
    label = item.label
    if linked := _PHASE_FILE.fullmatch(item.text):
        label = Label(linked[1], linked[2].replace("-", " "))
    entry = Entry(
        id=label.id,
        title=label.title or item.text,
        line=item.line,
        text="\n".join([item.text, dedent("\n".join(item.body))]).strip(),
        marks=[item.mark] if item.mark else [],
        fields=fields(item.body),
        section=section.line,
        finished=bool(_FINISHED.search(item.text)),
    )
    if _BY_HAND.match(section.label.title):
        entry.fields.setdefault("manual", "yes")
    return _with_title_fields(entry)


def _with_title_fields(entry: Entry) -> Entry:
    """Spec-kit, and some people, say in the title what others put on a labelled line."""
    tags = _TAGS.match(entry.title)
    assert tags
    entry.title = entry.title[tags.end() :].strip()
    depends = _DEPENDS.search(entry.title)
    said = {
        "parallel": "yes" if "[P]" in tags[0] else "",
        "depends": depends[1] if depends else "",
        "files": ", ".join(_IN_FILE.findall(entry.title) if re.match(r"T\d{3}", entry.id) else ()),
        "manual": "yes" if _MANUAL.search(entry.title) else "",
    }
    entry.fields = {name: value for name, value in said.items() if value} | entry.fields
    return entry


def _unknown_marks(boxes: list[Item]) -> list[str]:
    odd = [box for box in boxes if box.symbol not in ("", "x", "X")]
    return [f"line {box.line}: the mark [{box.symbol}] is unknown, so not done" for box in odd]


def _unboxed(root: Section, reading: ParsedPlan, phases: bool) -> list[Entry]:
    sections = root.walk()
    titled = [each for each in sections if each.label.kind or each.label.is_task]
    entries: dict[str, Entry] = {}
    top = min((each.level for each in titled), default=0)
    for section in (each for each in titled if each.level == top):
        if first := entries.get(section.label.id):
            again = f"line {section.line}: `{first.id}` was already described on line {first.line}"
            reading.warnings.append(again)
        entries.setdefault(section.label.id, _of_section(section, []))
    return list(entries.values()) or _listed(sections, phases)


def _listed(sections: list[Section], phases: bool) -> list[Entry]:
    """The items of a list of phases. Only a roadmap's may be any list, or else any headings."""
    items = [(item, each) for each in sections for item in each.items if item.indent < 2]
    named = [(i, s) for i, s in items if i.ordered and (i.label.kind or _PHASE_FILE.match(i.text))]
    if named or not phases:
        return [_of_item(item, section) for item, section in named]
    if numbered := [each for each in sections if each.label.id]:
        return [_of_section(each, []) for each in numbered if each.level == numbered[0].level]
    for item, section in items:
        below = section.lines[item.line - section.line :]
        ends = (n for n, line in enumerate(below) if line.strip() and not line[0].isspace())
        item.body = below[: next(ends, len(below))]
    chosen = [(item, section) for item, section in items if item.ordered] or items
    return [_of_item(item, section) for item, section in chosen] or [
        _of_section(each, []) for each in sections if each.level == 2
    ]
