"""All that rows are judged against, and the scale on which it describes each measure best."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.anomalies.context.framing import FEWEST_IN_SERIES, Frame
from gmm_core.anomalies.context.given import Condition, Context, Key, Residuals, fit_context
from gmm_core.anomalies.context.returns import TOGETHER, find_mirrors
from gmm_core.anomalies.context.series import Series, Timeline, fit_series
from gmm_core.data.cells import spread_rows
from gmm_core.data.prepare.measure import Measure, learn_measure
from gmm_core.data.prepare.recipe import Recipe, Rows, measure_values
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError
from gmm_core.robust import robust_spread

LOG_ROWS = 100_000  # on which the logs are chosen
LOG_GAIN = 0.02  # in log-likelihood a row, from which a log is taken


@dataclass(frozen=True, eq=False)
class Setting:
    """Given columns, a series, both or neither. The series follows what the given columns leave."""

    context: Context | None = None
    series: Series | None = None

    def __bool__(self) -> bool:
        return bool(self.context or self.series)

    @property
    def keys(self) -> tuple[str, ...]:
        return self.series.key.columns if self.series else self.context.keys if self.context else ()

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.context.conditions if self.context else ()

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.keys, *self.conditions, *(self.series.clock.columns if self.series else ()))

    def apply(self, table: Table, values: np.ndarray) -> tuple[Residuals, Timeline | None]:
        """For the measures (n, d) of rows that were not fitted."""
        if lacking := [name for name in self.columns if name not in table]:
            raise InputError(f"The table lacks {counted(len(lacking), 'column')} of the model: {quoted(lacking, 20)}.")
        rest = self.context.apply(table, values) if self.context else Residuals.plain(values)
        if self.series is None:
            return rest, None
        line = self.series.timeline(table)
        return self.series.apply(line, rest), line

    def peers(self, table: Table) -> list[str]:
        """For each row, whom it is compared with: its values of the keys, or nothing if the first is new."""
        known = [self.series.key] if self.series else [g.key for g in self.context.groupings] if self.context else []
        if not self.keys:
            return [""] * table.n_rows
        names = []
        for name in self.keys:
            codes, levels = table[name].as_category()
            names.append([_named(name, levels[code] if code >= 0 else "") for code in codes])
        return [" / ".join(own) if seen >= 0 else "" for seen, *own in zip(known[0].codes(table), *names, strict=True)]


def fit_setting(
    table: Table, recipe: Recipe, rows: Rows, frame: Frame, line: Timeline | None, weights: np.ndarray
) -> tuple[Setting, Residuals]:
    """Learn from the rows with weight. No row's residual comes from a mean or a level that it had a part in."""
    context, rest = None, Residuals.plain(rows.values)
    keyings = [] if line else [(name,) for name in frame.keys] + ([frame.keys] if frame.keys[1:] else [])
    if keyings or frame.conditions:
        keys = tuple(Key.learn(table, columns) for columns in keyings)
        codes = keys[0].codes(table) if keys else line.series if line else np.zeros(table.n_rows, int)
        mirrors, values, returned = find_mirrors(recipe.measures, rows.values, codes)
        given = tuple(filter(None, (_condition(table, name, returned) for name in frame.conditions)))
        if keys or given:
            context, rest = fit_context(table, keys, given, values, weights, rows.steps)
            context = replace(context, mirrors=mirrors)
    if line is None or frame.clock is None:
        return Setting(context), rest
    series, rest = fit_series(frame.clock, frame.keys, line, rest, weights, rows.steps)
    return Setting(context, series), rest


