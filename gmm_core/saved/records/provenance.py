"""Where a model came from: the file, how it was read, and the user's choices."""

from datetime import date
from typing import Annotated

from msgspec import Meta, field

from gmm_core.anomalies.context.framing import Framing
from gmm_core.data.options import ColumnReading, Reading, ReadOptions
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.prepare.rollup import RollUp
from gmm_core.saved.provenance import Provenance
from gmm_core.saved.records.base import Counting, Number, Record, Whole
from gmm_core.segments.search import Settings

Seed = Annotated[int, Meta(ge=0)]


class ColumnReadingRecord(Record):
    holds = ColumnReading

    name: str
    role: str
    numeric: bool
    decimal: str | None
    unit: str
    currency: str
    fill_codes: tuple[Number, ...]
    day_first: bool | None
    levels: tuple[str, ...]
    empty_level: str | None


class _Overrides(Record):
    encoding: str | None
    separator: str | None
    sheet: str | None
    header_line: Whole | None
    missing: tuple[str, ...]
    not_missing: tuple[str, ...]
    keep_all_rows: bool
    keep_spellings: bool


class ReadingRecord(_Overrides):
    holds = Reading

    columns: tuple[ColumnReadingRecord, ...]
    header: tuple[str, ...] = ()


class ReadOptionsRecord(_Overrides):
    holds = ReadOptions

    decimal: str | None
    day_first: bool | None
    keep_fill_codes: bool
    roles: tuple[tuple[str, str], ...]
    set_aside: tuple[Whole, ...] = ()
    put_back: tuple[Whole, ...] = ()
    reading: ReadingRecord | None = None


class ChoicesRecord(Record):
    holds = Choices

    columns: tuple[str, ...]
    exclude: tuple[str, ...]
    outcome: str | None
    weight: str | None
    logs: tuple[tuple[str, bool], ...]
    count: str | None = None


class SettingsRecord(Record):
    holds = Settings

    k: tuple[Counting, ...]
    structures: tuple[str, ...]
    family: str | None
    seed: Seed
    all_candidates: bool = False


class RollUpRecord(Record):
    holds = RollUp

    per: str
    date: str | None
    amount: Annotated[tuple[str, ...], Meta(max_length=2)]
    order: str | None
    mix: str | None
    mix_levels: tuple[str, ...]
    carried: tuple[str, ...]
    numbered_days: bool = False


class FramingRecord(Record):
    holds = Framing

    given: tuple[str, ...] = ()
    time: str | None = None
    no_context: bool = False


class ProvenanceRecord(Record):
    holds = Provenance

    source: str
    digest: str
    fitted_on: date
    choices: ChoicesRecord
    options: ReadOptionsRecord
    seed: Seed
    settings: SettingsRecord | None
    k: Counting | None
    roll_up: RollUpRecord | None = None
    last_number: Whole = 0
    reading: ReadingRecord = field(default_factory=lambda: ReadingRecord.of(Reading()))
    framing: FramingRecord = field(default_factory=FramingRecord)
    include: tuple[str, ...] = ()
    total: str | None = None
    normal: str | None = None
    costs: tuple[Number, Number] | None = None
    recall_by: str | None = None
    joined: tuple[Counting, ...] = ()
