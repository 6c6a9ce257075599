"""A draft to a column: by a model's reading if there is one, and else by a guess, with its alternative."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gmm_core.data.cells import MARKERS, among, holds_dates, sample_of
from gmm_core.data.numbers import CLOCK
from gmm_core.data.options import ColumnReading, ReadOptions
from gmm_core.data.read import roles
from gmm_core.data.read.columns import column_of, date_column, is_code
from gmm_core.data.read.dates import are_numbered_names, date_forms
from gmm_core.data.read.drafts import Draft, markers
from gmm_core.data.read.roles import Guess
from gmm_core.data.table import Column, Doubt
from gmm_core.data.wording import listed
from gmm_core.errors import InputError
from gmm_core.notes import Note

UNTICKED_SHARE = 0.05  # with fewer empty cells, one value throughout is a constant with a few slips
_LARGEST_TICK = 30  # survey tools tick a box with 1, or with the number of the choice
AS_ROLE = {"measure": "a measure", "category": "a category", "id": "an identifier", "date": "a date"}
AS_ROLE |= {"text": "text", "constant": "a constant"}

Judged = tuple[Column, list[Doubt]]


def judge(draft: Draft, codes: tuple[float, ...], first: bool, options: ReadOptions) -> Judged:
    """Give a column its role and values, with the fill `codes` set aside."""
    style, chosen = draft.style, dict(options.roles).get(draft.name)
    if draft.known:
        how = replace(draft.known, name=draft.name, decimal=style.decimal, unit=style.unit, fill_codes=codes)
        return replace(column_of(draft, how, options), reason="as when the model was fitted"), []
    numeric = draft.numbers is not None
    how = ColumnReading(draft.name, "text", numeric, style.decimal, style.unit, style.currency, codes)
    if chosen in (None, "date") and (dated := _dates(draft, how, bool(chosen), options)):
        return dated
    if chosen == "date":
        raise InputError(f"Column '{draft.name}' cannot be a date: its cells are in no known form of date.")
    guess = Guess(chosen, "your choice") if chosen else None
    column, guess = _numbers(draft, how, guess, first, options) if numeric else _words(draft, how, guess, options)
    if chosen == "measure" and (column.numbers is None or column.absent.all()):
        raise InputError(f"Column '{draft.name}' cannot be a measure: it holds no numbers.")
    return replace(column, reason=guess.reason), role_doubts(draft.name, guess)


def role_doubts(name: str, guess: Guess) -> list[Doubt]:
    if not guess.rival:
        return []
    note = Note("role", f"Took '{name}' for {AS_ROLE[guess.role]}: {guess.reason}.", guess.warns)
    return [Doubt(name, note, f"Make it {AS_ROLE[guess.rival]}", "roles", (name, guess.rival))]


def with_ratings(columns: list[Column], drafts: list[Draft], options: ReadOptions) -> list[Column]:
    """A rating on which nobody used the low end stays a measure, like the ratings around it."""
    judged, chosen = list(columns), dict(options.roles)
    for j, (column, draft) in enumerate(zip(columns, drafts, strict=True)):
        if column.numbers is None or column.reading is None or draft.known or column.name in chosen:
            continue
        if 2 < len(column.levels) <= roles.FEW_VALUES:
            near = [c.numbers for c in columns[max(j - 3, 0) : j + 4] if c.role == "measure" and c.numbers is not None]
            if roles.on_a_rating_scale(column.numbers, near):
                rating = column_of(draft, replace(column.reading, role="measure"), options)
                judged[j] = replace(rating, reason="a rating like its neighbours")
    return judged


def _dates(draft: Draft, how: ColumnReading, chosen: bool, options: ReadOptions) -> Judged | None:
    guess = Guess("date", "your choice" if chosen else "dates")
    if not chosen and not holds_dates(draft.cells):
        if date_forms(draft.sample):
            if are_numbered_names(draft.sample) or (
                draft.numbers is not None and roles.names_an_identifier(draft.name)
            ):
                return None
        elif (
            draft.numbers is not None
            and roles.names_a_time(draft.name)
            and roles.counts_time(draft.numbers, draft.name)
        ):
            guess = Guess("date", "days or seconds that are counted from a start, going by the name", "measure")
        else:
            return None
    day_first = draft.style.decimal == "," or not any("/" in cell for cell in draft.sample[:1])
    column, doubt = date_column(draft, replace(how, role="date", fill_codes=(), day_first=day_first), options)
    unread = 0 if column.unread is None else column.unread.sum()
    if unread > len(column.absent) - column.missing or (column.absent.all() and not holds_dates(draft.cells)):
        return None
    doubts = role_doubts(draft.name, guess)
    if doubt:
        taken, other = ("day", "month") if day_first else ("month", "day")
        note = Note(
            "ambiguous", f"Ambiguous: dates such as '{doubt}' in '{draft.name}' were read with the {taken} first.", True
        )
        doubts.append(Doubt(draft.name, note, f"Read the {other} first", "day_first", not day_first))
    return replace(column, reason=guess.reason), doubts


def _numbers(
    draft: Draft, how: ColumnReading, guess: Guess | None, first: bool, options: ReadOptions
) -> tuple[Column, Guess]:
    assert draft.numbers is not None
    chosen, seen = guess is not None, np.isfinite(draft.numbers)
    if how.fill_codes:
        seen &= ~is_code(draft.numbers, draft.cells, how.fill_codes)
    values = draft.numbers if seen.all() else draft.numbers[seen]
    if guess is None and how.unit == CLOCK:
        guess = roles.duration_role(values)
    guess = guess or roles.number_role(draft.name, values, draft.shapes, first)
    if guess.role in ("id", "text"):  # 999 is an identifier like any other
        how = replace(how, fill_codes=())
    column = column_of(draft, replace(how, role=guess.role), options)
    is_tick = len(column.levels) == 1 and values[0] in range(1, _LARGEST_TICK) and not how.fill_codes
    if (is_tick and _has_unticked(column)) or (chosen and guess.role == "category" and column.unread is not None):
        return _words(draft, replace(how, numeric=False, fill_codes=()), guess if chosen else None, options)
    return column, guess


def _words(draft: Draft, how: ColumnReading, guess: Guess | None, options: ReadOptions) -> tuple[Column, Guess]:
    chosen = guess is not None
    if _is_code_list(draft.sample):
        how = replace(how, levels=("NA",))
    if guess is None and draft.currencies:
        guess = Guess("text", f"amounts in several currencies ({listed(draft.currencies)})", "measure", warns=True)
    if guess is None:
        some = sample_of(draft.cells, 20_000)
        some = some.filter(
            ~among(some, markers(MARKERS - {level.lower() for level in how.levels}, options, draft.name))
        )
        guess = roles.text_role(draft.name, pc.count_distinct(pc.utf8_lower(some)).as_py(), len(some), draft.sample)
    column = column_of(draft, replace(how, role=guess.role), options)
    if column.codes is None:
        return column, guess
    how = replace(how, role=guess.role, levels=tuple(level for level in column.levels if level.lower() in MARKERS))
    if len(column.levels) == 1 and _has_unticked(column) and not (chosen and guess.role == "constant"):
        how = replace(how, role="category", empty_level="(empty)" if column.levels[0].lower() == "no" else "no")
        return column_of(draft, how, options), guess if chosen else Guess("category", "a tick, or else nothing")
    if not chosen:  # the whole column has now been seen
        guess = roles.level_role(len(column.levels))
    return replace(column, role=guess.role, reading=replace(how, role=guess.role)), guess


def _has_unticked(column: Column) -> bool:
    return column.unread is None and column.missing >= max(2, UNTICKED_SHARE * len(column.absent))


def _is_code_list(sample: list[str]) -> bool:
    """Whether the cells are codes such as DE, EU or APAC, among which NA is Namibia or North America."""
    values = set(sample) - {"NO", "YES", "OK", "ON", "OFF"}
    short = [value for value in values if 2 <= len(value) <= 5 and value.isalpha() and value.isupper()]
    return len(short) >= 0.9 * len(values) and any(len(v) == 2 or v in ("EMEA", "APAC") for v in short)
