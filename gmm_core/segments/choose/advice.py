"""A recommendation in plain words."""

from collections.abc import Sequence

from gmm_core.data.wording import counted
from gmm_core.engine.search.sweep import Candidate, Sweep
from gmm_core.engine.structures import STRUCTURES
from gmm_core.segments.choose.recommendation import Advice

_OBJECTIONS = {
    "small": "one of its segments is too small",
    "blurred": "some of its segments run into each other, with no thinner stretch between them",
    "slight": "its extra segments only cut the same groups into pieces",
    "chance": "an even spread of the rows, or chance, explains them as well",
}


def objection(kind: str) -> str:
    """Why a sound fit is not recommended, as a sentence."""
    return f"{_OBJECTIONS[kind].capitalize()}."


def headline(advice: Advice, tried: Sequence[int]) -> str:
    k = advice.candidate.k
    if len(tried) == 1:
        return f"This is the best way found to make {counted(k, 'segment')}."
    if k == 1:
        return "The data shows no distinct groups."
    return f"The data falls into {k} segments."


def reason(advice: Advice, sweep: Sweep, tried: Sequence[int]) -> str:
    chosen, lowest = advice.candidate, sweep.lowest_bic
    if chosen.k == 1 and lowest.k == 1:
        return "No split fits well enough to pay for its extra parameters." if len(tried) > 1 else ""
    text = ""
    if chosen.k > 1:
        shapes = f" Their shapes: {STRUCTURES[chosen.structure]}." if sweep.searcher.data.d > 1 else ""
        text = f"These segments give the best balance of fit, simplicity and separation.{shapes} "
        if advice.has_cuts:
            text += "Some of them shade into each other, so rows near those borders could go either way. "
        if chosen in advice.objections:
            text = f"No fit has clear borders all round, so take these as a rough division.{shapes} "
    if len(tried) == 1:  # "the lowest BIC" would read as a claim about other numbers of segments
        return text.strip()
    if lowest == chosen:
        return text + "This model also has the lowest BIC."
    other = " of another shape" * (lowest.k == chosen.k)
    why = _OBJECTIONS.get(advice.objections.get(lowest, ""), "it leaves more rows torn between segments")
    return text + f"The lowest BIC goes to {counted(lowest.k, 'segment')}{other}, but {why}."


def alternatives(advice: Advice, sweep: Sweep) -> tuple[tuple[Candidate, str], ...]:
    """The nearest coarser and finer segmentations that are worth a look."""
    chosen, fits = advice.candidate, sweep.fits
    usable = [c for c in advice.by_k.values() if c.k > 1 and advice.objections.get(c) != "small"]
    found = []
    if coarser := [c for c in usable if c.k < chosen.k]:
        found.append((min(coarser, key=lambda c: fits[c].icl), "A simpler story, with fewer and broader segments."))
    if finer := sorted(c for c in usable if c.k > chosen.k and fits[c].bic < fits[chosen].bic + 10):
        distinct = [c for c in finer if advice.objections.get(c) != "blurred"]
        why = (
            "More detail, with smaller segments."
            if distinct
            else "More detail, but the borders are a matter of choice."
        )
        found.append(((distinct or finer)[0], why))
    return tuple(found)
