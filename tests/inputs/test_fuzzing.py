"""Damaged input gives a result or a message, and never a crash.

For a long search, set `FUZZ_EXAMPLES` to some thousands.
"""

import json
import os
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from haltwright.checks.formats.base import NoMeasurement
from haltwright.model.criterion import Comparison
from haltwright.model.errors import HaltwrightError
from tests.inputs.readers import READERS

LONG = int(os.environ.get("FUZZ_EXAMPLES", "0"))
fuzzing = settings(
    max_examples=LONG or 20,
    derandomize=not LONG,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
ODD = [
    *"\n\r\t \x0b\x0c\x1b\x85\u2028\ufeff²٣{}[]()<>\"'`*&#:,.|~-%\\/",
    *("null", "true", "[]", "{}", "[[]]", '""', "-1", "0.5", "1e999", "9" * 400, "9" * 5000),
    *("nan", "NaN", "\\ud800", "\\u0000", "2024-02-30", "1979-05-27", "!!set", "!!binary", "<<"),
]


def parts(text):
    return re.findall(r'"[^"\n]*"|\w+|\s+|.', text)


@st.composite
def damaged(draw, sample):
    pieces = draw(st.sampled_from([parts(sample), parts(sample), sample.splitlines(True)]))
    pieces, words = list(pieces), st.sampled_from(pieces) | st.sampled_from(ODD)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(pieces)))
        pieces[start : start + draw(st.integers(0, 2))] = draw(st.lists(words, max_size=2))
    return "".join(pieces).encode()


@pytest.mark.parametrize("name", READERS)
@fuzzing
@given(st.data())
def test_a_damaged_file_is_read_or_refused(name, data):
    sample, read = READERS[name]
    with suppress(HaltwrightError, NoMeasurement):
        json.dumps(str(read(data.draw(damaged(sample)))), ensure_ascii=False).encode()


@fuzzing
@given(damaged("coverage >= -80.5"))
def test_a_criterion_that_is_accepted_keeps_its_meaning_when_written_out(data):
    try:
        comparison = Comparison.parse(data.decode())
    except ValueError as error:
        assert "is not a comparison" in str(error)
    else:
        assert Comparison.parse(str(comparison)) == comparison
