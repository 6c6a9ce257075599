"""Who moved where: the same people's segments in earlier rows and in later ones."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gmm_core.data.parts.source import Piece, Source
from gmm_core.data.phrases import percent
from gmm_core.data.prepare.rollup.sums import identities
from gmm_core.data.read.tables import table_from_frame
from gmm_core.data.table import Column, Table
from gmm_core.data.wording import counted, quoted
from gmm_core.data.write.export import rows_csv
from gmm_core.errors import InputError
from gmm_core.progress import Progress, part_of
from gmm_core.saved.scoring import with_columns
from gmm_core.segments.agreement import contingency
from gmm_core.segments.membership import name_columns
from gmm_core.segments.model import SegmentModel

KINDS = ("stayed", "moved", "arrived", "left")


@dataclass(frozen=True, eq=False)
class Moves:
    """One entry for each identifier in either file. A segment's index is -1 where the file lacks that one."""

    id: str  # the column that they were matched by
    earlier: SegmentModel
    model: SegmentModel
    who: pa.Array
    before: np.ndarray
    after: np.ndarray
    skipped: int  # rows of both files that have no identifier, or no segment in one of them

    @cached_property
    def counts(self) -> np.ndarray:
        """(earlier segments + 1, segments + 1). Those who arrived are the last line, those who left the last column."""
        shape = (self.earlier.k + 1, self.model.k + 1)
        return contingency(self.before % shape[0], self.after % shape[1], shape, None).astype(int)

    @cached_property
    def kinds(self) -> np.ndarray:
        """For each identifier, an index into `KINDS`."""
        moved = np.array(self.earlier.numbers)[self.before] != np.array(self.model.numbers)[self.after]
        return np.select([self.before < 0, self.after < 0], [2, 3], moved.astype(int))

    @property
    def totals(self) -> dict[str, int]:
        return dict(zip(KINDS, np.bincount(self.kinds, minlength=len(KINDS)).tolist(), strict=True))

    def __str__(self) -> str:
        stayed, moved, arrived, left = self.totals.values()
        if not (both := stayed + moved):
            return f"No value of '{self.id}' is in both files, so nobody can be followed."
        said = (
            f"Of the {both:,} in both files, matched by '{self.id}', {stayed:,} ({percent(stayed / both)}) stayed in "
            f"their {self.model.noun} and {moved:,} moved."
        )
        if others := [f"{count:,} {kind}" for count, kind in ((arrived, "arrived"), (left, "left")) if count]:
            said += f" Besides, {' and '.join(others)}."
        if moved and self.model is not self.earlier:
            said += " Some moves may come from borders that shifted in the refit."
        if self.skipped:
            said += f" This leaves out {counted(self.skipped, 'row')} with no identifier or no {self.model.noun}."
        return said

    def summary(self) -> dict[str, Any]:
        """What --json says. A segment is null for those who arrived or left."""
        starts, ends = (*self.earlier.numbers, None), (*self.model.numbers, None)
        flows = [
            {"from": starts[i], "to": ends[j], "rows": int(self.counts[i, j])} for i, j in np.argwhere(self.counts)
        ]
        return {"id": self.id, **self.totals, "skipped": self.skipped, "text": str(self), "flows": flows}

    def _columns(self) -> dict[str, Any]:
        before = {f"earlier_{name}": values for name, values in name_columns(self.earlier, self.before).items()}
        return {**before, **name_columns(self.model, self.after), "move": pa.array(KINDS).take(self.kinds)}

    def frame(self) -> pd.DataFrame:
        """A row for each identifier."""
        return with_columns(pd.DataFrame({self.id: self.who.to_pandas()}), self._columns())

    def csv(self) -> bytes:
        return rows_csv(table_from_frame(self.frame()[[self.id]]), self._columns())


def _shared_identifier(earlier: Table, now: Table) -> str:
    """The first identifier of both tables. One that repeats, or that may just number the rows, is the last resort."""

    def doubts(column: Column) -> tuple[bool, bool]:
        codes, names = identities(column)
        return bool((codes >= 0).sum() > len(names)), bool((np.diff(column.as_numbers()) == 1).all())

    if shared := [column for column in now.with_role("id") if column.name in earlier]:
        return shared[0].name if len(shared) == 1 else min(shared, key=doubts).name
    raise InputError("The two files share no identifier. Name the column that tells who is who, with --id.")


def find_moves(
    earlier: SegmentModel, before: Source, model: SegmentModel, after: Source, id: str | None, progress: Progress
) -> Moves:
    """Give each file's rows their segments under its model, and match them by `id` or a shared identifier."""
    id = after.table[id].name if id else _shared_identifier(before.table, after.table)
    try:
        then = _members(earlier, before, id, part_of(progress, 0, 0.5))
    except InputError as error:
        raise InputError(f"In the earlier rows: {error}") from error
    now = _members(model, after, id, part_of(progress, 0.5, 1))
    place = pc.index_in(now["who"], then["who"]).fill_null(-1).to_numpy()
    gone = np.flatnonzero(np.bincount(place + 1, minlength=len(then) + 1)[1:] == 0)
    who = pa.concat_arrays([now["who"].combine_chunks(), then["who"].take(gone).combine_chunks()])
    # -2 stands for absent until those with no segment, -1, are left out.
    starts = np.append(then["segment"].to_numpy(), -2)[np.r_[place, gone]]
    ends = np.r_[now["segment"].to_numpy(), np.full(len(gone), -2)]
    kept = (starts != -1) & (ends != -1)
    skipped = before.n_rows + after.n_rows - int((starts[kept] >= 0).sum() + (ends[kept] >= 0).sum())
    return Moves(id, earlier, model, who.filter(kept), starts[kept].clip(-1), ends[kept].clip(-1), skipped)


def _members(model: SegmentModel, source: Source, id: str, progress: Progress) -> pa.Table:
    members = pa.concat_tables(source.total(partial(_of_piece, model, id), progress, "Finding who moved"))
    tally = pc.value_counts(members["who"])
    if repeated := tally.field("values").filter(pc.greater(tally.field("counts"), 1))[:3].to_pylist():
        raise InputError(
            f"'{id}' does not tell who is who, as values such as {quoted(repeated)} repeat. Choose another "
            "identifier, or make one row for each with --per."
        )
    return members


def _of_piece(model: SegmentModel, id: str, piece: Piece) -> list[pa.Table]:
    codes, names = identities(piece.table[id])
    known = codes >= 0
    who = names.take(codes[known]).cast(pa.string())
    return [pa.table({"who": who, "segment": model.assign(piece.table).segment[known]})]
