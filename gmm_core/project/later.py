"""A project that carries on from an earlier model: its choices, its segments' numbers, and its rows."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.source import Source
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.prepare.rollup import PerChoices, RollUp
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note
from gmm_core.progress import Progress
from gmm_core.project.files import File
from gmm_core.project.plan import Plan
from gmm_core.saved.moves import Moves, find_moves
from gmm_core.saved.scoring import SavedModel
from gmm_core.saved.storage import load_model, model_json, read_model
from gmm_core.saved.succession import Succession, carried_on
from gmm_core.segments.model import SegmentModel
from gmm_core.segments.result import Segmentation


def model_bytes(like: Any) -> bytes:
    """The content of a model that is given as a path, as a result or as its content."""
    if isinstance(like, str | os.PathLike):
        return read_model(Path(like))
    if isinstance(like, bytes | SavedModel):
        return like if isinstance(like, bytes) else model_json(like)
    raise InputError(f"like must be a model or the path of one, not a {type(like).__name__}.")


def plan_like(content: bytes) -> Plan:
    """The choices of the model in a file's content."""
    saved = load_model(content)
    plan, origin, model = Plan(_options(saved), features=_features(saved), like=content), saved.provenance, saved.model
    if isinstance(model, SegmentModel):
        if origin is None and model.mixture.family != "gaussian":
            plan = plan.changed(family=model.mixture.family)
    else:
        plan = plan.changed(known_good=model.known_good, rule=model.rule)
    if origin is None:
        return plan
    if log := origin.roll_up:
        plan = plan.changed(rolling=PerChoices(log.per, log.amount, None, log.date or "", log.order or "", log.mix))
    return plan.changed(search=origin.settings or plan.search, chosen_k=origin.k).changed(
        seed=origin.seed, framing=origin.framing
    )


def _options(saved: SavedModel) -> ReadOptions:
    return ReadOptions(reading=saved.reading)


def _features(saved: SavedModel) -> Choices:
    """Segments keep the features and logs that they had, whoever chose them: others would give other segments."""
    recipe = saved.model.recipe
    choices = saved.provenance.choices if saved.provenance else Choices(recipe.features, weight=recipe.weight)
    if not isinstance(saved.model, SegmentModel):
        return choices
    return replace(choices, columns=recipe.features, logs=tuple((m.name, m.logged) for m in recipe.measures))


def in_this_table(table: Table, choices: Choices, like: SavedModel) -> Choices:
    """The choices without those of the earlier model's columns that the table lacks."""
    then = _features(like)
    named = (*then.columns, *then.exclude, *dict(then.logs), *then.special)
    gone = {name for name in named if name and name not in table}
    columns, exclude = (tuple(n for n in names if n not in gone) for names in (choices.columns, choices.exclude))
    if 2 * len(columns) < len(choices.columns):
        lacking = [name for name in choices.columns if name in gone]
        raise InputError(f"The table lacks most of the earlier model's columns: {quoted(lacking, 12)}.")
    single = {field: None for field in ("outcome", "weight", "count") if getattr(choices, field) in gone}
    logs = tuple(pair for pair in choices.logs if pair[0] not in gone)
    return replace(choices, columns=columns, exclude=exclude, logs=logs, **single)  # type: ignore[arg-type]


def with_earlier_mix(plan: RollUp, like: SavedModel | None) -> RollUp:
    """The roll-up with shares of the same categories as before, whichever are now the commonest."""
    then = like.provenance.roll_up if like and like.provenance else None
    return replace(plan, mix_levels=then.mix_levels) if then and then.mix == plan.mix else plan


def lacking_notes(table: Table, like: SavedModel | None) -> list[Note]:
    """A warning if the refit has to do without columns that shaped the earlier model."""
    then = _features(like) if like else Choices()
    if lacking := [name for name in (*then.columns, then.weight, then.count) if name and name not in table]:
        text = f"Fitted without {counted(len(lacking), 'column')} of the earlier model: {quoted(lacking, 12)}."
        return [Note("like", text, warns=True)]
    return []


def last_number(like: SavedModel | None) -> int:
    """The highest number that a segment of this model, or of those that it carries on, has had."""
    if not (like and isinstance(like.model, SegmentModel)):
        return 0
    return max(*like.model.numbers, like.provenance.last_number if like.provenance else 0)


def renumbered(fitted: Segmentation, like: SavedModel) -> Segmentation:
    if not isinstance(like.model, SegmentModel):
        return fitted
    fitted = replace(fitted, warnings=(*lacking_notes(fitted.table, like), *fitted.warnings))
    return carried_on(fitted, like.model, last_number(like))


def succession(like: SavedModel | None, chosen: Segmentation) -> Succession | None:
    return Succession(like.model, chosen.model) if like and isinstance(like.model, SegmentModel) else None


def earlier_rows(like: SavedModel, rows: File | Source, as_of: str | None, progress: Progress) -> Source:
    """The earlier rows as the model scores them. `rows` may be the project's own log, with an earlier day."""
    try:
        source = rows if isinstance(rows, Source) else rows.open(_options(like), progress)
        return like.rolled_up(source, as_of, progress)
    except InputError as error:
        raise InputError(f"In the earlier rows: {error}") from error


def moves(
    like: SavedModel, before: Source, now: Segmentation, after: Source, id: str | None, progress: Progress
) -> Moves:
    return find_moves(segments_of(like), before, now.model, after, id, progress)


def moves_under(
    saved: SavedModel, rows: File | Source, as_of: str | None, after: Source, id: str | None, progress: Progress
) -> Moves:
    """The moves from the earlier `rows` to those `after`, with one model for both."""
    model = segments_of(saved)
    return find_moves(model, earlier_rows(saved, rows, as_of, progress), model, after, id, progress)


def under_names(found: Moves, chosen: Segmentation) -> Moves:
    return replace(found, model=chosen.model)


def segments_of(saved: SavedModel) -> SegmentModel:
    if not isinstance(saved.model, SegmentModel):
        raise InputError("Who moved where takes a model of segments, and this one finds anomalies.")
    return saved.model
