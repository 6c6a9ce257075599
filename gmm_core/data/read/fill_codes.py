"""Numbers such as -200 or 9999 that stand for a missing value."""

import re

import numpy as np

from gmm_core.data.numbers import number_text
from gmm_core.data.options import ReadOptions

# Only numbers that people and loggers choose as codes: any other repeated extreme is an anomaly to be found.
_HIGH = re.compile(r"9+[6-9](\.9+)?|9\.99+|8{3,}|7{3,}|32767|65535|2147483647|4294967295|.*e\+[2-9]\d")
_LOW = re.compile(
    r"-(1|9*[7-9](\.9+)?|0\.99+|[1-8]9{3,}|999\.25|8{2,}|7{2,}|6{3,}|[1-9]0{2,}|127|3276[78]|2147483648|.*e\+[2-9]\d)"
)


def _looks_like_code(value: float) -> bool:
    return (_HIGH if value > 0 else _LOW).fullmatch(number_text(value)) is not None


def table_fill_codes(columns: list[np.ndarray | None], options: ReadOptions) -> list[tuple[float, ...]]:
    """The fill codes of each column of numbers, after the user's additions and exceptions."""
    added, spared = _numbers(options.missing), _numbers(options.not_missing)
    found = [() if x is None or options.keep_fill_codes else _fill_codes(x) for x in columns]
    if known := frozenset().union(*found):
        found = [() if x is None else codes or _fill_codes(x, known) for x, codes in zip(columns, found, strict=True)]
    return [tuple(sorted(added.union(codes) - spared)) for codes in found]


def _numbers(markers: tuple[str, ...]) -> set[float]:
    return {
        float(marker.replace(",", ".")) for marker in markers if re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?", marker)
    }


def _fill_codes(numbers: np.ndarray, known: frozenset[float] = frozenset()) -> tuple[float, ...]:
    """The codes that repeat far outside the range of the rest. One `known` from other columns need not repeat."""
    low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    if low == high and low in known and low < -1:  # a sensor that was off throughout
        return (float(low),)
    if not low < high or not ((low < 0 and _looks_like_code(low)) or (high > 0 and _looks_like_code(high))):
        return ()
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    below = next((i for i, value in enumerate(values[:3]) if value >= 0 or not _looks_like_code(value)), 3)
    above = next((i for i, value in enumerate(values[:-4:-1]) if value <= 0 or not _looks_like_code(value)), 3)
    found: list[float] = []
    for sign, run, other in ((-1, below, above), (1, above, below)):
        ordered, repeats = (values, counts) if sign > 0 else (-values[::-1], counts[::-1])
        for size in range(run, 0, -1):
            rest, codes = ordered[other:-size], (sign * ordered[-size:]).tolist()
            if len(rest) < 2:
                rest = ordered[:-size]
            familiar = known.issuperset(codes)
            if (repeats[-size:].sum() > 1 or familiar) and _is_far(ordered[-size], rest, sign < 0, familiar):
                found += codes
                break
    return tuple(sorted(found))


def _is_far(code: float, rest: np.ndarray, mirrored: bool, familiar: bool) -> bool:
    """Whether `code` lies far above the sorted distinct values `rest`. Low codes come mirrored."""
    if len(rest) < 2:
        return False
    gap, span = code - rest[-1], rest[-1] - rest[len(rest) // 100]
    if mirrored and rest[-1] <= 0:  # the only negative value among amounts
        return bool(code >= 99 or gap > max(0.1 * span, 3 * np.median(np.diff(rest))))
    if not mirrored and np.mean((np.floor(rest) % 10 == 9) | np.isclose(rest % 1, 0.99)) > 0.5:  # a price list
        return False
    return bool(gap > span * (0.25 if familiar else 2 if code < 100 else 1))
