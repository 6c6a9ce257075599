"""The table of candidates."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gmm_core.data.wording import counted
from gmm_core.engine.guard import Fault
from gmm_core.engine.structures import STRUCTURES
from gmm_core.segments.choose.pool import TIERS, Candidate, Pool

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = "n_components covariance_type shape log_likelihood n_parameters bic aic icl entropy status reason converged"
STOPPED = "More components had stopped paying."


def candidate_table(
    pool: Pool, listed: Iterable[Candidate], names: Sequence[str], log_jacobian: float, entropies: bool = True
) -> "pd.DataFrame":
    """One line for each candidate. `names` are the columns', and `log_jacobian` is added to each log-likelihood.

    The entropy runs from 0, where every row is sure of its component, to 1, where none has any idea.
    """
    import pandas as pd

    lines = []
    for c in sorted(listed, key=lambda c: (c.k, list(STRUCTURES).index(c.shape.structure), c.shape)):
        about = (c.k, c.shape.structure, c.shape.name)
        if not (fit := pool.fits.get(c)):
            lines.append((*about, *[math.nan] * 6, "not tried", pool.shortfall(c) or STOPPED, False))
            continue
        likelihood, count = pool.log_likelihood(c) + log_jacobian, pool.n_parameters(c)
        bic, entropy = pool.bic(c) - 2 * log_jacobian, math.nan
        if entropies and fit.fault is None:
            shares = fit.mixture.score(pool.searcher(c.shape).data).responsibilities
            entropy = abs((shares * np.log(shares + 1e-300)).sum(1).mean()) / math.log(max(c.k, 2))
        figures = (likelihood, count, bic, 2 * (count - likelihood), bic + 2 * fit.doubt, entropy)
        reason = fault_in_words(fit.fault, () if c.shape.factored else names)
        lines.append((*about, *figures, fit.status, reason, fit.converged))
    return pd.DataFrame(lines, columns=_COLUMNS.split())


def fault_in_words(fault: Fault | None, names: Sequence[str]) -> str:
    """Why a fit was rejected, in a sentence."""
    if fault is None:
        return ""
    group = f"A component of about {max(fault.rows, 1):,.0f} row{'s' if round(fault.rows) > 1 else ''}"
    if fault.status == "emptied":
        return "The prior emptied a component that was not needed."
    if fault.status == "too few rows":
        return f"{group} is too small to have a shape of its own."
    return f"{group} has almost no spread" + (
        f" in {names[fault.column]}." if names and fault.column is not None else "."
    )


def pieces(k: int, numeric: bool = True) -> str:
    """So many components, in plain words."""
    return counted(k, "bell") if numeric else f"{k} class{'es' if k > 1 else ''}"


def shape_in_words(name: str, numeric: bool = True) -> str:
    """A shape's name in plain words. A model with no `numeric` column has no shape to speak of."""
    if name == TIERS.name:
        return "cut by k-means"
    if not numeric:
        return "each with its own mix of categories"
    structure, _, kind = name.partition("-")
    return STRUCTURES[structure] + {"": "", "t": ", with heavy tails", "f": ", along the main factors"}[kind]
