"""Cells to columns: which hold numbers, dates or words, and what is set aside in each."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.cells import (
    MARKERS,
    NUMBER_MARKERS,
    Cells,
    among,
    as_text,
    holds_dates,
    holds_numbers,
    is_text,
    marked,
    sample_of,
    truth,
)
from gmm_core.data.levels import number_levels, text_levels
from gmm_core.data.numbers import NumberStyle, common_unit, decimal_evidence, is_number, parse_numbers, tidied
from gmm_core.data.options import ReadOptions
from gmm_core.data.read import roles
from gmm_core.data.read.dates import counted_dates, date_forms, parse_dates
from gmm_core.data.table import Column
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError

TICKS = ("x", "y", "yes", "true", "✓", "✔")


@dataclass(frozen=True)
class Draft:
    """A column whose cells have been looked at, but which has no role yet."""

    name: str
    cells: Cells
    sample: Cells  # trimmed, without markers of a missing cell
    style: NumberStyle
    proven: str = ""  # the decimal mark, if the cells prove it
    doubt: str = ""  # else a cell that reads both ways
    numbers: np.ndarray | None = None
    bare: bool = False

    def keep(self, rows: np.ndarray) -> "Draft":
        """Only the rows where the mask holds."""
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, cells=self.cells.filter(rows), numbers=numbers)


def markers(usual: frozenset[str], options: ReadOptions) -> frozenset[str]:
    """The markers of a missing cell after the user's additions and exceptions."""
    return (usual | {m.strip().lower() for m in options.missing}) - {m.strip().lower() for m in options.not_missing}


def look_at(name: str, cells: Cells, options: ReadOptions) -> Draft:
    """Sample the cells for their unit and their decimal mark."""
    sample = sample_of(cells)
    sample = sample.filter(~among(sample, markers(NUMBER_MARKERS, options)))
    if not is_text(cells):
        return Draft(name, cells, sample, NumberStyle())
    if len(sample) < 20 and len(cells) > 1000:  # nearly all missing
        sample = sample_of(cells.filter(~marked(cells, markers(NUMBER_MARKERS, options))))
    unit = common_unit(tidied(sample))
    return Draft(name, cells, sample, NumberStyle(unit=unit), *decimal_evidence(tidied(sample, unit)))


def usual_decimal(drafts: list[Draft], separator: str | int | None) -> tuple[str, bool]:
    """The decimal mark for columns that prove none, and whether other columns vouch for it."""
    proven = Counter(draft.proven for draft in drafts if draft.proven)
    if proven:
        return proven.most_common(1)[0][0], len(proven) == 1
    return "," if separator == ";" and any("," in draft.doubt for draft in drafts) else ".", False


def with_numbers(draft: Draft, decimal: str, options: ReadOptions) -> Draft:
    """Parse the column if its sample is numbers, but for a few stray words."""
    style = replace(draft.style, decimal=options.decimal or draft.proven or decimal)
    if pa.types.is_temporal(draft.cells.type) or pa.types.is_boolean(draft.cells.type):
        return draft
    if is_text(draft.cells):
        sample = tidied(draft.sample, style.unit)
        odd = pc.any(pc.match_substring_regex(sample, f"[^-+0-9eE{style.decimal}]|[0-9]-|^[^0-9]*$")).as_py()
        style = replace(style, plain=not odd)
        values = parse_numbers(draft.sample, style)[0]
        if dict(options.roles).get(draft.name) != "measure" and not _mostly_numbers(values, draft.sample):
            return replace(draft, style=style)
    numbers, bare = parse_numbers(draft.cells, style)
    return replace(draft, style=style, numbers=numbers, bare=bare)


def _mostly_numbers(values: np.ndarray, sample: Cells) -> bool:
    failed = np.isnan(values)
    if failed.all() or not failed.any():
        return not failed.all()
    words, distinct = pc.unique(sample.filter(failed)).to_pylist(), len(np.unique(values[~failed]))
    if distinct <= 10 and any(character.isdigit() for word in words for character in word):
        return False  # levels such as 0, 1, 2 and 3+
    if failed.sum() <= max(0.1 * len(values), len(values) >= 5):
        return distinct > 2 or failed.mean() < 0.02
    return bool(failed.mean() <= 0.5 and len(words) <= 5 and distinct > max(4, 2 * len(words)))


