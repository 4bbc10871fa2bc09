"""Shows campaigns and verdicts to people."""
