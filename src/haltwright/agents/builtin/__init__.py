"""The program behind `use = "api"`: a brief on standard input, a JSON event per line out."""
