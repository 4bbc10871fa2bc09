"""A module for each agent tool, named as `use` names it, which exports its `Session` as `TOOL`."""

from importlib import import_module

from haltwright.agents.session import Session


def session_class(name: str) -> type[Session]:
    tool: type[Session] = import_module(f"{__name__}.{name}").TOOL
    return tool
