from haltwright.source.log_calls import has_logging
from haltwright.system.repository import Repository

CASES = [
    ("a.py", "import logging\n", True),
    ("a.py", "def f(self):\n    self._log.info('x')\n", True),
    ("a.go", 'package a\nfunc f() { slog.Info("x") }\n', True),
    ("a.rs", 'fn f() { tracing::info!("x"); }\n', True),
    ("a.ts", "console.warn('x');\n", True),
    ("A.kt", "val logger = make()\n", True),
    ("a.py", "# no logging here\nA = 'a logger'\n", False),
    ("a.py", "import math\nA = math.log(2)\ncatalog.add(A)\n", False),
    ("tests/test_a.py", "import logging\n", False),
    ("notes.md", "logging", False),
]


def test_only_code_that_names_a_logger_counts(project):
    repository = Repository.discover(project.create({"empty": ""}).path)
    for path, text, expected in CASES:
        commit = repository.write(repository.require("HEAD"), {path: text.encode()})
        assert has_logging(repository.tree(commit)) == expected, text
