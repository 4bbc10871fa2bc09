"""The name of the config file, for code that must find it without loading its types."""

FILE_NAME = "haltwright.toml"
