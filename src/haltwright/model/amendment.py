"""A check that a person added to a campaign under way, or a mode that they changed."""

from pydantic import Field

from haltwright.model.record import Record
from haltwright.model.text import one_line


class Amendment(Record):
    key: str = Field(pattern=r"^(mode|checks\.[\w-]+)$")
    value: str  # the mode, or the check's command
    since: str = Field(pattern=r"^[0-9a-f]+$")  # it applied to what was built on this commit

    @property
    def check(self) -> str:
        """The name of the check, or "" for a change of mode."""
        return self.key.partition(".")[2]

    def __str__(self) -> str:
        if not self.check:
            return f"A person changed the mode to `{self.value}` at {self.since[:7]}."
        return (
            f"A person added the check `{self.check}` at {self.since[:7]}, so it judged only the "
            f"steps after that, and the ending: `{one_line(self.value, 200)}`."
        )
