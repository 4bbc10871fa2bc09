"""Drift: what a change does to specs, layers, comments and behaviour, which tests cannot see."""
