"""A project: a file and every choice made about it. Its results follow from those, and from nothing else."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pandas as pd

from gmm_core.anomalies.context.framing import Framing
from gmm_core.anomalies.detection import Detection, detect
from gmm_core.anomalies.review import Marks
from gmm_core.anomalies.streaming import PartScorer, gathered, part_scorer
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.options import ReadOptions
from gmm_core.data.parts.source import InParts, Source, Whole
from gmm_core.data.prepare.recipe import Choices, Recipe, learn_recipe
from gmm_core.data.prepare.rollup import PerChoices, RollUp, plan_roll_up, roll_up
from gmm_core.data.table import Table
from gmm_core.errors import InputError
from gmm_core.progress import Progress, silent
from gmm_core.project import later
from gmm_core.project.files import File, opened
from gmm_core.project.plan import Plan
from gmm_core.project.steps import Cache, Step
from gmm_core.saved.moves import Moves
from gmm_core.saved.scoring import SavedModel, with_baseline
from gmm_core.saved.steadying import steadied
from gmm_core.saved.storage import load_model
from gmm_core.saved.succession import Succession
from gmm_core.segments.choose.ratio_test import RatioTest, ratio_test
from gmm_core.segments.comparison import Comparison, compare
from gmm_core.segments.describe.description import Description, describe
from gmm_core.segments.edits import edited
from gmm_core.segments.result import Segmentation, segmentation
from gmm_core.segments.search import Search, Settings, search_segments
from gmm_core.segments.stability import Stability, stability
from gmm_core.segments.typed_names import Outline, TypedName, outlines, with_names, with_typed

T = TypeVar("T")


@dataclass(frozen=True)
class Project:
    """Each property is a step, and `get` gives its result. A changed project shares the results that still apply."""

    file: File
    plan: Plan = Plan()
    other_sheets: tuple[Plan, ...] = ()
    earlier: File | None = None  # the rows that these are compared with, to see who moved
    cache: Cache = field(default_factory=Cache, compare=False, repr=False)

    def get(self, step: Step[T], progress: Progress = silent) -> T:
        return self.cache.get(step, progress)

    def has(self, step: Step[Any]) -> bool:
        """Whether the step's result is at hand."""
        return step in self.cache

    def changed(self, **values: Any) -> "Project":
        """The project with new values for fields of its plan."""
        return replace(self, plan=self.plan.changed(**values))

    def on_sheet(self, sheet: str, current: str | None) -> "Project":
        """The project on another sheet than the `current` one. Each sheet keeps its own choices."""
        plans = {plan.options.sheet: plan for plan in self.other_sheets}
        if current is not None:
            plans[current] = self.plan.changed(sheet=current)
        plan = plans.pop(sheet, Plan(ReadOptions(sheet=sheet)))
        return replace(self, plan=plan, other_sheets=tuple(plans.values()))

    def renamed(self, segment: int, name: str) -> "Project":
        """The project with a new name for a segment, counted from 0. A bad name raises."""
        model, segments = self.get(self.segmentation).model, self.get(Step(_outlines, self.fitted))
        return self.changed(names=with_typed(model, segments, self.plan.names, segment, name))

    # The table

    @property
    def read(self) -> Step[Source]:
        """The file as it was read."""
        return Step(opened, self.file, self.plan.options)

    @property
    def roll_up(self) -> Step[RollUp] | None:
        """How the file's lines become one row for each customer, if they do."""
        asked, features = replace(self.plan.rolling, as_of=None), self.plan.features
        if asked == PerChoices():
            return None
        keep = (*features.special, *features.columns, *self.plan.framing.given)
        return Step(_roll_up, self.read, asked, keep, self.like)

    @property
    def source(self) -> Step[Source]:
        """The rows that are fitted."""
        as_of = self.plan.rolling.as_of
        return Step(_customers, self.read, self.roll_up, as_of) if self.roll_up or as_of else self.read

    @property
    def table(self) -> Step[Table]:
        """Those rows, or a sample of them if they come in parts."""
        return Step(_table, self.source)

    @property
    def choices(self) -> Step[Choices]:
        return Step(_choices, self.table, self.plan.features, self.plan.include)

    @property
    def recipe(self) -> Step[Recipe]:
        return Step(learn_recipe, self.table, self.choices)

    # Segments

    @property
    def search(self) -> Step[Search]:
        search = Step(_search, self.table, self.choices, self.recipe, self.plan.search)
        return Step(steadied, search, self.table, self.like) if self.like else search

    @property
    def cross_validated(self) -> Step[pd.DataFrame]:
        return Step(_cross_validated, self.search)

    @property
    def fitted(self) -> Step[Segmentation]:
        """The segmentation before the user's names, so that a new name computes nothing again."""
        plan = self.plan
        fitted = Step(segmentation, self.source, self.choices, self.search, plan.chosen_k, plan.chosen_structure)
        if self.like:
            fitted = Step(later.renumbered, fitted, self.like)
        return Step(edited, fitted, plan.edits) if plan.edits else fitted

    @property
    def segmentation(self) -> Step[Segmentation]:
        return (
            Step(_named, self.fitted, Step(_outlines, self.fitted), self.plan.names) if self.plan.names else self.fitted
        )

    @property
    def description(self) -> Step[Description]:
        return Step(_description, self.fitted)

    @property
    def stability(self) -> Step[Stability]:
        return Step(stability, self.fitted)

    @property
    def ratio_test(self) -> Step[RatioTest]:
        return Step(_ratio_test, self.fitted)

    @property
    def comparison(self) -> Step[Comparison]:
        return Step(_comparison, self.fitted)

    @property
    def segment_model(self) -> Step[SavedModel]:
        return Step(_segment_model, self.segmentation, self.plan, self.roll_up, self.like, self.read)

    # Carrying on from an earlier model

    @property
    def like(self) -> Step[SavedModel] | None:
        return Step(load_model, self.plan.like) if self.plan.like else None

    @property
    def succession(self) -> Step[Succession | None]:
        """Which segments are new, and which of the earlier model's have vanished."""
        return Step(later.succession, self.like, self.segmentation)

    @property
    def compares(self) -> bool:
        """Whether there are earlier rows, so that `moves` can be had."""
        return bool(self.earlier or self.plan.earlier_as_of)

    @property
    def earlier_rows(self) -> Step[Source]:
        if not self.compares:
            raise InputError("To see who moved, give the earlier rows: --earlier, or --earlier-as-of for a log.")
        if not self.like:
            raise InputError("The earlier rows need the model that gave them their segments. Name it with --like.")
        return Step(later.earlier_rows, self.like, self.earlier or self.read, self.plan.earlier_as_of)

    @property
    def moves(self) -> Step[Moves]:
        found = Step(later.moves, self.like, self.earlier_rows, self.fitted, self.source, self.plan.id)
        return Step(later.under_names, found, self.segmentation)

    # Anomalies

    @property
    def judged(self) -> Step[Source]:
        """The rows in which anomalies are sought. A series is held in memory."""
        return Step(_judged, self.source, self.plan.framing.time)

    @property
    def detection(self) -> Step[Detection]:
        plan, features = self.plan, self.plan.features
        if plan.verdicts:
            features = replace(features, exclude=(*features.exclude, plan.verdicts))
        known = (plan.known_good, plan.normal, plan.search.seed)
        found = Step(_detection, self.judged, features, *known, plan.framing, plan.include)
        return Step(later.with_lacking, found, self.like) if self.like else found

    @property
    def marks(self) -> Step[Marks]:
        return Step(_marks, self.judged, self.plan.verdicts, self.plan.marks)

    @property
    def asked_rule(self) -> Step[Rule]:
        """The threshold's rule, which the costs choose if there are any."""
        return Step(_asked_rule, self.detection, self.plan.rule, self.plan.costs)

    @property
    def part_scorer(self) -> Step[PartScorer | None]:
        """For a file that is read in parts: the detector with its threshold on all the rows."""
        return Step(_part_scorer, self.detection, self.asked_rule, self.judged)

    @property
    def rule(self) -> Step[Rule]:
        """The rule that flags those rows of the table that the asked one flags in the whole file."""
        return Step(_rule, self.asked_rule, self.part_scorer, self.judged)

    @property
    def anomaly_model(self) -> Step[SavedModel]:
        return Step(_anomaly_model, self.detection, self.rule, self.part_scorer, self.plan, self.roll_up, self.read)


