"""Turns a pair of trees into a verdict."""
