"""The table of a sweep's candidates."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gmm_core.engine.guard import Fault
from gmm_core.engine.structures import STRUCTURES
from gmm_core.engine.sweep import Candidate, Fits

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = "n_components covariance_type log_likelihood n_parameters bic aic icl status reason converged"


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
        lines[candidate] = (*figures, fit.status, explain(fit.fault, names), fit.converged)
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