def _roll_up(log: Source, asked: PerChoices, keep: tuple[str | None, ...], like: SavedModel | None) -> RollUp:
    return later.with_earlier_mix(plan_roll_up(log.table, asked, keep), like)


def _customers(log: Source, plan: RollUp | None, as_of: str | None, progress: Progress) -> Source:
    if plan is None:
        raise InputError("--as-of needs --per, the column that names the customer.")
    return Whole(roll_up(log, plan, as_of, progress))


def _table(source: Source) -> Table:
    return source.table


def _choices(table: Table, features: Choices, include: tuple[str, ...]) -> Choices:
    if not include:
        return features
    automatic = set(_automatic(table, features))
    wanted = automatic | {table[name].name for name in include}
    if wanted == automatic:
        return features
    return replace(features, columns=tuple(name for name in table.names if name in wanted))


def _automatic(table: Table, features: Choices) -> tuple[str, ...]:
    """The features that the choices give by themselves: none, if they leave out all that there is."""
    try:
        return learn_recipe(table, features).features
    except InputError:
        return ()


def _search(table: Table, choices: Choices, recipe: Recipe, settings: Settings, progress: Progress) -> Search:
    # A watcher that has `show` is given the candidates so far.
    return search_segments(table, choices, settings, progress, getattr(progress, "show", None), recipe)


