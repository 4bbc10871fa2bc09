"""`fleet` and `pr`: runs one campaign over many repositories, and opens pull requests."""
