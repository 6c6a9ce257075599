"""Cells to a column, by a reading that is already settled."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from gmm_core.data.cells import (
    MARKERS,
    NUMBER_MARKERS,
    Cells,
    as_text,
    holds_dates,
    holds_numbers,
    marked,
    sample_of,
    where,
)
from gmm_core.data.levels import level_key, number_levels, text_levels
from gmm_core.data.numbers import NumberStyle, parse_numbers
from gmm_core.data.options import ColumnReading, ReadOptions
from gmm_core.data.read.dates import counted_dates, date_forms, parse_dates
from gmm_core.data.read.drafts import Draft, markers
from gmm_core.data.table import Column

_LISTED = ("category", "constant")
_DATE_SHARE = 0.1  # of the cells are enough, where the column is known to hold dates


def read_column(cells: Cells, how: ColumnReading, options: ReadOptions) -> Column:
    """Another piece of a column."""
    style = NumberStyle(how.decimal or ".", how.unit, how.currency)
    numbers, bare = parse_numbers(cells, style) if how.numeric else (None, False)
    sample = sample_of(cells).to_pylist() if how.role == "date" else []
    return column_of(Draft(how.name, cells, sample, [], style, numbers=numbers, bare=bare), how, options)


def column_of(draft: Draft, how: ColumnReading, options: ReadOptions) -> Column:
    """The column, without a reason for its role."""
    if how.role == "date":
        return date_column(draft, how, options)[0]
    if draft.numbers is None or not how.numeric:
        return _text_column(draft.cells, how, options)
    column = _number_column(draft, draft.numbers, how, options)
    if how.role in ("id", "text") and not draft.bare:  # a letter in a code is no fault
        return replace(_text_column(draft.cells, how, options), numbers=column.numbers)
    return column


def date_column(draft: Draft, how: ColumnReading, options: ReadOptions) -> tuple[Column, str]:
    """The column as dates, and a cell such as 01/02/2024 if only `how` settled its order."""
    dates, day_first, doubt = None, None, ""
    forms = [] if holds_dates(draft.cells) else date_forms(draft.sample, _DATE_SHARE)
    if forms or holds_dates(draft.cells):
        dates, day_first, doubt = parse_dates(draft.cells, forms, options.day_first, bool(how.day_first))
    elif draft.numbers is not None:
        dates = counted_dates(draft.numbers)
    if dates is None:
        dates = np.full(len(draft.cells), np.datetime64("NaT", "us"))
    absent, how = np.isnat(dates), replace(how, day_first=day_first)
    unread = _unread(draft.cells, absent, how, options)
    return Column(how.name, "date", "", draft.cells, absent, dates=dates, reading=how, unread=unread), doubt


def is_code(numbers: np.ndarray, cells: Cells, codes: tuple[float, ...]) -> np.ndarray:
    """Which numbers are fill codes. Single precision holds -999.9 only roughly."""
    return np.isin(numbers, np.array(codes, np.float32 if pa.types.is_float32(cells.type) else float))


def _unread(cells: Cells, failed: np.ndarray, how: ColumnReading, options: ReadOptions) -> np.ndarray | None:
    if holds_numbers(cells) or np.count_nonzero(failed) == cells.null_count:
        return None
    unread = failed.copy()
    unread[failed] = ~marked(as_text(where(cells, failed)), markers(NUMBER_MARKERS, options, how.name))
    return unread if unread.any() else None


def _number_column(draft: Draft, numbers: np.ndarray, how: ColumnReading, options: ReadOptions) -> Column:
    absent, unread, infinite = ~np.isfinite(numbers), None, 0
    if absent.any():
        unread, infinite = _unread(draft.cells, np.isnan(numbers), how, options), int(np.isinf(numbers).sum())
    if how.fill_codes:
        absent |= is_code(numbers, draft.cells, how.fill_codes)
    if how.fill_codes or infinite:
        numbers = np.where(absent, np.nan, numbers)
    if "inf" in options.markers(how.name)[0]:
        infinite = 0
    codes, levels = number_levels(numbers) if how.role in _LISTED else (None, ())
    return Column(
        how.name, how.role, "", draft.cells, absent, numbers, codes, levels,
        reading=how, bare=draft.bare, infinite=infinite, unread=unread,
    )  # fmt: skip


def _text_column(cells: Cells, how: ColumnReading, options: ReadOptions) -> Column:
    text = as_text(cells)
    missing = markers(MARKERS - {level.lower() for level in how.levels}, options, how.name)
    if how.role not in _LISTED:
        return Column(how.name, how.role, "", cells, marked(text, missing), reading=how)
    codes, levels = text_levels(text, missing, merge=not options.keep_spellings)
    if how.empty_level is not None:
        keys = [level_key(level) for level in levels]
        if level_key(how.empty_level) in keys:
            codes = np.where(codes < 0, keys.index(level_key(how.empty_level)), codes)
        else:
            codes, levels = codes + 1, (how.empty_level, *levels)
    return Column(how.name, how.role, "", cells, codes < 0, None, codes, levels, reading=how)