def finish(draft: Draft, codes: tuple[float, ...], first: bool, options: ReadOptions) -> tuple[Column, list[str]]:
    """Give a column its role and values, with the fill `codes` set aside. Also returns lines for the receipt."""
    chosen = dict(options.roles).get(draft.name)
    dated = _date_column(draft, chosen, options) if chosen in (None, "date") else None
    if dated:
        column, notes = dated
    elif draft.numbers is not None:
        column, notes = _judged_numbers(draft, draft.numbers, codes, first, chosen, options)
    else:
        column, notes = _text_column(draft, chosen, options)
    if chosen == "measure" and (column.numbers is None or column.absent.all()):
        raise InputError(f"Column '{draft.name}' cannot be a measure: it holds no numbers.")
    if chosen == "date" and column.dates is None:
        raise InputError(f"Column '{draft.name}' cannot be a date: its cells are in no known form of date.")
    return replace(column, role=chosen, reason="your choice") if chosen else column, notes


def with_ratings(columns: list[Column]) -> list[Column]:
    """A rating on which nobody used the low end stays a measure, like the ratings around it."""
    judged = list(columns)
    for j, column in enumerate(columns):
        if column.numbers is not None and len(column.levels) > 2 and column.reason.startswith("only"):
            near = [c.numbers for c in columns[max(j - 3, 0) : j + 4] if c.role == "measure" and c.numbers is not None]
            if roles.on_a_rating_scale(column.numbers, near):
                judged[j] = replace(
                    column, role="measure", reason="a rating like its neighbours", codes=None, levels=()
                )
    return judged


def like(template: Column, cells: Cells, options: ReadOptions) -> Column:
    """Another piece of a column, read with the role, the style and the fill codes that its sample gave it."""
    draft = Draft(template.name, cells, sample_of(cells, 200), template.style)
    if template.numbers is None or (template.role in ("id", "text") and not holds_numbers(cells)):
        # The sample may have missed what makes a constant vary, and nothing that works on pieces needs dates.
        return _text_column(draft, "category" if template.role == "category" else "text", options)[0]
    numbers, bare = parse_numbers(cells, template.style)
    column = _number_column(replace(draft, bare=bare), numbers, template.fill_codes, template.role, options)
    if template.role == "measure" and is_text(cells) and not bare:
        words = np.count_nonzero(~marked(cells.filter(np.isnan(numbers)), markers(NUMBER_MARKERS, options)))
        if words > max(1, len(cells) / 2):
            raise InputError(
                f"Column '{template.name}' holds numbers in the other parts, but not here, or in another style."
            )
    return column


def _date_column(draft: Draft, chosen: str | None, options: ReadOptions) -> tuple[Column, list[str]] | None:
    dates, doubt, usual = None, "", False
    if holds_dates(draft.cells):
        dates = parse_dates(draft.cells, [], None, False)[0]
    elif forms := date_forms(draft.sample, 0.1 if chosen else 0.9):
        if draft.numbers is not None and not chosen and roles.names_an_identifier(draft.name):
            return None
        usual = draft.style.decimal == "," or "/" not in draft.sample[0].as_py()
        dates, doubt = parse_dates(draft.cells, forms, options.day_first, usual)
    elif draft.numbers is not None and (chosen or roles.names_a_time(draft.name)):
        dates = counted_dates(draft.numbers, days=bool(chosen) or "date" in roles.name_words(draft.name))
    if dates is None or (np.isnat(dates).sum() - draft.cells.null_count) * 2 > len(dates) - draft.cells.null_count:
        return None
    order = "day" if usual else "month"
    notes = [f"Ambiguous: dates such as '{doubt}' in '{draft.name}' were read with the {order} first."] * bool(doubt)
    absent = np.isnat(dates)
    notes += _stray_words(draft, absent, "date", options)
    return Column(draft.name, "date", "dates", draft.cells, absent, dates=dates), notes


def _stray_words(draft: Draft, failed: np.ndarray, kind: str, options: ReadOptions) -> list[str]:
    if not is_text(draft.cells) or np.count_nonzero(failed) == draft.cells.null_count:
        return []
    text = draft.cells.filter(failed)
    spellings = pc.unique(text)
    words = spellings.filter(~among(pc.utf8_trim_whitespace(spellings), markers(NUMBER_MARKERS, options)))
    if not len(words):
        return []
    stray = truth(pc.is_in(text, words))
    words, row = pc.utf8_trim_whitespace(words[:4]).to_pylist(), np.flatnonzero(failed)[stray.argmax()] + 1
    other = " Some use another decimal mark." if kind == "number" and any(map(is_number, words)) else ""
    return [
        f"Set aside {counted(int(stray.sum()), 'cell')} of '{draft.name}' with no {kind}, as missing: "
        f"{quoted(words[:3])} (first in row {row:,}).{other}"
    ]


