"""The arithmetic and the printing of a shop's till."""
