"""The E-step: one pass over blocks of rows that gives densities, responsibilities and sufficient statistics."""

import math

import numpy as np

from gmm_core.engine.jit import inner, kernel
from gmm_core.engine.kernels.algebra import digamma, tag_block, zeros
from gmm_core.engine.kernels.gaps import find_precisions, treat_gaps
from gmm_core.engine.kernels.lanes import LANES, every, exp, if_equal, if_less, load, log, store, total
from gmm_core.engine.kernels.layout import BLOCK, DOF, DOUBT, LIKELIHOOD, MEAN, NOTHING, PATTERN, PULL, SHARE, WEIGHT

HALF_LOG_TAU = 0.5 * math.log(2 * math.pi)
FAR = 1e290  # a squared distance past this would overflow later
NEGLIGIBLE = -300.0  # a smaller log responsibility counts as zero, which keeps slow subnormal numbers out


@kernel
def collect(
    rows: np.ndarray,
    tags: np.ndarray,
    borders: np.ndarray,
    terms: np.ndarray,
    d: int,
    width: int,
    student: bool,
    stats: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the rows' statistics to stats (K, P), or, if `out` has any blocks, score the rows instead.

    borders says where each category's levels start, and where the last one's end.
    out is (blocks, lines, BLOCK). As far as its lines go, it takes the log density, K responsibilities, and the
    d measures with conditional means in the gaps.
    """
    components, levels = terms.shape[0], terms.shape[1] - MEAN - d - d * width
    gappy = tags[-1, PATTERN, -1] != 0.0  # complete rows come first
    centred = zeros(components if gappy else 1, d, BLOCK)
    by_row = zeros(3, components, BLOCK)
    logs, pulls, distances = by_row[0], by_row[1], by_row[2]
    flags, work = zeros(1, levels, BLOCK)[0], zeros(1, d + 2, BLOCK)[0]
    precision = zeros(components, d if gappy else 0, width)
    small, columns = zeros(3, width + 1 if gappy else 0, width), np.empty(d, np.int64)
    constants = zeros(2, components, d + 1)
    if gappy:
        find_precisions(terms, precision)
    if student:
        _student_constants(terms, 0 if gappy else d, constants)

    for block in range(rows.shape[0]):
        tag = tag_block(rows, tags, block)
        gaps = tags[tag, PATTERN, -1] != 0.0
        for i in range(0, BLOCK, LANES):
            seen = every(d)
            for j in range(d if gaps else 0):
                x = load(rows, (block, j, i))
                seen -= if_equal(x, x, 0.0, 1.0)
            store(work, (d + 1, i), seen)
            for k in range(components):
                start = terms[k, SHARE] - seen * (0.0 if student else HALF_LOG_TAU)
                for j in range(d if gaps else 0):
                    x = load(rows, (block, j, i))
                    store(centred, (k, j, i), if_equal(x, x, x - terms[k, MEAN + j], 0.0))
                    if width == 1:
                        start += if_equal(x, x, 0.0, precision[k, j, 0])
                store(logs, (k, i), start)
        if gaps and width > 1:
            treat_gaps(rows, block, tags[tag], precision, centred, logs, stats, True, columns, small, work)
        if levels:
            _add_levels(rows, block, borders, terms, flags, logs)

        for k in range(components):
            slot = k if gaps else 0
            for i in range(0, BLOCK, LANES):
                distance = every(0.0)
                for a in range(d):
                    c = load(centred, (slot, a, i)) if gaps else load(rows, (block, a, i)) - terms[k, MEAN + a]
                    line, before = MEAN + d + a * width, a if width > 1 else 0
                    z = c * terms[k, line + before]
                    for b in range(before):
                        z += load(centred, (slot, b, i)) * terms[k, np.uint64(line + b)]
                    store(centred, (slot, a, i), c)
                    distance += z * z
                distance = if_less(distance, FAR, distance, FAR)
                if student:
                    store(distances, (k, i), distance)
                    distance = (terms[k, DOF] + load(work, (d + 1, i))) * log(1.0 + distance / terms[k, DOF])
                store(logs, (k, i), load(logs, (k, i)) - 0.5 * distance)
            for i in range(BLOCK if student else 0):
                logs[k, i] += constants[0, k, int(work[d + 1, i])]

        _normalise(tags, tag, block, logs, stats, out)
        if out.shape[0]:
            if out.shape[1] > 1 + components:
                _fill(rows, block, terms, centred, logs, out)
            continue

        if gaps and width > 1:
            treat_gaps(rows, block, tags[tag], precision, centred, logs, stats, False, columns, small, work)
        for k in range(components):
            share = _sum(logs, k)
            stats[k, SHARE] += share
            if share <= NOTHING * stats[k, SHARE]:
                continue
            if student:
                _student_pulls(terms[k, DOF], k, work, constants, distances, logs, pulls, stats)
            _scatter(rows, block, k, gaps, terms, width, centred, pulls if student else logs, stats)
            for j in range(d if gaps and width == 1 else 0):
                absent = every(0.0)
                for i in range(0, BLOCK, LANES):
                    x = load(rows, (block, j, i))
                    absent += if_equal(x, x, 0.0, load(logs, (k, i)))
                stats[k, MEAN + d + j] += total(absent) / (terms[k, MEAN + d + j] * terms[k, MEAN + d + j])
            for level in range(levels):
                count = every(0.0)
                for i in range(0, BLOCK, LANES):
                    count += load(flags, (level, i)) * load(logs, (k, i))
                stats[k, MEAN + d + d * width + level] += total(count)


@inner
def _sum(by_row: np.ndarray, k: int) -> float:
    value = every(0.0)
    for i in range(0, BLOCK, LANES):
        value += load(by_row, (k, i))
    return total(value)


@inner
def _add_levels(
    rows: np.ndarray, block: int, borders: np.ndarray, terms: np.ndarray, flags: np.ndarray, logs: np.ndarray
) -> None:
    """Set flags (levels, BLOCK) to 1 where a row has the level, and add the levels' log probabilities."""
    levels, categories = flags.shape[0], len(borders) - 1
    for j in range(categories):
        for i in range(0, BLOCK, LANES):
            codes = load(rows, (block, rows.shape[1] - categories + j, i))
            for code in range(borders[j + 1] - borders[j]):
                store(flags, (borders[j] - borders[0] + code, i), if_equal(codes, code, 1.0, 0.0))
    for k in range(terms.shape[0]):
        for i in range(0, BLOCK, LANES):
            value = load(logs, (k, i))
            for level in range(levels):
                value += load(flags, (level, i)) * terms[k, np.uint64(terms.shape[1] - levels + level)]
            store(logs, (k, i), value)


@inner
def _normalise(tags: np.ndarray, tag: int, block: int, logs: np.ndarray, stats: np.ndarray, out: np.ndarray) -> None:
    """Turn joint log densities into responsibilities, times the rows' weights unless they go to `out`."""
    components = logs.shape[0]
    likelihood, doubt = every(0.0), every(0.0)
    for i in range(0, BLOCK, LANES):
        top, density = load(logs, (0, i)), every(0.0)
        for k in range(1, components):
            value = load(logs, (k, i))
            top = if_less(top, value, value, top)
        for k in range(components):
            value = load(logs, (k, i)) - top
            value = if_less(value, NEGLIGIBLE, 0.0, exp(value))
            store(logs, (k, i), value)
            density += value
        rest = log(density)
        weight = every(1.0) if out.shape[0] else load(tags, (tag, WEIGHT, i))
        likelihood += weight * (top + rest)
        doubt += weight * rest
        weight /= density
        for k in range(components):
            value = load(logs, (k, i)) * weight
            store(logs, (k, i), value)
            if out.shape[1] > 1:
                store(out, (block, 1 + k, i), value)
        if out.shape[0]:
            store(out, (block, 0, i), top + rest)
    stats[0, LIKELIHOOD] += total(likelihood)
    stats[0, DOUBT] += total(doubt)


@inner
def _scatter(
    rows: np.ndarray,
    block: int,
    k: int,
    gaps: bool,
    terms: np.ndarray,
    width: int,
    centred: np.ndarray,
    pulls: np.ndarray,
    stats: np.ndarray,
) -> None:
    """Add the weighted sums and the lower triangle of products. The block's four runs of lanes stay in registers."""
    d, slot = centred.shape[1], k if gaps else 0
    for a in range(d):
        for i in range(0, 0 if gaps else BLOCK, LANES):
            store(centred, (slot, a, i), load(rows, (block, a, i)) - terms[k, MEAN + a])
        p0 = load(pulls, (k, 0)) * load(centred, (slot, a, 0))
        p1 = load(pulls, (k, LANES)) * load(centred, (slot, a, LANES))
        p2 = load(pulls, (k, 2 * LANES)) * load(centred, (slot, a, 2 * LANES))
        p3 = load(pulls, (k, 3 * LANES)) * load(centred, (slot, a, 3 * LANES))
        stats[k, MEAN + a] += total(p0 + p1 + p2 + p3)
        first = 0 if width > 1 else a
        for b in range(first, a + 1):
            value = p0 * load(centred, (slot, b, 0)) + p1 * load(centred, (slot, b, LANES))
            value = value + p2 * load(centred, (slot, b, 2 * LANES)) + p3 * load(centred, (slot, b, 3 * LANES))
            stats[k, np.uint64(MEAN + d + a * width + b - first)] += total(value)


@inner
def _fill(
    rows: np.ndarray, block: int, terms: np.ndarray, centred: np.ndarray, shares: np.ndarray, out: np.ndarray
) -> None:
    components = terms.shape[0]
    for j in range(centred.shape[1]):
        for i in range(BLOCK):
            value = rows[block, j, i]
            if math.isnan(value):
                value = 0.0
                for k in range(components):
                    value += shares[k, i] * (terms[k, MEAN + j] + centred[k, j, i])
            out[block, 1 + components + j, i] = value


@inner
def _student_constants(terms: np.ndarray, fewest: int, constants: np.ndarray) -> None:
    """By the number of observed measures: the log normaliser, and E[log u] - log E[u] (Peel and McLachlan 2000)."""
    for k in range(terms.shape[0]):
        dof = terms[k, DOF]
        for seen in range(fewest, constants.shape[2]):
            half = 0.5 * (dof + seen)
            constants[0, k, seen] = math.lgamma(half) - math.lgamma(0.5 * dof) - 0.5 * seen * math.log(dof * math.pi)
            constants[1, k, seen] = digamma(half) - math.log(half)


@inner
def _student_pulls(
    dof: float,
    k: int,
    work: np.ndarray,
    constants: np.ndarray,
    distances: np.ndarray,
    shares: np.ndarray,
    pulls: np.ndarray,
    stats: np.ndarray,
) -> None:
    """Far rows pull less on a Student-t component: by u = (dof + observed measures) / (dof + squared distance)."""
    seen_line, tail = work.shape[0] - 1, every(0.0)
    for i in range(0, BLOCK, LANES):
        u = (dof + load(work, (seen_line, i))) / (dof + load(distances, (k, i)))
        store(pulls, (k, i), load(shares, (k, i)) * u)
        tail += load(shares, (k, i)) * (log(u) - u)
    value = total(tail)
    for i in range(BLOCK):
        value += shares[k, i] * constants[1, k, int(work[seen_line, i])]
    stats[k, PULL] += _sum(pulls, k)
    stats[k, DOF] += value
