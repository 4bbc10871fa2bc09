"""The fleet's jobs as Temporal activities, with a workflow for each repository."""