def _cross_validated(search: Search, progress: Progress) -> pd.DataFrame:
    return search.cross_validated(progress)


def _outlines(fitted: Segmentation) -> tuple[Outline, ...]:
    return outlines(fitted.table, fitted.model, fitted.groups)


def _named(fitted: Segmentation, segments: tuple[Outline, ...], names: tuple[TypedName, ...]) -> Segmentation:
    return replace(fitted, model=with_names(fitted.model, segments, names))


def _description(fitted: Segmentation, progress: Progress) -> Description:
    return describe(fitted.table, fitted.model, fitted.assignment, fitted.choices.outcome, progress)


def _ratio_test(fitted: Segmentation, progress: Progress) -> RatioTest:
    return ratio_test(fitted.search.chooser.pool, fitted.partition.candidate, fitted.search.settings.seed, progress)


def _comparison(fitted: Segmentation, progress: Progress) -> Comparison:
    return compare(fitted.table, fitted.search, fitted.assignment, fitted.choices.outcome, progress)


def _segment_model(
    chosen: Segmentation, plan: Plan, rolled: RollUp | None, like: SavedModel | None, read: Source
) -> SavedModel:
    origin = later.provenance(chosen.table, chosen.choices, plan, read, rolled)
    origin = replace(origin, settings=plan.search, k=plan.chosen_k)
    origin = replace(origin, last_number=later.last_number(like), joined=later.joined(chosen.model, plan, like))
    return with_baseline(chosen.model, chosen.table, chosen.assignment.segment, origin)


def _judged(source: Source, time: str | None, progress: Progress) -> Source:
    return gathered(source, progress) if time else source


def _detection(
    source: Source,
    choices: Choices,
    known_good: bool,
    normal: str | None,
    seed: int,
    framing: Framing,
    include: tuple[str, ...],
    progress: Progress,
) -> Detection:
    table, ordered = source.table, source.table.n_rows == source.n_rows
    return detect(table, choices, known_good, normal, seed, framing, include, ordered, progress)


def _marks(source: Source, column: str | None, by_hand: Marks) -> Marks:
    if column and source.table.n_rows < source.n_rows:
        raise InputError("--verdicts takes a file that fits in memory. For one that is read in parts, use --outcome.")
    read = Marks.read(source.table[column]) if column else Marks()
    return read.with_marks(source.n_rows, dict(by_hand.of(source.n_rows)))


def _asked_rule(detection: Detection, rule: Rule, costs: tuple[float, float] | None) -> Rule:
    return detection.least_cost_rule(*costs) if costs else rule


def _part_scorer(detection: Detection, rule: Rule, source: Source, progress: Progress) -> PartScorer | None:
    if isinstance(source, InParts) and not detection.setting.series:
        return part_scorer(detection, rule, source, progress)
    return None


def _rule(rule: Rule, scorer: PartScorer | None, source: Source) -> Rule:
    if scorer and source.table.n_rows < source.n_rows and rule.kind in ("top", "share"):
        return Rule("score", scorer.model.threshold)
    return rule


def _anomaly_model(
    detection: Detection, rule: Rule, scorer: PartScorer | None, plan: Plan, rolled: RollUp | None, read: Source
) -> SavedModel:
    origin = later.provenance(detection.table, detection.choices, plan, read, rolled)
    return with_baseline(
        scorer.model if scorer else detection.model(rule), detection.table, detection.flags(rule), origin
    )
