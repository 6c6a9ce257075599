"""From a table to a detector: its columns, its setting, its checks and its mixtures."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gmm_core.anomalies.assessment import Assessment, findings_of, with_findings
from gmm_core.anomalies.context.effects import level_medians
from gmm_core.anomalies.context.framing import FEW_LEVELS, Frame, Framing, asked_frame, chosen_frame, with_codes
from gmm_core.anomalies.context.series import Timeline
from gmm_core.anomalies.context.setting import fit_setting, with_logs
from gmm_core.anomalies.model import AnomalyModel
from gmm_core.anomalies.score.cells import Cells
from gmm_core.anomalies.score.fitting import FEWEST_ROWS, fit_detector
from gmm_core.anomalies.score.forward import fit_forward
from gmm_core.anomalies.score.members import IN_CONTEXT
from gmm_core.anomalies.thresholds import Rule
from gmm_core.anomalies.watch import Watch, learn_watch
from gmm_core.data.prepare.recipe import MAX_LEVELS, Choices, Recipe, learn_recipe, measure_values
from gmm_core.data.table import Column, Table
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of

MOST_COPIES = 200_000  # that the counts of a table's rows may add


class Learned(NamedTuple):
    model: AnomalyModel  # at the default threshold
    rows: Assessment  # each scored by parts of the model that did not see it
    frame: Frame


def learn(
    table: Table,
    choices: Choices,
    framing: Framing,
    include: tuple[str, ...],
    good: np.ndarray | None,
    ordered: bool,
    seed: int,
    progress: Progress,
) -> Learned:
    """Fit on all rows, or on those (n,) that are known to be `good`. A sample's rows are not `ordered` as a series."""
    asked, offered = asked_frame(table, framing), _offered(table, choices)
    if spent := [name for name in asked.columns if name in _reserved(table, choices)]:
        raise InputError(f"'{spent[0]}' is the outcome or a weight, so rows cannot be judged against it.")
    recipe = _recipe(table, choices, offered, include, asked)
    rows = recipe.apply(table)
    weights = np.ones(table.n_rows) if rows.weights is None else rows.weights / rows.weights[rows.weights > 0].mean()
    # The checks learn from anomalies too, which they withstand, lest a column that restates the outcome give it away.
    watched = (weights > 0) * _copies(rows.counts, table.n_rows)
    weights = weights if good is None else weights * good
    if (n := np.count_nonzero(weights * rows.usable)) < FEWEST_ROWS:
        raise InputError(f"Finding anomalies takes at least {FEWEST_ROWS} rows to learn from, but there are {n}.")
    numbers = {measure.name: measure_values(measure, table) for measure in recipe.measures}
    frame = asked = with_codes(table, asked, numbers)
    if not framing.no_context:
        progress(0.05, "looking for context")
        # Naming the columns to judge leaves the others free to be their context, and keeps a named category judged.
        free = _offered(table, replace(choices, columns=()))
        judged = {c.name for c in recipe.categories} | {table[name].name for name in choices.columns} & set(numbers)
        frame = chosen_frame(table, asked, [c for c in free if c.name not in judged], numbers, ordered)
        if not set(frame.columns).isdisjoint(recipe.features):  # the number of a sensor, or of an hour
            recipe = _recipe(table, choices, offered, include, frame)
    if frame.columns and not recipe.measures:
        raise InputError("Rows are judged in context on their measures, and no measure is left to judge.")
    progress(0.1, "checking every column")
    # A new vendor or a new machine is no finding, but a new unit among three is, even if the amounts depend on it.
    spared = [key for key in frame.keys if frame.clock or len(table[key].as_category()[1]) > FEW_LEVELS]
    watch = learn_watch(table, [c for c in offered if c.name not in (*asked.columns, *spared)], watched)
    line = Timeline.of(table, frame.clock, frame.keys) if frame.clock else None
    if line and not frame.conditions:  # or a sensor that is stuck would pass for a level
        values = np.column_stack([numbers[measure.name] for measure in recipe.measures])
        medians = level_medians(line.series, len(line.labels), values)[line.series]
        usual = {measure.name: column for measure, column in zip(recipe.measures, medians.T, strict=True)}
        weights = weights * (Watch(watch.fences).findings(table, usual).checks < 0)
    if frame.columns:
        progress(0.15, "learning the context")
        recipe = with_logs(table, recipe, frame, line, weights, {table[name].name for name, _ in choices.logs})

    rows = recipe.apply(table)
    setting, residuals = fit_setting(table, recipe, rows, frame, line, weights)
    findings = findings_of(table, watch, recipe, residuals if setting else None)
    if np.count_nonzero(weights[findings.checks < 0]) >= FEWEST_ROWS:
        weights = weights * (findings.checks < 0)
    cells, known_good, rest = Cells.new(residuals.values, rows.codes), good is not None, part_of(progress, 0.3, 1)
    if line:
        fitted = fit_forward(cells, rows.levels, weights, line.times, known_good, seed, rest)
    else:
        # What a context leaves of a measure that it explains in full is rounding, and must not be blown up.
        designs, least = (IN_CONTEXT, rows.steps / 2) if setting else ((), 0.0)
        times = _copies(rows.counts, table.n_rows)
        shares, first = (weights / times).repeat(times), np.cumsum(times) - times
        cells = cells.take(np.arange(len(times)).repeat(times)) if len(shares) > len(times) else cells
        fitted = fit_detector(
            cells, rows.levels, shares if np.ptp(shares) > 1e-9 else None, known_good, seed, rest, designs, least
        )
        fitted = replace(fitted, groups=fitted.groups[first], scores=fitted.scores[first])
    calibration = fitted.calibration
    rule = Rule()
    model = AnomalyModel(
        recipe, fitted.ensemble, calibration, good is not None, rule, calibration.threshold(rule.value), watch, setting
    )
    cells, scores = (
        Cells(residuals.values, rows.codes, fitted.groups),
        with_findings(fitted.scores, findings, calibration),
    )
    return Learned(model, Assessment(table, cells, residuals, findings, scores, line), frame)


