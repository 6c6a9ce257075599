"""Every choice made about one table."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from gmm_core.anomalies.context.framing import Framing
from gmm_core.anomalies.review import Marks
from gmm_core.anomalies.thresholds import Rule
from gmm_core.data.options import AUTOMATIC, ReadOptions
from gmm_core.data.prepare.recipe import Choices
from gmm_core.data.prepare.rollup import PerChoices
from gmm_core.data.table import Table
from gmm_core.segments.search import Settings
from gmm_core.segments.typed_names import TypedName

GROUPS = {"options": ReadOptions, "rolling": PerChoices, "features": Choices, "search": Settings, "framing": Framing}


@dataclass(frozen=True)
class Plan:
    """A field, here or in one of the `GROUPS`, is a keyword of the library and is saved in a project file.

    Both follow from its annotation, so it must be text, a number, None, or a tuple or frozen dataclass of those. It
    needs a default, which is what an older project file gets, and a name that no other field has.
    """

    options: ReadOptions = AUTOMATIC
    rolling: PerChoices = PerChoices()
    features: Choices = Choices()
    include: tuple[str, ...] = ()  # features beside the automatic ones
    search: Settings = Settings()
    chosen_k: int | None = None  # in place of the recommendation
    chosen_structure: str | None = None
    edits: tuple[tuple[int, ...], ...] = ()  # in order: the numbers of segments to join, or of one to split
    names: tuple[TypedName, ...] = ()  # the latest last
    total: str | None = None  # the column of which each segment's share is shown. None guesses, and "" shows none
    framing: Framing = Framing()
    known_good: bool = False
    normal: str | None = None
    rule: Rule = Rule()
    costs: tuple[float, float] | None = None  # of a miss and of a false alarm. They overrule `rule`
    recall_by: str | None = None
    verdicts: str | None = None  # a column that marks some rows as real or false
    marks: Marks = Marks()  # made by hand. They overrule those of the column
    like: bytes | None = field(default=None, repr=False)  # the file of the model that this fit carries on
    id: str | None = None  # the column that tells who is who in the earlier rows and these
    earlier_as_of: str | None = None  # the day up to which the earlier log counts

    def changed(self, **values: Any) -> "Plan":
        """The plan with new values for fields of its own or of its groups."""
        plan = replace(self, **{name: value for name, value in values.items() if name not in _GROUP_OF})
        for group in GROUPS:
            if own := {name: value for name, value in values.items() if _GROUP_OF.get(name) == group}:
                plan = replace(plan, **{group: replace(getattr(plan, group), **own)})
        return plan

    def within(self, table: Table) -> "Plan":
        """The plan without the choices of columns that the table, read anew, no longer has."""
        features, usable = self.features, table.with_role("measure", "category")
        single = {"outcome": features.outcome, "weight": features.weight, "recall_by": self.recall_by, "id": self.id}
        single |= {"count": features.count, "time": self.framing.time, "verdicts": self.verdicts}
        if self.total:
            single["total"] = self.total
        plan = self.changed(
            columns=tuple(name for name in features.columns if table.find(name) in usable),
            include=tuple(name for name in self.include if table.find(name) in usable),
            exclude=tuple(name for name in features.exclude if name in table),
            **{key: None for key, name in single.items() if not name or name not in table},
            given=tuple(name for name in self.framing.given if name in table),
            logs=tuple(pair for pair in features.logs if pair[0] in table),
        )
        return plan if plan.features.outcome == features.outcome else plan.with_outcome(None)

    def with_outcome(self, outcome: str | None) -> "Plan":
        """The plan with another outcome, and without what was said about the earlier one."""
        return self.changed(outcome=outcome, normal=None, costs=None, recall_by=None)


_GROUP_OF = {each.name: group for group, kind in GROUPS.items() for each in fields(kind)}
