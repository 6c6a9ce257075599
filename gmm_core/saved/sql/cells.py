"""From a table's cells to the numbers and codes that the mixture sees, as `Recipe.apply` makes them.

Each feature first becomes a key: its number or code, a stand-in if it is missing, or NULL if the query cannot tell
how the reader would take the cell. Rows with equal keys are scored once, and a NULL key gets no segment.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gmm_core.data.levels import BARE_NUMBER, level_key
from gmm_core.data.options import Reading, ReadOptions
from gmm_core.data.prepare.measure import Measure
from gmm_core.data.prepare.recipe import LARGEST, Category, Recipe
from gmm_core.saved.sql.dialect import Dialect

NO_NUMBER, NO_CODE = "1e300", "-1"


@dataclass(frozen=True)
class Cells:
    """`keys` are expressions over the table `t`, and all else over the keys."""

    keys: dict[str, str] = field(default_factory=dict)
    present: list[str] = field(default_factory=list)  # for each feature, whether it has a value
    values: list[str] = field(default_factory=list)  # (d,) in the model's units
    seen: list[str] = field(default_factory=list)  # (d,) whether that value counts
    codes: list[str] = field(default_factory=list)  # for each of the mixture's categories


def cells_of(recipe: Recipe, reading: Reading, sql: Dialect) -> Cells:
    cells, spikes = Cells(), []
    for j, measure in enumerate(recipe.measures, 1):
        key = f"number_{j}"
        cells.keys[key] = number_key(measure.name, measure.fill_codes, reading, sql)
        cells.present.append(f"{key} <> {NO_NUMBER}")
        cells.values.append(_scaled(measure, key, sql))
        if measure.spikes:
            spikes.append(_spike_code(measure, key, sql))
        cells.seen.append(f"{spikes[-1]} = 0" if measure.spikes else cells.present[-1])
    for j, category in enumerate(recipe.categories, 1):
        key = f"level_{j}"
        cells.keys[key] = level_code(category, reading, sql)
        cells.present.append(f"{key} <> {NO_CODE}")
        if category.scores:
            whens = " ".join(f"WHEN {code} THEN {sql.number(score)}" for code, score in enumerate(category.scores))
            cells.values.append(f"CASE {key} {whens} ELSE 0 END")
            cells.seen.append(cells.present[-1])
        else:
            cells.codes.append(key)
    cells.codes.extend(spikes)
    return cells


def column_and_text(name: str, sql: Dialect) -> tuple[str, str]:
    column = f"t.{sql.identifier(name)}"
    return column, f"TRIM({sql.cast(column, 'text')})"


def markers(name: str, reading: Reading) -> list[str]:
    """What means a missing cell in a column that was loaded as text: a blank, NA, and the user's own markers."""
    added, spared = ReadOptions(reading=reading).with_remembered().markers(name)
    return sorted(({"", "na"} - spared) | added)


def number_key(name: str, fill_codes: Sequence[float], reading: Reading, sql: Dialect, missing: str = NO_NUMBER) -> str:
    column, text = column_and_text(name, sql)
    value, words = sql.as_number(column), markers(name, reading)
    codes = [*fill_codes, *(n for marker in words if (n := _number_in(marker)) is not None)]
    usable = f"ABS({value}) <= {sql.number(LARGEST)}"  # which NaN is not
    if codes:
        usable += f" AND {value} NOT IN ({', '.join(map(sql.number, codes))})"
    absent = f"{column} IS NULL OR {value} IS NOT NULL OR LOWER({text}) IN ({', '.join(map(sql.string, words))})"
    return f"CASE WHEN {usable} THEN {value} WHEN {absent} THEN {missing} END"


def _scaled(measure: Measure, number: str, sql: Dialect) -> str:
    key = number
    if measure.shift is not None:
        key = f"SIGN({key}) * LN(1 + ABS({key}) / {sql.number(measure.shift)})"
    scaled = f"({key} - {sql.number(measure.centre)}) / {sql.number(measure.scale)}"
    if not measure.knots:
        return scaled
    knots, scores = measure.scaled(measure.knots), np.array(measure.scores)
    slopes = [1.0, *(np.diff(scores) / np.diff(knots)), 1.0]
    lines = [
        f"{sql.number(scores[i])} + {sql.number(slope)} * ({scaled} - {sql.number(knots[i])})"
        for i, slope in zip([0, *range(len(knots))], slopes, strict=True)
    ]
    whens = (
        f"WHEN {number} < {sql.number(knot)} THEN {line}" for knot, line in zip(measure.knots, lines, strict=False)
    )
    return f"CASE {' '.join(whens)} ELSE {lines[-1]} END"


def _spike_code(measure: Measure, key: str, sql: Dialect) -> str:
    near = (f"ABS({key} - {sql.number(spike)}) <= {sql.number(measure.spike_width)}" for spike in measure.spikes)
    whens = " ".join(f"WHEN {test} THEN {code}" for code, test in enumerate(near, 1))
    return f"CASE WHEN {key} = {NO_NUMBER} THEN {NO_CODE} {whens} ELSE 0 END"


def level_code(category: Category, reading: Reading, sql: Dialect) -> str:
    column, text = column_and_text(category.name, sql)
    places = category.places
    alike = {level_key(level): code for level, code in places.items()}
    empty = next((c.empty_level for c in reading.columns if c.name == category.name and c.empty_level), None)
    if alike.keys() <= {"true", "false"}:  # some databases keep these as 1 and 0
        alike |= {str(int(key == "true")): code for key, code in alike.items()}
    exact = {level: code for level, code in places.items() if not level.isascii() or alike[level_key(level)] != code}
    numbers = {sql.number(value): code for key, code in alike.items() if (value := _number_in(key)) is not None}
    words = {key: code for key, code in alike.items() if _number_in(key) is None}
    return " ".join(
        [
            f"CASE WHEN {column} IS NULL OR {text} = '' THEN {places.get(empty or '', NO_CODE)}",
            *_whens(text, {sql.string(level): code for level, code in exact.items()}),
            *_whens(f"LOWER({text})", {sql.string(key): code for key, code in words.items()}),
            *_whens(sql.text_as_number(text), numbers),
            f"WHEN {sql.is_plain(text)} THEN {NO_CODE} END",
        ]
    )


def _whens(subject: str, codes: dict[str, int]) -> list[str]:
    by_code: dict[int, list[str]] = {}
    for value, code in codes.items():
        by_code.setdefault(code, []).append(value)
    return [f"WHEN {subject} IN ({', '.join(values)}) THEN {code}" for code, values in by_code.items()]


def _number_in(key: str) -> float | None:
    return float(key) if BARE_NUMBER.fullmatch(key) else None
