"""One module per command, which exports it as `command`.

Each imports what it calls inside its function, so that `--help` starts quickly.
"""
