"""Mechanical fixes: screened for what may change behaviour, then judged in batches."""

from haltwright.campaign.fixers.batches import run_fixers

__all__ = ["run_fixers"]
