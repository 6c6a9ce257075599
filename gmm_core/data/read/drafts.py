"""A first look at each column: a sample, its decimal mark, and its numbers if it holds any."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from gmm_core.data.cells import NUMBER_MARKERS, Cells, holds_numbers, is_text, marked, sample_of
from gmm_core.data.levels import level_key
from gmm_core.data.numbers import (
    CLOCK,
    DURATION,
    SHORTENED,
    Evidence,
    NumberStyle,
    are_shortened,
    common_unit,
    currency_of,
    decimal_evidence,
    parse_numbers,
    reads,
    shapes_of,
    without_power,
)
from gmm_core.data.options import ColumnReading, ReadOptions
from gmm_core.data.read.roles import RECURRING

T = TypeVar("T")
R = TypeVar("R")

STRAY_SHARE = 0.1  # of the cells may be something else, in a column of numbers or of one currency
OVERRULING_SHARE = 0.2  # of the cells with a mark must prove it, to go against a model's: a few typing slips do not
FEW_LEVELS = 10  # so few different cells that are not all plain numbers are the levels of a category
TEXT_SAMPLE, TYPED_SAMPLE = 1000, 200  # cells. Typed ones have no spelling to learn
_THREADED_ROWS = 20_000
_OUT_OF = re.compile(r"\d( / \d+)$")
_LASTING = re.compile(r"(?i)duration|elapsed|length|spent|taken|worked|dauer|durée|duración")


@dataclass(frozen=True)
class Draft:
    """A column whose cells have been looked at, but which has no role yet."""

    name: str
    cells: Cells
    sample: list[str]  # trimmed, without markers of a missing cell
    shapes: list[str]  # of the sample, without its unit
    style: NumberStyle
    evidence: Evidence = Evidence()
    known: ColumnReading | None = None  # how a model read it
    numbers: np.ndarray | None = None
    bare: bool = False
    currencies: tuple[str, ...] = ()  # if no one of them prevails

    def keep(self, rows: np.ndarray, options: ReadOptions) -> "Draft":
        """Only the rows where the mask holds."""
        seen = look_at(self.name, self.cells.filter(rows), options, self.known)
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, cells=seen.cells, sample=seen.sample, shapes=seen.shapes, numbers=numbers)


def each(work: Callable[[T], R], items: Sequence[T], rows: int) -> list[R]:
    """`work` on each column, in threads if the columns are long enough to pay for them."""
    if rows < _THREADED_ROWS:
        return list(map(work, items))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def markers(usual: frozenset[str], options: ReadOptions, column: str) -> frozenset[str]:
    """A column's markers of a missing cell, after the user's additions and exceptions."""
    added, spared = options.markers(column)
    return (usual | added) - spared


def look_at_all(names: list[str], columns: list[Cells], options: ReadOptions) -> list[Draft]:
    """Sample every column. A model's reading of a column is dropped if the user now gives it another role."""
    chosen, earlier = dict(options.roles), options.reading.columns if options.reading else ()
    exact, alike = {how.name: how for how in earlier}, {level_key(how.name): how for how in earlier}

    def look(j: int) -> Draft:
        known = (exact.get(names[j]) or alike.get(level_key(names[j]))) if earlier else None
        return look_at(
            names[j], columns[j], options, known if known and chosen.get(names[j], known.role) == known.role else None
        )

    return each(look, range(len(names)), len(columns[0]))


def look_at(name: str, cells: Cells, options: ReadOptions, known: ColumnReading | None = None) -> Draft:
    """Sample the cells for their unit and their decimal mark."""
    missing = markers(NUMBER_MARKERS, options, name)
    sample = sample_of(cells, TEXT_SAMPLE if is_text(cells) else TYPED_SAMPLE).to_pylist()
    if found := {cell for cell in set(sample) if not cell or cell.lower() in missing}:
        sample = [cell for cell in sample if cell not in found]
    if len(sample) < 20 and len(cells) > 1000 and is_text(cells):  # nearly all missing
        sample = sample_of(cells.filter(~marked(cells, missing))).to_pylist()
    shapes = shapes_of(sample)
    if not is_text(cells):
        style = NumberStyle(unit=CLOCK if pa.types.is_duration(cells.type) else "")
        return Draft(name, cells, sample, shapes, style, known=known)
    unit = (known.unit if known else "") or _unit(name, sample, shapes, (name, "measure") in options.roles)
    if unit == CLOCK and known and known.unit != CLOCK:
        unit = ""
    if unit == CLOCK:
        shapes = [DURATION.sub("1", shape) for shape in shapes]
    elif unit == SHORTENED:
        shapes = list(map(without_power, shapes))
    elif unit:
        shaped = shapes_of([unit])[0]
        shapes = [shape.replace(shaped, "").strip() for shape in shapes]
    return Draft(name, cells, sample, shapes, NumberStyle(unit=unit), decimal_evidence(sample, shapes), known)


