"""`init`: look at a project, measure it, and write a config that has work to do."""
