"""OpenAPI 2, 3.0 and 3.1, compared by what they say about requests and responses."""
