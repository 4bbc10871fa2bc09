"""Small projects that many tests start from."""

CALC = {
    "calc/__init__.py": """
        def add(a, b):
            return a + b


        def double(a):
            return a * 3


        def negate(a):
            return a
    """,
    "tests/test_calc.py": """
        from calc import add, double, negate


        def test_add():
            assert add(1, 2) == 3


        def test_double():
            assert double(4) == 8


        def test_negate():
            assert negate(5) == -5
    """,
}
"""One test passes and two fail."""

UNTIL_GREEN = """
until = ["tests == 0"]
replays = 1

[checks.tests]
run = "python -m pytest"
"""

FIX_DOUBLE = 'replace("calc/__init__.py", "a * 3", "a * 2")'
FIX_NEGATE = 'replace("calc/__init__.py", "return a\\n", "return -a\\n")'

TODOS = {
    "notes.txt": "TODO one\nTODO two\nTODO three\n",
    "haltwright.toml": """
        until = ["todos == 0"]

        [checks.todos]
        run = "grep -Hn TODO notes.txt"
        format = "lines"
    """,
}
"""A campaign whose check is instant."""

DO_ONE = 'write("notes.txt", Path("notes.txt").read_text().replace("TODO", "done", 1))'
