"""`haltwright.toml` as validated types, a module per table."""

from haltwright.model.config.campaign import FILE_NAME, Config

__all__ = ["FILE_NAME", "Config"]
