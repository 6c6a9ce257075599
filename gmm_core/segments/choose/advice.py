"""A recommendation in plain words. How well it comes back is for the stability grade alone to say."""

from gmm_core.data.wording import counted
from gmm_core.segments.choose.borders import Border
from gmm_core.segments.choose.candidates import pieces
from gmm_core.segments.choose.partitions import Partition
from gmm_core.segments.choose.pool import TIERS
from gmm_core.segments.choose.recommendation import Chooser


def headline(chooser: Chooser, chosen: Partition, asked: bool) -> str:
    """`asked` says that the user gave the number of segments."""
    k, evidence = chosen.k, chooser.evidence(chosen)
    if evidence == "none" and k > 1:
        return f"The data is one cloud with no distinct groups, cut here into {k} tiers."
    if asked:
        return f"This is the best way found to make {counted(k, 'segment')}."
    if k == 1:
        return "The data shows no distinct groups." if evidence == "none" else "All the rows are one segment."
    return f"The data falls into {k} " + ("distinct segments." if evidence == "distinct" else "overlapping segments.")


def reason(chooser: Chooser, chosen: Partition, lowest: Partition | None) -> str:
    """What the evidence means, and how the choice stands to the fit with the `lowest` BIC, if that is of interest."""
    evidence, numeric = chooser.evidence(chosen), chooser.pool.sample.d > 0
    if chosen.k == 1:
        said = []
        if evidence == "none":
            said.append("The rows do not thin out anywhere, and several groups explain them no better than one cloud.")
        if chosen == chooser.recommended and chooser.cuts:
            said.append("No cut into tiers stands out enough to recommend.")
    elif evidence == "none":
        said = ["Tiers are a convenient division: their borders are a choice, and rows near one could go either way."]
        if chosen == chooser.recommended:
            said.append("These differ in ways that matter.")
    elif chosen.candidate.shape == TIERS:
        said = [
            "The rows are lumpy, but several ways to group them fit about equally well. This plain cut resembles them."
        ]
    elif evidence == "distinct":
        said = ["The rows thin out between these segments."]
    elif chosen.weakest == Border.BELLS:
        said = ["Several groups explain the rows clearly better than one cloud, but some run into each other."]
    else:
        said = ["The data holds groups, but at least one border between these segments is a matter of choice."]
    if chosen.k > 1 and not chosen.plain:
        why = "They are not all bell-shaped" if numeric else "Their columns go together"
        said.append(f"{why}, so {pieces(chosen.candidate.k, numeric)} were joined to describe them.")
    if lowest and lowest.candidate == chosen.candidate:
        said.append("This model also has the lowest BIC.")
    elif lowest and lowest.k > chosen.k:
        counts = "the pieces that describe the data" + (", not its groups" if evidence != "none" else "")
        said.append(f"The lowest BIC goes to {pieces(lowest.k, numeric)}, but it only counts {counts}.")
    return " ".join(said)


def alternatives(chooser: Chooser, chosen: Partition, ks: range) -> tuple[tuple[Partition, str], ...]:
    """The best coarser and the best finer segmentation, if the data holds groups."""
    ranked = [p for p in chooser.ranked if p.k in ks] if chooser.has_groups else []
    found = []
    if coarser := next((p for p in ranked if p.k < chosen.k), None):
        found.append((coarser, "A simpler story, with fewer and broader segments."))
    if finer := next((p for p in ranked if p.k > chosen.k), None):
        why = "with smaller segments" if finer.weakest >= Border.BELLS else "but some borders are a matter of choice"
        found.append((finer, f"More detail, {why}."))
    return tuple(found)
