"""A module per tool: its flags, and what its events mean."""
