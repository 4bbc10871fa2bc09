"""A campaign's events in git, and the state that they fold into."""
