"""Calls a project's functions on recorded and generated inputs, in a confined process."""
