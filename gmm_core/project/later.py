"""A project that carries on from an earlier model: its choices, its segments' numbers, and its rows."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from gmm_core.anomalies.detection import Detection
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.levels import level_key
from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.source import Source
from gmm_core.data.prepare.recipe import Choices, Recipe
from gmm_core.data.prepare.rollup import PerChoices, RollUp
from gmm_core.data.table import Table
from gmm_core.data.wording import counted, quoted
from gmm_core.errors import InputError
from gmm_core.notes import Note
from gmm_core.progress import Progress
from gmm_core.project.files import File
from gmm_core.project.plan import Plan
from gmm_core.saved.moves import Moves, find_moves
from gmm_core.saved.provenance import Provenance
from gmm_core.saved.scoring import SavedModel
from gmm_core.saved.storage import load_model, model_json, read_model
from gmm_core.saved.succession import Succession, carried_on
from gmm_core.segments.model import SegmentModel
from gmm_core.segments.result import Segmentation

_AS_THEY_ARE = ("include", "total", "framing", "normal", "costs", "recall_by")  # fields of both a plan and a provenance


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
        # A score that costs chose means little to another fit. Should they not apply again, its rate stands in.
        by_costs = origin and origin.costs and 0 < model.false_alarm_rate < 1
        rule = Rule("false_alarm_rate", model.false_alarm_rate) if by_costs else model.rule
        plan = plan.changed(known_good=model.known_good, rule=rule)
    if origin is None:
        return plan
    if log := origin.roll_up:
        plan = plan.changed(rolling=PerChoices(log.per, log.amount, None, log.date or "", log.order or "", log.mix))
    plan = plan.changed(search=replace(origin.settings or plan.search, seed=origin.seed), chosen_k=origin.k)
    return plan.changed(**{name: getattr(origin, name) for name in _AS_THEY_ARE})


def _options(saved: SavedModel) -> ReadOptions:
    return ReadOptions(reading=saved.reading)


def _features(saved: SavedModel) -> Choices:
    """Segments keep the features and logs that they had, whoever chose them: others would give other segments."""
    recipe = saved.model.recipe
    choices = saved.provenance.choices if saved.provenance else Choices(recipe.features, weight=recipe.weight)
    if not isinstance(saved.model, SegmentModel):
        return choices
    return replace(choices, columns=recipe.features, logs=tuple((m.name, m.logged) for m in recipe.measures))


def for_table(plan: Plan, table: Table) -> Plan:
    """An earlier model's plan without the columns that the table lacks, unless that is most of them."""
    lacking = [name for name in plan.features.columns if name not in table]
    if 2 * len(lacking) > len(plan.features.columns):
        raise InputError(f"The table lacks most of the earlier model's columns: {quoted(lacking, 12)}.")
    return plan.within(table)


def with_earlier_mix(plan: RollUp, like: SavedModel | None) -> RollUp:
    """The roll-up with shares of the same categories as before, whichever are now the commonest."""
    then = like.provenance.roll_up if like and like.provenance else None
    return replace(plan, mix_levels=then.mix_levels) if then and then.mix == plan.mix else plan


def lacking_notes(recipe: Recipe, choices: Choices, like: SavedModel) -> tuple[Note, ...]:
    """A warning if the refit has to do without columns that shaped the earlier model."""
    then, now = like.model.recipe, {*map(level_key, (*recipe.features, *recipe.weighing, *choices.exclude))}
    return _fitted_without([name for name in (*then.features, *then.weighing) if level_key(name) not in now])


def with_lacking(found: Detection, like: SavedModel) -> Detection:
    """The detection, with a warning if the table lacks columns that the earlier detector judged."""
    if isinstance(like.model, SegmentModel):
        return found
    then = dict.fromkeys((*like.model.recipe.features, *like.model.watch.columns))
    return replace(found, doubts=_fitted_without([name for name in then if name not in found.table]))


def _fitted_without(lacking: list[str]) -> tuple[Note, ...]:
    text = f"Fitted without {counted(len(lacking), 'column')} of the earlier model: {quoted(lacking, 12)}."
    return (Note("like", text, warns=True),) if lacking else ()


def provenance(table: Table, choices: Choices, plan: Plan, read: Source, roll_up: RollUp | None) -> Provenance:
    """What both kinds of model record, and `plan_like` takes up again."""
    told = {name: getattr(plan, name) for name in _AS_THEY_ARE}
    options, reading = replace(plan.options, reading=None), read.table.reading()
    return Provenance.of(
        table, choices, options=options, reading=reading, seed=plan.search.seed, roll_up=roll_up, **told
    )


def joined(model: SegmentModel, plan: Plan, like: SavedModel | None) -> tuple[int, ...]:
    """The numbers of the segments that the user made by joining, now or in an earlier model."""
    numbers = set(like.provenance.joined if like and like.provenance else ())
    for edit in plan.edits:
        numbers = numbers | {min(edit)} if edit[1:] else numbers - set(edit)
    return tuple(number for number in model.numbers if number in numbers)


def last_number(like: SavedModel | None) -> int:
    """The highest number that a segment of this model, or of those that it carries on, has had."""
    if not (like and isinstance(like.model, SegmentModel)):
        return 0
    return max(*like.model.numbers, like.provenance.last_number if like.provenance else 0)


def renumbered(fitted: Segmentation, like: SavedModel) -> Segmentation:
    if not isinstance(like.model, SegmentModel):
        return fitted
    fitted = replace(fitted, warnings=(*lacking_notes(fitted.model.recipe, fitted.choices, like), *fitted.warnings))
    return carried_on(fitted, like.model, last_number(like), like.provenance.joined if like.provenance else ())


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
