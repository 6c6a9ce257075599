"""Variance collapse: how it comes about, what prevents it, and whether a table invites it."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.data.examples import apples
from gmm_core.data.phrases import precise
from gmm_core.data.prepare.recipe import Recipe, measure_values
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, listed
from gmm_core.engine.chunks import Data
from gmm_core.engine.em import Fit, run_em
from gmm_core.engine.guard import Guard
from gmm_core.engine.mixture import Mixture
from gmm_core.engine.search.starts import Starts
from gmm_core.engine.threads import each
from gmm_core.errors import InputError
from gmm_core.lessons.steps import APPLES, Run, deviations, normals, step_through
from gmm_core.progress import Progress, silent
from gmm_core.segments.describe.projection import sample_rows

FLOOR = 5.0  # grams, as a standard deviation
TOKEN_RIDGE = 1e-6  # scikit-learn's default: enough to keep the arithmetic finite, and no more
MAX_ROWS, MAX_COLUMNS, STARTS = 3000, 60, 3


def with_spike(centre: float, spread: float) -> Mixture:
    """The apples' true mixture with a third component that takes 1% of it."""
    return normals([*APPLES.weights * 0.99, 0.01], [*APPLES.means[:, 0], centre], [*deviations(APPLES)[:, 0], spread])


def narrowed(spread: float) -> tuple[Mixture, float]:
    """The mixture with a spike of this standard deviation on the first apple, and its log-likelihood."""
    weights = apples()[0]
    mixture = with_spike(weights[0], spread)
    return mixture, float(mixture.log_density(Data(weights[:, None])).sum())


def remedies(steps: int = 15) -> dict[str, Run]:
    """EM from one unlucky start, on an apple with no close neighbour: unguarded, and with each remedy."""
    weights = apples()[0]
    start = with_spike(np.sort(weights)[1], 1.0)
    runs = {
        "No guard": (start, Guard()),
        "Floor": (start, Guard(floor=FLOOR**2)),
        "Restart": (start, Guard(restart=True)),
        "Prior": (replace(start, family="bayesian"), Guard()),
    }
    return {name: step_through(weights[:, None], begin, steps, guard) for name, (begin, guard) in runs.items()}


@dataclass(frozen=True)
class Trial:
    """The best unguarded fit with `k` components. If one collapsed: the table's rows in it, and where they tie."""

    k: int
    bic: float
    collapsed: bool = False
    rows: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()
    value: float | None = None  # in the file's units, where a single column is at fault
    too_few: bool = False  # the group has no more rows than there are measures, so no column is at fault


@dataclass(frozen=True)
class Unguarded:
    """A plain sweep of a table's first measures, on a sample of its rows."""

    trials: tuple[Trial, ...]
    n_rows: int
    n_measures: int

    @property
    def winner(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.bic)

    @property
    def sound_winner(self) -> Trial | None:
        return min((trial for trial in self.trials if not trial.collapsed), key=lambda trial: trial.bic, default=None)


def cause(trial: Trial, sweep: Unguarded, all_rows: int) -> str:
    """What a fit collapsed on. Counts are those of the sample, and say so if the table has more rows."""
    if not trial.collapsed:
        return "Sound"
    rows = counted(len(trial.rows), "row")
    if sweep.n_rows < all_rows:
        rows = f"{len(trial.rows):,} of {sweep.n_rows:,} sampled rows"
    if trial.too_few:
        return f"{rows}, too few to give a spread to {counted(sweep.n_measures, 'measure')}"
    if trial.value is None:
        return f"{rows} with no spread across {listed(trial.columns)}"
    return f"{rows} with {trial.columns[0]} = {precise(trial.value)}"


def unguarded_sweep(table: Table, recipe: Recipe, progress: Progress = silent) -> Unguarded:
    """Fit K = 1..9 as a plain script would: standardised measures, full covariances, no logs, weights or guard."""
    measures = recipe.measures[:MAX_COLUMNS]
    names = [measure.name for measure in measures]
    if not names:
        raise InputError("The fit uses categories only. They have no variance, so none can collapse.")
    rows = sample_rows(table.n_rows, size=MAX_ROWS)
    sample = table.take(rows)
    values = np.column_stack([measure_values(measure, sample) for measure in measures])
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    if not varies.any():
        raise InputError(f"No measure varies in a sample of {len(rows):,} rows.")
    names, values = [name for name, kept in zip(names, varies, strict=True) if kept], values[:, varies]
    usable = np.isfinite(values).any(axis=1)
    rows, values = rows[usable], values[usable]
    scale = np.nanstd(values, axis=0)
    data = Data((values - np.nanmean(values, axis=0)) / scale)
    units = 2 * float(np.isfinite(values).sum(axis=0) @ np.log(scale))
    starts, trials = Starts(data), []

    def attempt(case: tuple[int, int]) -> Fit:
        start = starts.clustered(case[0], "VVV", np.random.default_rng(case))
        return run_em(data, start, Guard(ridge=TOKEN_RIDGE), max_iter=100, tol=1e-5)

    for k in range(1, min(9, len(rows) // 2) + 1):
        progress(k / 10, f"K = {k}")
        fit = max(each(attempt, [(k, seed) for seed in range(STARTS)]), key=lambda fit: fit.log_likelihood)
        trials.append(_judged(Trial(k, fit.bic + units), fit.mixture, data, rows, values, names))
    return Unguarded(tuple(trials), len(rows), len(names))


def _judged(
    trial: Trial, mixture: Mixture, data: Data, rows: np.ndarray, values: np.ndarray, names: list[str]
) -> Trial:
    """Find the largest component that only the ridge keeps from having no width in some direction."""
    variances, directions = np.linalg.eigh(mixture.covariances)
    flat = variances[:, 0] < 2 * TOKEN_RIDGE
    if not flat.any():
        return trial
    component = int(np.argmax(flat * mixture.weights))
    members = mixture.score(data).responsibilities.argmax(axis=1) == component
    trial = replace(trial, collapsed=True, rows=tuple(rows[members].tolist()))
    column = int(mixture.variances[component].argmin())
    tied = values[members, column][np.isfinite(values[members, column])]
    if mixture.variances[component, column] < 2 * TOKEN_RIDGE and len(tied) > min(len(names) - 1, 1):
        return replace(trial, columns=(names[column],), value=float(np.median(tied)))
    if len(trial.rows) <= len(names):
        return replace(trial, too_few=True)
    loadings = np.abs(directions[component, :, 0])
    return replace(
        trial, columns=tuple(names[j] for j in np.argsort(-loadings)[:3] if loadings[j] > loadings.max() / 5)
    )
