"""Where a model came from: enough to read the next file alike, and to fit again with the same choices."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from gmm_core.anomalies.context.framing import Framing
from gmm_core.data.options import AUTOMATIC, Reading, ReadOptions
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.prepare.rollup import RollUp
from gmm_core.data.table import Table
from gmm_core.segments.search import Settings


@dataclass(frozen=True)
class Provenance:
    source: str  # the file's name, without its folder
    digest: str  # of its content and the options
    fitted_on: date
    choices: Choices
    options: ReadOptions = AUTOMATIC  # what the user told the reader
    seed: int = 0
    settings: Settings | None = None  # of a search for segments
    k: int | None = None  # the number of segments, if the user chose it
    roll_up: RollUp | None = None  # if the file was a log
    last_number: int = 0  # the highest that a segment has had in the models that this one carries on
    reading: Reading = Reading()  # of the file; for a roll-up, that is the log
    framing: Framing = Framing()  # of a detector
    include: tuple[str, ...] = ()  # this and the next four are the plan's fields of the same names
    total: str | None = None
    normal: str | None = None
    costs: tuple[float, float] | None = None
    recall_by: str | None = None
    joined: tuple[int, ...] = ()  # the numbers of segments that the user joined from several

    @classmethod
    def of(cls, table: Table, choices: Choices, **others: Any) -> "Provenance":
        """Of a fit made today."""
        name = table.name.encode(errors="replace").decode()  # a file's name need not be valid Unicode
        return cls(name, table.digest, date.today(), choices, **others)
