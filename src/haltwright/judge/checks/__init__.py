"""Compares what the checks measured on the two trees."""
