"""Something that the user is told beside a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Code decides by `kind`, a short fixed word such as "ambiguous", and never by the text."""

    kind: str
    text: str
    warns: bool = False  # whether it is shown in plain sight, and not with the details

    def __str__(self) -> str:
        return self.text
