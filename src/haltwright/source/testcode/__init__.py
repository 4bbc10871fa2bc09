"""What tests claim, read without running them, in one form for every language."""
