"""What the library offers, and the command line calls."""
