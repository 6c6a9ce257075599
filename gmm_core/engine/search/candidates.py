"""A sweep's candidates: their ranking, and their table."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gmm_core.engine.em import Fit
from gmm_core.engine.guard import Fault
from gmm_core.engine.structures import STRUCTURES

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = "n_components covariance_type log_likelihood n_parameters bic aic icl status reason converged"


class Candidate(NamedTuple):
    k: int
    structure: str


Fits = dict[Candidate, Fit]


def leaders(fits: Fits) -> list[Candidate]:
    """The sound candidates, lowest BIC first."""
    return sorted((c for c in fits if fits[c].fault is None), key=lambda c: fits[c].bic)


def fronts(fits: Fits) -> dict[int, Candidate]:
    """The sound candidate with the lowest BIC for each K."""
    return {c.k: c for c in reversed(leaders(fits))}


def candidate_table(
    fits: Fits, skipped: Mapping[Candidate, str], names: Sequence[str], log_jacobian: float = 0.0
) -> "pd.DataFrame":
    """One line for each candidate. `names` are the measures', and `log_jacobian` is added to each log-likelihood."""
    import pandas as pd

    lines: dict[Candidate, tuple] = {
        candidate: (*[math.nan] * 5, "not tried", reason, False) for candidate, reason in skipped.items()
    }
    for candidate, fit in fits.items():
        criteria = [value - 2 * log_jacobian for value in (fit.bic, fit.aic, fit.icl)]
        figures = (fit.log_likelihood + log_jacobian, fit.mixture.n_parameters, *criteria)
        reason = explain(fit.fault, names) or "It is far behind, so its figures come from a sample." * fit.estimated
        lines[candidate] = (*figures, fit.status, reason, fit.converged)
    order = sorted(lines, key=lambda c: (c.k, list(STRUCTURES).index(c.structure)))
    return pd.DataFrame([(*c, *lines[c]) for c in order], columns=_COLUMNS.split())


def explain(fault: Fault | None, names: Sequence[str]) -> str:
    """Why a fit was rejected, in a sentence."""
    if fault is None:
        return ""
    group = f"A group of about {max(fault.rows, 1):,.0f} row{'s' * (round(fault.rows) > 1)}"
    if fault.status == "emptied":
        return "The prior emptied a group that was not needed."
    if fault.status == "too few rows":
        return f"{group} is too small to have a shape of its own."
    return f"{group} has almost no spread" + ("." if fault.column is None else f" in {names[fault.column]}.")
