"""Runs a tool on a tree and reads its findings."""
