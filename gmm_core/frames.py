"""The library's way from data to results, over the same project as the command line and the pages."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gmm_core.anomalies.review import Review
from gmm_core.anomalies.thresholds import RULES
from gmm_core.data.table import Table
from gmm_core.data.write.output import whole_file
from gmm_core.errors import InputError
from gmm_core.project import Project, anomalies, frames, segments
from gmm_core.project.files import InMemory, OnDisk
from gmm_core.project.keywords import check_keywords, plan_of
from gmm_core.project.opening import open_project
from gmm_core.project.outputs import Outputs
from gmm_core.saved.scoring import Data, SavedModel, with_columns
from gmm_core.segments.membership import segment_columns


def read_table(data: Data, **options: Any) -> Table:
    """A file as `gmm inspect` reads it. The options are that command's."""
    check_keywords("read_table", options)
    with open_project(data, options) as (project, _):
        return _whole_table(project, "Give its path to fit_segments or fit_anomalies.")


def fit_segments(frame: Data, k: int | None = None, **options: Any) -> "Segments":
    """The recommended segmentation, or the best one with `k` segments. The options are those of `gmm segment`."""
    check_keywords("fit_segments", options)
    extras = {name: options.pop(name, False) for name in segments.EXTRAS}
    with open_project(frame, {"k": k, **options}) as (project, outputs):
        summary = segments.run(project, outputs, **extras)
        return Segments(project, project.get(project.segment_model), summary)


def fit_anomalies(frame: Data, false_alarm_rate: float | None = None, **options: Any) -> "Anomalies":
    """The rows' scores and flags, and a model for later rows. The options are those of `gmm anomalies`."""
    check_keywords("fit_anomalies", options)
    with open_project(frame, {"false_alarm_rate": false_alarm_rate, **options}) as (project, outputs):
        return Anomalies.of(project, outputs)


def flag_anomalies(frame: Data, false_alarm_rate: float | None = None, **options: Any) -> pd.DataFrame:
    """The `rows` of `fit_anomalies`."""
    return fit_anomalies(frame, false_alarm_rate, **options).rows


class _Result(SavedModel):
    """A saved model that still has the rows that it was fitted on. `summary` is what the command's --json prints."""

    project: Project
    summary: dict[str, Any]

    def __init__(self, project: Project, saved: SavedModel, summary: dict[str, Any]) -> None:
        vars(self).update(vars(saved), project=project, summary=summary)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model alone, and none of the rows."""
        return SavedModel, tuple(getattr(self, field.name) for field in fields(SavedModel))

    def _rows(self, added: Mapping[str, Any]) -> pd.DataFrame:
        project, table = self.project, _whole_table(self.project, "Have its rows written with out='rows.csv'.")
        given = project.file.rows if isinstance(project.file, InMemory) and project.source == project.read else None
        return with_columns(given if isinstance(given, pd.DataFrame) else table.frame(), added)

    def _write_report(self, path: str | os.PathLike[str], html: str) -> None:
        file = self.project.file
        Outputs(report=Path(path)).check({"the input": file.path} if isinstance(file, OnDisk) else {})
        with whole_file(Path(path)) as draft:
            draft.write(html.encode())


class Segments(_Result):
    """All that the pages show of a segmentation."""

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The table with the columns of `gmm segment --out`."""
        chosen = self.project.get(self.project.segmentation)
        return self._rows(segment_columns(chosen.model, chosen.assignment))

    @property
    def evidence(self) -> str:
        """One of "distinct", "overlapping" and "none"."""
        return self.summary["evidence"]

    @property
    def candidates(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["candidates"])

    @property
    def profiles(self) -> pd.DataFrame:
        return frames.profiles(self.project)

    @property
    def rules(self) -> pd.DataFrame:
        return frames.rules(self.project)

    @property
    def moves(self) -> pd.DataFrame:
        """A row for each identifier, with its segment in the `earlier` rows and in these."""
        return self.project.get(self.project.moves).frame()

    def stability(self) -> pd.DataFrame:
        return frames.grades(self.project)

    def test_k(self) -> dict[str, Any]:
        """The bootstrap likelihood-ratio test of the model's number of components against one more."""
        return asdict(self.project.get(self.project.ratio_test))

    def compare(self) -> pd.DataFrame:
        return frames.methods(self.project)

    def report(self, path: str | os.PathLike[str]) -> None:
        self._write_report(path, segments.report(self.project))


class Anomalies(_Result):
    """All that the pages show of the scored rows."""

    @classmethod
    def of(cls, project: Project, outputs: Outputs) -> "Anomalies":
        summary = anomalies.run(project, outputs)
        return cls(project, project.get(project.anomaly_model), summary)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The table with the columns of `gmm anomalies --out`, each row scored by mixtures that never saw it."""
        return self._rows(anomalies.columns(self.project))

    @property
    def incidents(self) -> pd.DataFrame:
        """A series' runs of flagged rows, strangest first. The index is the place of the peak row, from 0."""
        review = self._review()
        return review.detection.incidents(review.threshold)

    def to_review(self, count: int = 10) -> pd.DataFrame:
        """The rows, or the peaks of the incidents, whose marks would teach most. The index is the place, from 0."""
        review = self._review()
        return review.detection.explained(review.to_review(count))

    def with_marks(self, real: Iterable[int] = (), false: Iterable[int] = ()) -> "Anomalies":
        """The same flags with rows, by their place from 0, marked as real or false. See `summary["review"]`."""
        marks: dict[int, bool | None] = {
            int(row): is_real for is_real, rows in ((True, real), (False, false)) for row in rows
        }
        rows = _whole_table(self.project, "Give its known anomalies as the outcome.").n_rows
        return self.of(self.project.changed(marks=self.project.plan.marks.with_marks(rows, marks)), Outputs())

    def _review(self) -> Review:
        project = self.project
        return Review(project.get(project.detection), self.summary["threshold"], project.get(project.marks))

    def with_threshold(self, on: Data | None = None, **rule: Any) -> Any:
        """The same scores under another rule, such as top=50, or the model alone if that is set `on` other rows."""
        if on is not None:
            return super().with_threshold(on, **rule)
        if len(rule) != 1 or not rule.keys() <= {*RULES, "costs"}:
            raise InputError(f"with_threshold takes one of {', '.join(RULES)} and costs.")
        if isinstance(self.project.file, OnDisk) and self.project.file.scheduler:
            raise InputError("The cluster has been left. Give the threshold to fit_anomalies.")
        return self.of(replace(self.project, plan=plan_of(rule, self.project.plan)), Outputs())

    def report(self, path: str | os.PathLike[str]) -> None:
        self._write_report(path, anomalies.report(self.project))


def _whole_table(project: Project, advice: str) -> Table:
    source = project.get(project.source)
    if source.table.n_rows < source.n_rows:
        raise InputError(f"The data has {source.n_rows:,} rows, and is read in parts and not into memory. {advice}")
    return source.table
