"""What is known of a segmentation, as data frames of plain numbers."""

import pandas as pd

from gmm_core.project import Project
from gmm_core.segments.describe.totals import total_by_segment


def _segments(project: Project, **columns: object) -> pd.DataFrame:
    model = project.get(project.segmentation).model
    return pd.DataFrame({"segment": model.numbers, "segment_name": model.names, **columns})


def profiles(project: Project) -> pd.DataFrame:
    """A line for each segment and figure: its size, its share of a total, the outcome, a median, or a share."""
    found = project.get(project.description).profile
    parts = [
        _segments(project, figure="rows", value=found.sizes, overall=found.sizes.sum()),
        _segments(project, figure="share of rows", value=found.shares, overall=1.0),
    ]
    chosen = project.get(project.segmentation)
    if total := total_by_segment(chosen.table, chosen.groups, project.plan.total):
        parts.append(_segments(project, figure="share of total", column=total.name, value=total.shares, overall=1.0))
    categories = list(found.categories)
    if found.outcome and found.outcome.several:
        categories.insert(0, found.outcome.several)
    elif outcome := found.outcome:
        figure, figures = "share" if outcome.levels else "mean", {"value": outcome.values, "overall": outcome.overall}
        parts.append(_segments(project, figure=figure, column=outcome.name, level=outcome.levels, **figures))
    for m in found.measures:
        ends = {"lower_quartile": m.quartiles[:, 0], "upper_quartile": m.quartiles[:, 2]}
        parts.append(_segments(project, figure="median", column=m.name, value=m.typical, overall=m.overall, **ends))
    parts += [
        _segments(project, figure="share", column=c.name, level=level, value=c.shares[:, i], overall=c.overall[i])
        for c in categories
        for i, level in enumerate(c.levels)
    ]
    order = ["segment", "segment_name", "figure", "column", "level", "value", "overall"]
    frame = pd.concat(parts).reindex(columns=[*order, "lower_quartile", "upper_quartile"])
    return frame.sort_values("segment", kind="stable", ignore_index=True)


def rules(project: Project) -> pd.DataFrame:
    """Each segment's rule of thumb, if it has one, and how it did on held-out rows."""
    lines = [
        (" and ".join(rule.conditions), rule.precision, rule.recall, rule.tested) if rule else (None,) * 4
        for rule in project.get(project.description).rules
    ]
    return _segments(project).join(pd.DataFrame(lines, columns=["rule", "precision", "recall", "tested"]))


def grades(project: Project) -> pd.DataFrame:
    stability = project.get(project.stability)
    low, high = stability.share_intervals.T
    return _segments(project, grade=stability.segment_grades, overlap=stability.jaccard, share_low=low, share_high=high)


def methods(project: Project) -> pd.DataFrame:
    """A line for the mixture and one for k-means: how alike they are, and how each does against known labels."""
    comparison = project.get(project.comparison)
    frame = pd.DataFrame({"method": ["mixture", "k-means"]}).assign(
        agreement=comparison.agreement, adjusted_rand=comparison.adjusted_rand, rows_that_differ=len(comparison.differ)
    )
    if known := comparison.known:
        frame["outcome_accuracy"] = known.mixture.accuracy, known.kmeans.accuracy
        frame["outcome_adjusted_rand"] = known.mixture.adjusted_rand, known.kmeans.adjusted_rand
    return frame
