"""Code that runs in the user's own Python (3.8 or later) or Node, with no dependencies."""
