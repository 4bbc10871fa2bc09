"""False progress and honest refactoring, put to the judge. Every case is model-written."""
