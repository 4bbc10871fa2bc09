"""One module per command, each exporting it as `command`."""