def with_logs(
    table: Table, recipe: Recipe, frame: Frame, line: Timeline | None, weights: np.ndarray, fixed: set[str]
) -> Recipe:
    """The recipe with a log for each measure whose errors grow in proportion to what is expected, unless `fixed`."""
    numbers = [measure_values(measure, table) for measure in recipe.measures]
    logged = tuple(
        m if m.name in fixed and not m.logged else _logged(m, x) for m, x in zip(recipe.measures, numbers, strict=True)
    )
    if table.n_rows > LOG_ROWS:
        rows = _sample(line, weights)
        table, weights, numbers = table.take(rows), weights[rows], [column[rows] for column in numbers]
        line = Timeline.of(table, frame.clock, frame.keys) if frame.clock else None
    fits = []
    for measures in (recipe.measures, logged):
        tried, used = replace(recipe, measures=measures), weights > 0
        setting, rest = fit_setting(table, tried, tried.apply(table), frame, line, weights)
        mirrors = dict(setting.context.mirrors if setting.context else ())
        fits.append([_fit(m, numbers[j][used], rest.expected[used, j], j in mirrors) for j, m in enumerate(measures)])
    chosen = [
        log if plain.name in fixed or gained > likelihood + LOG_GAIN else plain
        for plain, log, likelihood, gained in zip(recipe.measures, logged, *fits, strict=True)
    ]
    return replace(recipe, measures=tuple(chosen))


def _sample(line: Timeline | None, weights: np.ndarray) -> np.ndarray:
    """About `LOG_ROWS` of the rows with weight. Of each series it is an unbroken run, the last."""
    if line is None:
        used = np.flatnonzero(weights > 0)
        return used[spread_rows(len(used), LOG_ROWS)]
    used = line.order[weights[line.order] > 0]
    later = np.searchsorted(line.series[used], line.series[used], "right") - np.arange(len(used))
    return np.sort(used[later <= max(LOG_ROWS // len(line.labels), FEWEST_IN_SERIES)])


def _named(column: str, level: str) -> str:
    """A level such as 2 or Yes says nothing without its column."""
    bare = len(level) < 4 or not any(map(str.isalpha, level))
    return f"{column} {level or '(missing)'}" if bare else level


def _condition(table: Table, name: str, returned: np.ndarray) -> Condition | None:
    """Where the `returned` rows (n,) are judged by their size, a quantity that is negative on them is given by its."""
    numbers = table[name].as_numbers()
    by_size = bool((numbers < 0).any() and returned[numbers < 0].mean() >= TOGETHER)
    measure = learn_measure(name, np.abs(numbers) if by_size else numbers, None, None, False)
    if measure is None:
        return None
    return Condition(replace(measure, fill_codes=table[name].fill_codes), np.empty(0), by_size)


def _logged(measure: Measure, numbers: np.ndarray) -> Measure:
    """A log that holds down to the smallest amounts, as groups may lie several powers of ten apart."""
    seen = numbers[~np.isnan(numbers)]
    shift = max(float(np.quantile(np.abs(seen), 0.01)) / 10, min(measure.step, float(np.abs(seen[seen != 0]).min())))
    centre, scale = robust_spread(replace(measure, centre=0.0, scale=1.0, shift=shift).forward(seen))
    return replace(measure, centre=centre, scale=scale, shift=shift)


def _fit(measure: Measure, numbers: np.ndarray, expected: np.ndarray, either_way: bool) -> float:
    """The mean log-likelihood of Laplace errors in the file's units. The largest hundredth count as no larger."""
    seen = ~np.isnan(numbers + expected)
    if not seen.any():
        return 0.0
    numbers, expected, signs = numbers[seen], expected[seen], 0.0
    if either_way:  # then the sign is a toss of its own, which has its likelihood too
        turned = np.copysign(numbers, measure.backward(expected))
        shares = np.bincount(turned != numbers) / len(numbers)
        numbers, signs = turned, float(shares @ np.log(shares + 1e-300))
    errors = np.abs(measure.forward(numbers) - expected)
    error = np.minimum(errors, np.quantile(errors, 0.99)).mean() + 1e-12
    return float(np.mean(measure.log_slope(numbers)) - np.log(error)) + signs
