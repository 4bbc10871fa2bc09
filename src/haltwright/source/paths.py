"""The role of a file in its project."""

import re

_TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|testdata|unit_?tests|[\w-]+_tests)/"
    r"|(^|/)(test_[^/]*|[^/]*_tests?|tests?|conftest)\.\w+$"
    r"|\.(test|spec)\.\w+$|Tests?\.java$"
)


def is_test_path(path: str) -> bool:
    """Whether a file holds tests or their fixtures, going by the usual names."""
    return bool(_TEST_PATH.search(path))
