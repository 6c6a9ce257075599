"""A mixture's log densities as steps of a query that has a row for each case and `component`.

The steps read x_j, a measure in the model's units or else 0; seen_j, 1 or 0; and code_j, from -1 for a missing cell.
Terms that all components share are left out.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from gmm_core.engine.mixture import Mixture
from gmm_core.saved.sql.dialect import TINY, Dialect, lookup, total

Step = dict[str, str]  # the columns that a step adds


def density_steps(mixture: Mixture, optional: Sequence[int], sql: Dialect) -> list[Step]:
    """The last step gives `log_p`. Only the `optional` measures may be unseen, unless the covariances are diagonal."""
    steps, distance, log_det = _diagonal(mixture, sql) if mixture.width == 1 else _correlated(mixture, optional, sql)
    counted = total(f"seen_{j + 1}" for j in range(mixture.d))
    prior = total([_each(map(sql.number, np.log(mixture.weights.clip(TINY)))), *_categories(mixture, sql)])
    steps.append({"prior": prior, "distance": distance, "log_det": log_det, "counted": counted})
    if mixture.dof is None or not mixture.d:
        return [*steps, {"log_p": "prior - 0.5e0 * (log_det + distance)"}]
    counts = range(mixture.d - len(optional), mixture.d + 1)
    return [*steps, {"log_p": f"prior - 0.5e0 * log_det + {_each(_student(dof, counts, sql) for dof in mixture.dof)}"}]


def _each(expressions: Iterable[str]) -> str:
    """One expression for each component."""
    own = dict(enumerate(expressions, 1))
    return f"({own[1]})" if len(set(own.values())) == 1 else lookup("component", own)


def _categories(mixture: Mixture, sql: Dialect) -> list[str]:
    blocks = np.split(np.log(mixture.probabilities), np.cumsum(mixture.levels, dtype=int), axis=1)[:-1]
    return [
        _each(lookup(f"code_{j}", dict(enumerate(map(sql.number, logs))), "0") for logs in block)
        for j, block in enumerate(blocks, 1)
    ]


def _student(dof: float, counts: range, sql: Dialect) -> str:
    heights = {n: sql.number(math.lgamma((dof + n) / 2) - math.lgamma(dof / 2) - n / 2 * math.log(dof)) for n in counts}
    return (
        f"{lookup('counted', heights)} - 0.5e0 * ({sql.number(dof)} + counted) * LN(1 + distance / {sql.number(dof)})"
    )


def _diagonal(mixture: Mixture, sql: Dialect) -> tuple[list[Step], str, str]:
    columns = range(1, mixture.d + 1)
    distance = _each(
        total(
            f"seen_{j} * POWER(x_{j} - {sql.number(m)}, 2) / {sql.number(v)}"
            for j, m, v in zip(columns, *own, strict=True)
        )
        for own in zip(mixture.means, mixture.variances, strict=True)
    )
    return (
        [],
        distance,
        _each(sql.linear(0, logs, (f"seen_{j}" for j in columns)) for logs in np.log(mixture.variances)),
    )


def _correlated(mixture: Mixture, optional: Sequence[int], sql: Dialect) -> tuple[list[Step], str, str]:
    """The required measures are whitened with constants. The optional ones, given those, are factored row by row."""
    required = [j for j in range(mixture.d) if j not in optional]
    order, r = [*required, *optional], len(required)
    names, means = [f"x_{j + 1}" for j in order], mixture.means[:, order]
    roots = np.linalg.cholesky(mixture.covariances[:, order][:, :, order])
    left = roots[:, r:, r:] @ roots[:, r:, r:].mT  # the covariance of the optional measures given the others
    roots[:, r:, r:] = np.eye(len(optional))
    factors = np.linalg.inv(roots)
    forms = [[sql.linear(-line @ mean, line, names) for line in own] for own, mean in zip(factors, means, strict=True)]
    distance = [_each(total(f"POWER({form}, 2)" for form in own[:r]) for own in forms)]
    log_det = [_each(map(sql.number, 2 * np.log(roots.diagonal(0, 1, 2)).sum(1)))]

    # LDL' by columns: e is a residual, w the inverse of its variance, and c its covariance with a later measure.
    # An unseen measure gets a w of 0, and so drops out of all that follows.
    steps = []
    for i, j in enumerate(optional):
        spreads = [
            _less(_each(map(sql.number, left[:, a, i] * (abs(left[:, a, i]) > TINY))), i, f"c_{a}_")
            for a in range(i, len(optional))
        ]
        step = {
            f"e_{i}": _less(_each(own[r + i] for own in forms), i, "e_"),
            f"w_{i}": f"seen_{j + 1} / ({spreads[0]})",
        }
        steps.append(step | {f"c_{a}_{i}": spread for a, spread in enumerate(spreads[1:], i + 1)})
        distance.append(f"e_{i} * e_{i} * w_{i}")
        log_det.append(f"-LN(w_{i} + (1 - seen_{j + 1}))")
    return steps, total(distance), total(log_det)


def _less(start: str, i: int, stem: str) -> str:
    """`start`, less what the measures before the i-th explain of it."""
    return " - ".join([start, *(f"{stem}{m} * c_{i}_{m} * w_{m}" for m in range(i))])
