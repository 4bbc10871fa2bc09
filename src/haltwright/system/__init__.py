"""Git, worktrees, files and child processes."""
