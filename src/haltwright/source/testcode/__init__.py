"""Reads what tests assert, without running them, into one form for every language.

`reading.read_tests` is the entry point. It lowers a file's syntax to `terms`, finds its tests
(`discovery`) and interprets each one (`execution`, `evaluation`). Whatever differs between
languages is asked of a `TestSupport`, which each language fills in.
"""
