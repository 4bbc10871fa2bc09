"""What code means: its definitions, its structure and its complexity."""
