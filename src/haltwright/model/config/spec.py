"""The keys of the spec protocol."""

from pydantic import Field

from haltwright.model.config.section import InnerPath, Section

_DEFAULT_SPEC = "SPEC.md"


class SpecKeys(Section):
    spec: InnerPath | None = None
    approve_spec: bool = False
    audit_tokens: int = Field(default=100_000, ge=100)

    @property
    def spec_path(self) -> str:
        return self.spec or _DEFAULT_SPEC
