"""Solvers' codemods: run once over a check's remaining files, then judged and reviewed."""

from haltwright.campaign.codemods.application import run_codemods

__all__ = ["run_codemods"]
