"""The outline of the fitted rows, what scoring counts in new ones, and the verdict on the two."""

from dataclasses import dataclass, replace

import numpy as np

from gmm_core.anomalies.model import AnomalyModel
from gmm_core.data.phrases import percent
from gmm_core.data.wording import counted, listed
from gmm_core.saved.drift.columns import ColumnBaseline, ColumnDrift, column_drifts, differs
from gmm_core.saved.unread import Unread, merged
from gmm_core.segments.model import SegmentModel

SHARE_MOVED = 0.05
FEW_ROWS = 30
MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Baseline:
    """The fitted rows in outline. `shares` has one entry a segment, or two: not flagged and flagged."""

    rows: int  # with weights, the number of equal rows that would be as precise
    shares: np.ndarray
    columns: tuple[ColumnBaseline, ...]
    unweighted: "Baseline | None" = None  # of weighted rows, each counted once, in the same bins


@dataclass(frozen=True, eq=False)
class Counts:
    """What scoring found. The counts of the parts of a file add up to those of the whole."""

    groups: np.ndarray  # (2, 1 + groups): rows, then weight; first those with nothing to go on
    columns: list[np.ndarray]
    at_fault: np.ndarray  # flagged rows, by the feature most at fault
    squares: float  # of the weights
    lacks_weights: bool  # that the model was fitted with
    unread: tuple[Unread, ...] = ()
    unread_in_log: bool = False  # from which the rows were made
    untypical: int = 0  # rows that are far from their segment

    @property
    def has_unread(self) -> bool:
        return bool(self.unread) or self.unread_in_log

    def __add__(self, other: "Counts") -> "Counts":
        columns = [a + b for a, b in zip(self.columns, other.columns, strict=True)]
        at_fault, squares = self.at_fault + other.at_fault, self.squares + other.squares
        unread, untypical = merged(self.unread + other.unread), self.untypical + other.untypical
        groups, in_log = self.groups + other.groups, self.unread_in_log or other.unread_in_log
        return Counts(groups, columns, at_fault, squares, self.lacks_weights, unread, in_log, untypical)


@dataclass(frozen=True, eq=False)
class Drift:
    """A new file beside the fitted one. `findings` is empty if nothing has moved."""

    fitted: np.ndarray  # the shares of the baseline that was used
    shares: np.ndarray
    columns: list[ColumnDrift]
    verdict: str
    findings: list[str]
    notes: list[str]


def effective_rows(total: float, squares: float) -> int:
    """The number of equal rows that are as precise as some weighted ones (Kish 1965)."""
    return max(round(total * total / (squares or 1)), 1)


def check_drift(model: SegmentModel | AnomalyModel, baseline: Baseline, counts: Counts) -> Drift:
    """Compare what scoring found with the baseline.

    Rows that lack the fitted weights may be the people whom those stood for, or another sample like the fitted one.
    They have drifted only if they are unlike both.
    """
    drift = _compared(model, baseline, counts)
    if not (counts.lacks_weights and drift.findings):
        return drift
    if baseline.unweighted:
        return min(_compared(model, baseline.unweighted, counts), drift, key=lambda each: len(each.findings))
    verdict = (
        "Whether the data has changed cannot be told: this model knows the fitted rows only with their weights, "
        "and this file has none. Add the weights, or fit again."
    )
    return replace(drift, verdict=verdict, findings=[], notes=[*drift.findings, *drift.notes])


def _compared(model: SegmentModel | AnomalyModel, baseline: Baseline, counts: Counts) -> Drift:
    rows, weights = counts.groups
    size, scored = effective_rows(weights.sum(), counts.squares), weights[1:].sum()
    shares, sizes = weights[1:] / (scored or 1), (baseline.rows, size * scored / (weights.sum() or 1))
    columns = column_drifts(model.recipe, baseline.columns, baseline.rows, counts.columns, size)
    moved = [column for column in columns if column.findings]
    if isinstance(model, SegmentModel):
        findings = [
            f"{model.noun.capitalize()} '{name}' holds {percent(now)} of the rows, against {percent(then)} when fitted."
            for name, then, now in zip(model.names, baseline.shares, shares, strict=True)
            if differs(then, now, sizes, min(SHARE_MOVED, then / 2))
        ]
    else:
        findings = _flag_findings(model, baseline.shares[1], shares[1], sizes, counts.at_fault)
    findings += [f"'{column.name}' has moved: {'; '.join(column.findings)}." for column in moved[:MOST_NAMED]]
    if moved[MOST_NAMED:]:
        findings.append(f"Also moved: {listed((repr(column.name) for column in moved[MOST_NAMED:]), 10)}.")

    if moved:
        effect = "a flag may reflect that change and not a fault in the row"
        if isinstance(model, SegmentModel):
            effect = f"the {model.noun}s may no longer describe it well"
        verdict = (
            f"The data has changed since the fit, in {len(moved)} of {counted(len(columns), 'column')}, so {effect}. "
            "If the change is real and here to stay, fit again on recent rows."
        )
    elif findings:
        verdict = "No single column has moved, but the results differ from the fitted ones."
    elif counts.has_unread:
        verdict = "Some cells could not be read, and count as missing. Mend them before you rely on their rows."
    elif rows.sum() < FEW_ROWS:
        verdict = "There are too few rows to tell whether the data has changed since the fit."
    else:
        verdict = "This file looks like the one that the model was fitted on."
    notes = [f"No result for {counted(int(rows[0]), 'row')} with no value that the model can use."] if rows[0] else []
    if counts.untypical and isinstance(model, SegmentModel):
        notes.append(model.on_untypical(counts.untypical))
    notes += [
        f"{percent(column.now[-2])} of '{column.name}' holds values never seen when fitting, which count as missing."
        for column in columns
        if column.bins[-2] == "unseen" and column.now[-2] and not column.findings
    ]
    return Drift(baseline.shares, shares, columns, verdict, findings, notes)


def _flag_findings(
    model: AnomalyModel, then: float, now: float, sizes: tuple[float, float], at_fault: np.ndarray
) -> list[str]:
    # A fitted file may have had no flags at all, and new rows still bring their false alarms.
    usual = max(then, model.false_alarm_rate)
    if now <= usual or not differs(usual, now, sizes, min(usual, SHARE_MOVED)):
        return []
    findings = [f"{percent(now)} of the rows are flagged, against {percent(then)} of the fitted rows."]
    worst = [i for i in np.argsort(-at_fault, kind="stable")[:3] if at_fault[i]]
    if worst:
        shares = (f"'{model.recipe.features[i]}' ({percent(at_fault[i] / at_fault.sum())})" for i in worst)
        findings.append(f"Most often at fault in the flagged rows: {listed(shares)}.")
    return findings
