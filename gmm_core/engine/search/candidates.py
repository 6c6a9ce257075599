"""A sweep's candidates, and their ranking."""

from typing import NamedTuple

from gmm_core.engine.em import Fit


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