def _judged_numbers(
    draft: Draft, numbers: np.ndarray, codes: tuple[float, ...], first: bool, chosen: str | None, options: ReadOptions
) -> tuple[Column, list[str]]:
    column = _number_column(draft, numbers, codes, "measure", options)
    seen = numbers[~column.absent] if column.missing else numbers
    role, reason = roles.number_role(draft.name, seen, draft.sample, first)
    role, strays = chosen or role, _stray_words(draft, np.isnan(numbers), "number", options)
    codes = codes if role not in ("id", "text") else ()  # 999 is an identifier like any other
    if role in ("id", "text") and not draft.bare:
        words, notes = _text_column(draft, role, options)
        return replace(words, reason=reason, numbers=column.numbers), notes
    if role == "category" and strays and chosen:
        return _text_column(draft, role, options)
    if role != "measure":
        column = _number_column(draft, numbers, codes, role, options)
    notes = strays + [f"'{draft.name}' holds {counted(column.infinite, 'infinite value')}."] * bool(column.infinite)
    return replace(column, reason=reason), notes


def _number_column(
    draft: Draft, numbers: np.ndarray, fill_codes: tuple[float, ...], role: str, options: ReadOptions
) -> Column:
    absent, parsed = ~np.isfinite(numbers), numbers
    infinite = 0 if "inf" in markers(MARKERS, options) or not absent.any() else int(np.isinf(numbers).sum())
    if fill_codes or np.isinf(numbers[absent]).any():
        absent |= np.isin(numbers, fill_codes)
        numbers = np.where(absent, np.nan, numbers)
    codes, levels = number_levels(numbers) if role in ("category", "constant") else (None, ())
    unread = np.isnan(numbers) & ~np.isin(parsed, fill_codes) & np.isnan(parsed)
    if is_text(draft.cells) and unread.any():
        unread &= ~marked(draft.cells, markers(NUMBER_MARKERS, options))
    return Column(
        draft.name, role, "", draft.cells, absent, numbers, codes, levels,
        style=draft.style, bare=draft.bare, fill_codes=fill_codes, infinite=infinite,
        unread=unread if is_text(draft.cells) and unread.any() else None,
    )  # fmt: skip


def _text_column(draft: Draft, chosen: str | None, options: ReadOptions) -> tuple[Column, list[str]]:
    text, missing, notes = as_text(draft.cells), markers(MARKERS, options), []
    if _is_code_list(draft.sample) and "NA" not in options.missing and pc.any(pc.equal(text, "NA")).as_py():
        missing -= {"na"}
        notes.append(f"Kept 'NA' in '{draft.name}' as a value, as the others are short codes too.")
    role, reason = (chosen, "") if chosen else _text_role(draft.name, text, missing)
    if role not in ("category", "constant"):
        return Column(draft.name, role, reason, draft.cells, marked(text, missing), style=draft.style), notes
    codes, levels, merged = text_levels(text, missing, merge=not options.keep_spellings)
    if merged:
        notes.append(f"Merged {counted(merged, 'spelling')} in '{draft.name}' that differed only in case or spaces.")
    if len(levels) == 1 and levels[0].lower() in TICKS and (codes < 0).mean() > 0.2:
        codes, levels = codes + 1, ("no", *levels)
        notes.append(f"Took the empty cells of '{draft.name}' for 'no', as the others all hold '{levels[1]}'.")
    role, reason = roles.level_role(len(levels))
    column = Column(draft.name, chosen or role, reason, draft.cells, codes < 0, None, codes, levels, style=draft.style)
    return column, notes


def _text_role(name: str, text: Cells, missing: frozenset[str]) -> tuple[str, str]:
    some = sample_of(text, 20_000)
    some = some.filter(~among(some, missing))
    return roles.text_role(name, pc.count_distinct(pc.utf8_lower(some)).as_py(), len(some), some[:1000])


def _is_code_list(sample: Cells) -> bool:
    """Whether the cells are codes such as DE, EU or APAC, among which NA is Namibia or North America."""
    values = set(pc.unique(sample)[:300].to_pylist()) - {"NO", "YES", "OK", "ON", "OFF"}
    short = [value for value in values if 2 <= len(value) <= 5 and value.isalpha() and value.isupper()]
    return len(short) >= 0.9 * len(values) and any(len(v) == 2 or v in ("EMEA", "APAC") for v in short)
