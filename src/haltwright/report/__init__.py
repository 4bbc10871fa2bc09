"""Formats campaigns and verdicts: as text, for CI services, and as the page of `report`."""