def _unit(name: str, sample: list[str], shapes: list[str], is_measure: bool) -> str:
    """What follows the numbers: a word, a top score or SHORTENED. Or CLOCK, for durations."""
    counts = Counter(shapes)
    if 2 * sum(count for shape, count in counts.items() if DURATION.match(shape)) > len(shapes):
        hours = [np.inf if found["d"] else int(found["h"]) for found in map(DURATION.match, sample) if found]
        lasts = np.mean(np.greater(hours, 24)) > 0.01 or np.mean(np.equal(hours, 0)) > 0.5 if hours else False
        return CLOCK if lasts or is_measure or _LASTING.search(name) else ""
    if sample and (top := _OUT_OF.search(sample[0])) and all(cell.endswith(top[1]) for cell in sample):
        return top[1].strip()
    return SHORTENED if are_shortened(counts) else common_unit(counts)


def proven_marks(drafts: list[Draft]) -> Counter[str]:
    """How many columns prove each decimal mark."""
    return Counter(draft.evidence.proven for draft in drafts if draft.evidence.proven)


def usual_mark(separator: object, columns: Iterable[Evidence]) -> str:
    """The decimal mark of a file that proves none."""
    return "," if separator == ";" and any("," in evidence.doubt for evidence in columns) else "."


def with_numbers(drafts: list[Draft], separator: object, options: ReadOptions) -> tuple[list[Draft], str]:
    """The drafts with their numbers parsed, and the decimal mark for columns that prove none."""
    marks = proven_marks(drafts) or Counter(d.evidence.likely for d in drafts if d.evidence.likely and separator != ",")
    usual = usual_mark(separator, (draft.evidence for draft in drafts))
    usual = options.decimal or max(marks, key=lambda mark: marks[mark], default=usual)
    # A later file has changed its mark if some columns prove that, and none proves that it has not.
    earlier = [(d, d.known.decimal) for d in drafts if d.known and d.known.numeric and d.evidence.proven]
    changed = any(_overrules(d) for d, _ in earlier) and all(d.evidence.proven != mark for d, mark in earlier)

    def parsed(draft: Draft) -> Draft:
        decimal = draft.evidence.proven or usual
        if draft.known and draft.known.decimal and not changed and not _overrules(draft):
            decimal = draft.known.decimal
        return _parsed(replace(draft, style=replace(draft.style, decimal=options.decimal or decimal)), options)

    return each(parsed, drafts, len(drafts[0].cells)), usual


def _overrules(draft: Draft) -> bool:
    earlier = draft.known.decimal if draft.known else None
    return draft.evidence.proven not in ("", earlier) and draft.evidence.share >= OVERRULING_SHARE


def _parsed(draft: Draft, options: ReadOptions) -> Draft:
    """Parse the column if a model did, or else if its sample is numbers but for a few stray words."""
    chosen = dict(options.roles).get(draft.name) == "measure"
    if draft.known:
        if not draft.known.numeric:
            return draft
        draft = replace(draft, style=replace(draft.style, currency=draft.known.currency))
    elif is_text(draft.cells):
        numeric = {shape: count for shape, count in Counter(draft.shapes).items() if reads(shape, draft.style.decimal)}
        if not chosen and not _mostly_numbers(draft, numeric):
            return draft
        signs = Counter[str]()
        for shape, count in numeric.items():
            signs[currency_of(shape)] += count
        del signs[""]
        if signs and not chosen:
            ((sign, count),) = signs.most_common(1)
            if count < (1 - STRAY_SHARE) * signs.total():
                return replace(draft, currencies=tuple(signs))
            draft = replace(draft, style=replace(draft.style, currency=sign))
    elif not holds_numbers(draft.cells):
        return draft
    numbers, bare = parse_numbers(draft.cells, draft.style)
    return replace(draft, numbers=numbers, bare=bare)


def _mostly_numbers(draft: Draft, numeric: dict[str, int]) -> bool:
    n = len(draft.sample)
    if draft.style.unit == SHORTENED and len(set(draft.sample)) <= min(FEW_LEVELS, n / RECURRING):
        return False  # levels such as 5K and 10K
    failed = n - sum(numeric.values())
    if failed in (0, n):
        return failed < n
    words = {cell for cell, shape in zip(draft.sample, draft.shapes, strict=True) if shape not in numeric}
    distinct = len(set(draft.sample)) - len(words)
    if distinct <= FEW_LEVELS and any(character.isdigit() for word in words for character in word):
        return False  # levels such as 0, 1, 2 and 3+
    if failed <= max(STRAY_SHARE * n, n >= 5):
        return distinct > 2 or failed < 0.02 * n
    return 2 * failed <= n and len(words) <= 5 and distinct > max(4, 2 * len(words))