def _copies(counts: np.ndarray | None, n: int) -> np.ndarray:
    """(n,): how many times each row is fitted. Counts of too many rows are scaled down, and weights do the rest."""
    if counts is None:
        return np.ones(n, int)
    return np.maximum(np.ceil(counts * min(MOST_COPIES / counts.sum(), 1)), 1).astype(int)


def _reserved(table: Table, choices: Choices) -> set[str]:
    return {table[name].name for name in choices.special}


def _offered(table: Table, choices: Choices) -> list[Column]:
    """The columns that the user named, or else all but those left out. Amounts are judged within their currency."""
    spared = _reserved(table, choices) | {table[name].name for name in choices.exclude}
    named = [table[name] for name in choices.columns] or [c for c in table.columns if c.priced_by or not c.left_out]
    return [column for column in dict.fromkeys(named) if column.name not in spared]


def _recipe(table: Table, choices: Choices, offered: list[Column], include: tuple[str, ...], frame: Frame) -> Recipe:
    """The measures, and the short categories if they were named or there is nothing else."""
    free = [column for column in offered if column.name not in frame.columns]
    named = {table[name].name for name in (*choices.columns, *include)}
    if not any(column.role == "measure" for column in free):
        named |= {column.name for column in free if column.role == "category"}

    def serves(column: Column) -> bool:
        if column.role == "id" and column.numbers is not None:
            return True
        # Among many values every row is rare. Such a column serves as context.
        return column.role in ("category", "id", "text") and len(column.as_category()[1]) <= MAX_LEVELS

    judged = [column for column in free if column.role == "measure" or (column.name in named and serves(column))]
    if not judged:
        raise InputError(
            f"No usable column: finding anomalies needs a measure, or a category of 2 to {MAX_LEVELS} values, that is "
            "neither given nor left out."
        )
    # The detector evens out skew itself, and a log would shrink the very amounts that it should notice.
    logs = dict.fromkeys(table.names, False) | {table[name].name: log for name, log in choices.logs}
    names = tuple(column.name for column in judged)
    return learn_recipe(table, replace(choices, columns=names, logs=tuple(logs.items())), ranks=False)
