"""JUnit XML, in the many shapes that tools write it."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from haltwright.checks.formats.base import Format, Invocation, NoMeasurement, of_cases
from haltwright.model.measurement import Case, Measurement, Outcome
from haltwright.model.text import one_line
from haltwright.system.process import Finished


class JUnit(Format):
    name = "junit"
    runs_tests = True

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        reports = invocation.reports(finished)
        return of_cases((case for text in reports for case in cases(text, invocation)), finished)


def cases(text: str, invocation: Invocation) -> Iterator[Case]:
    start = re.search(r"<testsuites?\b", text)
    end = [*re.finditer(r"</testsuites?>|<testsuites?\b[^>]*/>", text)]
    if not start or not end:
        raise NoMeasurement("left no complete JUnit report")
    try:
        root = ElementTree.fromstring(text[start.start() : end[-1].end()])
    except ElementTree.ParseError as error:
        raise NoMeasurement(f"left a JUnit report that is not valid XML ({error})") from None
    return (_case(element, invocation) for element in root.iterfind(".//{*}testcase"))


def _case(element: ElementTree.Element, invocation: Invocation) -> Case:
    details = {child.tag.rpartition("}")[2]: child for child in element}
    failure = details.get("failure", details.get("error"))
    outcome: Outcome = "passed"
    message = ""
    if failure is not None:
        message = failure.get("message") or failure.text or ""
        outcome = "uncollected" if message == "collection failure" else "failed"
    elif "skipped" in details:
        outcome = "xfailed" if "xfail" in details["skipped"].get("type", "") else "skipped"
    line = element.get("line", "")
    name = "::".join(filter(None, [element.get("classname"), element.get("name")]))
    return Case(
        id=invocation.portable(name),
        outcome=outcome,
        path=invocation.path(element.get("file", "")),
        line=int(line) if line.isdigit() else 0,
        message=one_line(invocation.portable(message), 500),
    )
