"""Solvers' codemods: run once over a check's remaining files, then judged and reviewed."""
