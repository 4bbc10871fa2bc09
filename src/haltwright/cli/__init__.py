"""The command line: parses arguments, calls the layers below, and prints the result."""
