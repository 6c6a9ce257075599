"""The user's own changes to a segmentation: segments joined, or one cut in two."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gmm_core.data.wording import listed
from gmm_core.engine.chunks import Data
from gmm_core.notes import Note
from gmm_core.segments.choose.tiers import tiers
from gmm_core.segments.describe.naming import distinct, named
from gmm_core.segments.model import SegmentModel
from gmm_core.segments.result import Segmentation

LEAST_SPLIT = 4  # rows


def edited(fitted: Segmentation, edits: Sequence[tuple[int, ...]]) -> Segmentation:
    """Each edit has the numbers of segments to join, or of one to split. The others keep number, name and colour."""
    model, notes, touched = fitted.model, [], set[int]()
    for numbers in edits:
        said = f"{model.noun}{'s' if numbers[1:] else ''} {listed(map(str, numbers))}"
        changed = None
        if numbers and set(numbers) <= set(model.numbers):
            places = sorted(map(model.numbers.index, numbers))
            changed = _joined(model, places) if places[1:] else _split(model, places[0], fitted.search.pool.sample)
        if changed is None:
            verb = "join" if numbers[1:] else "split"
            notes.append(Note("edit", f"Could not {verb} {said}: no such number, or too few rows.", warns=True))
            continue
        notes.append(Note("edit", f"You {'joined' if numbers[1:] else 'split'} {said}."))
        touched |= {*numbers, *changed.numbers} - set(model.numbers).difference(numbers)
        model = changed
    fresh = named(model, fitted.table).names
    kept = [j for j, number in enumerate(model.numbers) if number not in touched]
    names = distinct([model.names[j] if j in kept else name for j, name in enumerate(fresh)], kept)
    model = replace(model, names=names)
    warnings = (*fitted.warnings, *notes)
    return replace(fitted, model=model, assignment=model.assign(fitted.table), automatic=False, warnings=warnings)


def _joined(model: SegmentModel, places: list[int]) -> SegmentModel:
    segment_of = tuple(places[0] if j in places else j for j in model.segment_of)
    typed = tuple(own and j not in places for j, own in enumerate(model.typed))
    return replace(model, segment_of=segment_of, typed=typed).in_order(sorted(set(segment_of)))


def _split(model: SegmentModel, place: int, sample: Data) -> SegmentModel | None:
    """A segment of several components is parted between them. One of a single component is cut by k-means."""
    mixture, segment_of = model.mixture, np.array(model.segment_of)
    labels = mixture.score(sample).responsibilities.argmax(1)
    rows = sample.take(np.flatnonzero(segment_of[labels] == place))
    if rows.n < LEAST_SPLIT:
        return None
    halves = tiers(rows, 2, 0)
    sides = halves.score(rows).responsibilities.argmax(1)
    if sides.min() == sides.max():
        return None
    own = labels[segment_of[labels] == place]
    second = np.bincount(own, 2.0 * sides - 1, mixture.k) > 0
    if 0 < second[own].sum() < rows.n:
        segment_of[second] = model.k
    else:
        parent = int(np.bincount(own).argmax())
        mixture = mixture.with_table(np.vstack([mixture.table, mixture.table[parent]]))
        mixture.means[[parent, -1]], mixture.probabilities[[parent, -1]] = halves.means, halves.probabilities
        mixture.weights[[parent, -1]] /= 2
        segment_of = np.append(segment_of, model.k)
    return replace(
        model,
        mixture=mixture,
        segment_of=tuple(segment_of.tolist()),
        evidence="overlapping" if model.evidence == "distinct" else model.evidence,
        numbers=(*model.numbers, max(model.numbers) + 1),
        names=(*model.names, ""),
        typed=(*model.typed[:place], False, *model.typed[place + 1 :], False),
        colours=(*model.colours, max(model.colours) + 1),
    )
