"""k-means: seeding and Lloyd's steps, on blocks of rows. A missing cell adds nothing to a distance."""

import numpy as np

from gmm_core.engine.jit import inner, kernel
from gmm_core.engine.kernels.algebra import tag_block, zeros
from gmm_core.engine.kernels.lanes import LANES, every, if_equal, if_less, load, store, total
from gmm_core.engine.kernels.layout import BLOCK, WEIGHT


@inner
def _distance(rows: np.ndarray, block: int, i: int, centres: np.ndarray, k: int) -> float:
    value = every(0.0)
    for j in range(centres.shape[1]):
        c = load(rows, (block, j, i)) - centres[k, j]
        value += if_equal(c, c, c * c, 0.0)
    return value


@kernel
def seed(rows: np.ndarray, tags: np.ndarray, draws: np.ndarray, centres: np.ndarray) -> None:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007): the best of several rows drawn by squared distance.

    draws (K, tries) are uniform numbers. centres (K, d) come in holding the value for a missing cell.
    """
    blocks, d, tries = rows.shape[0], centres.shape[1], draws.shape[1]
    masses, sums, tried = zeros(tries + 1, blocks, BLOCK), zeros(1, tries + 1, blocks)[0], zeros(1, tries + 1, d)[0]
    best = tries  # the slot that holds each row's weight times its squared distance to the centres so far
    for block in range(blocks):
        for i in range(BLOCK):
            masses[best, block, i] = tags[tag_block(rows, tags, block), WEIGHT, i]
            sums[best, block] += masses[best, block, i]
    for k in range(centres.shape[0]):
        current, least, whole = best, np.inf, 0.0
        for block in range(blocks):
            whole += sums[current, block]
        for attempt in range(tries if k else 1):
            slot, left, block, i = attempt + (attempt >= current), draws[k, attempt] * whole, 0, 0
            while block < blocks - 1 and left >= sums[current, block]:
                left -= sums[current, block]
                block += 1
            while i < BLOCK - 1 and left >= masses[current, block, i]:
                left -= masses[current, block, i]
                i += 1
            for j in range(d):
                tried[slot, j] = centres[k, j] if np.isnan(rows[block, j, i]) else rows[block, j, i]
            inertia = 0.0
            for block in range(blocks):
                part = every(0.0)
                for i in range(0, BLOCK, LANES):
                    mass = _distance(rows, block, i, tried, slot) * load(
                        tags, (tag_block(rows, tags, block), WEIGHT, i)
                    )
                    before = load(masses, (current, block, i)) if k else mass
                    mass = if_less(mass, before, mass, before)
                    store(masses, (slot, block, i), mass)
                    part += mass
                sums[slot, block] = total(part)
                inertia += sums[slot, block]
            if inertia < least:
                best, least = slot, inertia
        for j in range(d):
            centres[k, j] = tried[best, j]


@kernel
def lloyd(
    rows: np.ndarray,
    tags: np.ndarray,
    centres: np.ndarray,
    max_iter: int,
    tol: float,
    sizes: np.ndarray,
    out: np.ndarray,
) -> tuple[float, int]:
    """Move centres (K, d) until their squared shifts add up to `tol` or less. Returns the inertia and the steps.

    sizes (K,) takes each cluster's weight, and out (blocks, 2, BLOCK) each row's cluster and squared distance.
    """
    components, d = centres.shape
    steps, settled = 0, max_iter == 0
    while True:
        sums, inertia = zeros(2, components, d), 0.0
        for k in range(components):
            sizes[k] = 0.0
        for block in range(rows.shape[0]):
            for i in range(0, BLOCK, LANES):
                label, least = every(0.0), every(np.inf)
                for k in range(components):
                    distance = _distance(rows, block, i, centres, k)
                    label = if_less(distance, least, k, label)
                    least = if_less(distance, least, distance, least)
                store(out, (block, 0, i), label)
                store(out, (block, 1, i), least)
                inertia += total(least * load(tags, (tag_block(rows, tags, block), WEIGHT, i)))
            for i in range(BLOCK):
                nearest, weight = np.uint64(np.int64(out[block, 0, i])), tags[tag_block(rows, tags, block), WEIGHT, i]
                sizes[nearest] += weight
                for j in range(0 if settled else d):
                    if not np.isnan(rows[block, j, i]):
                        sums[0, nearest, j] += weight * rows[block, j, i]
                        sums[1, nearest, j] += weight
        if settled:
            return inertia, steps
        shift = 0.0
        for k in range(components):
            far_block, far = 0, 0
            for block in range(0 if sizes[k] else rows.shape[0]):  # an empty cluster takes the farthest row
                for i in range(BLOCK):
                    if (
                        tags[tag_block(rows, tags, block), WEIGHT, i] > 0.0
                        and out[block, 1, i] > out[far_block, 1, far]
                    ):
                        far_block, far = block, i
            if not sizes[k]:
                out[far_block, 1, far] = 0.0
            for j in range(d):
                centre = sums[0, k, j] / sums[1, k, j] if sizes[k] else rows[far_block, j, far]
                if not np.isnan(centre):
                    shift += (centre - centres[k, j]) * (centre - centres[k, j])
                    centres[k, j] = centre
        steps += 1
        settled = shift <= tol or steps >= max_iter
