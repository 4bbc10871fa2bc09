"""The logic of each command, in the module of its name, and the library's functions.

`fleet` and `pr` are in the package `fleet`, and `report` is in the package `report`.
"""
