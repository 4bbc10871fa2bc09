"""A campaign's events in git, and the state computed from them."""
