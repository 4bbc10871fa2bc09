"""One campaign over many repositories, and the pull requests that it ends in."""
