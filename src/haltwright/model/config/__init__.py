"""`haltwright.toml` as validated types, a module per table."""

from haltwright.model.config.campaign import Config
from haltwright.model.config_file import FILE_NAME

__all__ = ["FILE_NAME", "Config"]
