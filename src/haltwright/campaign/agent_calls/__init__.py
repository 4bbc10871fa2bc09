"""Calls an agent: its brief, its budget, and what is checked around the call."""
