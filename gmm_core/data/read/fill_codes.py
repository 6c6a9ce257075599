"""Numbers such as -9999 that stand for a missing value. Without strong evidence they stay, and the user is asked."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from gmm_core.data.numbers import number_text
from gmm_core.data.options import ReadOptions
from gmm_core.data.read.drafts import Draft
from gmm_core.data.table import Doubt
from gmm_core.notes import Note

# Numbers that hardly occur but as codes: runs of one digit, and the limits of a machine's integers and floats.
_HIGH = re.compile(r"9+[6-9](\.9+)?|9\.99+|8{3,}|7{3,}|32767|65535|2147483647|4294967295|.*e\+[2-9]\d")
_LOW = re.compile(
    r"-(1|9*[7-9](\.9+)?|0\.99+|[1-8]9{3,}|999\.25|8{2,}|7{2,}|6{3,}|127|3276[78]|2147483648|.*e\+[2-9]\d)"
)
_ROUND = re.compile(r"-[1-9]0{2,}")  # a logger's code, or just as well a rent or a refund
_SHARED_CELLS = 10  # a round number is a code if this many cells hold it, in several columns with no other negative


@dataclass(frozen=True)
class _Suspect:
    """A number that looks like a code, and lies far outside the rest of its column."""

    code: float
    cells: int
    alone: bool  # no other value has its sign
    plausible: bool  # as an amount: money, one of many debits, or a short number among others with decimals


def table_fill_codes(drafts: list[Draft], options: ReadOptions) -> tuple[list[tuple[float, ...]], list[Doubt]]:
    """The fill codes of each column after the user's additions and exceptions, and the suspects that were kept."""
    guessed = [d for d in drafts if d.numbers is not None and not d.known and not options.keep_fill_codes]
    suspects = {draft.name: _suspects(draft, frozenset()) for draft in guessed}
    by_code = defaultdict[float, list[_Suspect]](list)
    for suspect in (suspect for found in suspects.values() for suspect in found):
        by_code[suspect.code].append(suspect)
    proven = frozenset(code for code, found in by_code.items() if _is_proven(found))
    if proven:  # a code that other columns prove need not lie so far out
        suspects = {draft.name: suspects[draft.name] or _suspects(draft, proven) for draft in guessed}
    codes, doubts = [], []
    for draft in drafts:
        added, spared = map(_numbers, options.markers(draft.name))
        found = suspects.get(draft.name, [])
        # Codes such as 97, 98 and 99 come together, so one that is proven speaks for those beside it.
        sides = {suspect.code > 0 for suspect in found if suspect.code in proven}
        taken = {s.code for s in found if s.code in proven or ((s.code > 0) in sides and not _is_round(s.code))}
        earlier = draft.known.fill_codes if draft.known and not options.keep_fill_codes else ()
        codes.append(tuple(sorted((taken | added).union(earlier) - spared)) if draft.numbers is not None else ())
        doubts += [_doubt(draft.name, suspect) for suspect in found if suspect.code not in taken | added | spared]
    return codes, doubts


def _is_round(code: float) -> bool:
    return _ROUND.fullmatch(number_text(code)) is not None


def _is_proven(found: list[_Suspect]) -> bool:
    code, telling = found[0].code, [suspect for suspect in found if not suspect.plausible]
    if _is_round(code):
        telling = [suspect for suspect in telling if suspect.alone or len(found) > 2]
        return len(telling) > 1 and sum(suspect.cells for suspect in telling) >= _SHARED_CELLS
    return sum(suspect.cells for suspect in telling) >= (3 if 0 < code < 1000 else 2)


def _doubt(name: str, suspect: _Suspect) -> Doubt:
    code, times = number_text(suspect.code), "once" if suspect.cells == 1 else f"{suspect.cells:,} times"
    text = (
        f"Kept {code} in '{name}' as a value ({times}). It lies far from the rest, and could stand for a missing one."
    )
    return Doubt(name, Note("possible fill code", text), f"Count {code} as missing", "missing", f"{name}={code}")


def _numbers(markers: set[str]) -> set[float]:
    return {float(m.replace(",", ".")) for m in markers if re.fullmatch(r"-?\d+([.,]\d+)?(e[-+]?\d{1,2})?", m)}


def _suspects(draft: Draft, proven: frozenset[float]) -> list[_Suspect]:
    """The run of up to three such numbers at either end of a column."""
    assert draft.numbers is not None
    single = pa.types.is_float32(draft.cells.type)

    def as_typed(value: float) -> float:
        return float(str(np.float32(value))) if single else float(value)

    def looks_like_code(value: float) -> bool:
        return any(pattern.fullmatch(number_text(as_typed(value))) for pattern in (_HIGH, _LOW, _ROUND))

    numbers = draft.numbers
    low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    if low == high and low < -1 and as_typed(low) in proven:  # a sensor that was off throughout
        return [_Suspect(as_typed(low), len(numbers), True, False)]
    if not low < high or not ((low < 0 and looks_like_code(low)) or (high > 0 and looks_like_code(high))):
        return []
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    below = next((i for i, value in enumerate(values[:3]) if value >= 0 or not looks_like_code(value)), 3)
    above = next((i for i, value in enumerate(values[:-4:-1]) if value <= 0 or not looks_like_code(value)), 3)
    found = []
    for sign, run, other in ((-1, below, above), (1, above, below)):
        ordered, repeats = (values, counts) if sign > 0 else (-values[::-1], counts[::-1])
        for size in range(run, 0, -1):
            rest, codes = ordered[other:-size], [as_typed(sign * value) for value in ordered[-size:]]
            if len(rest) < 2:
                rest = ordered[:-size]
            if len(rest) > 1 and _is_far(ordered[-size], rest, sign < 0, proven.issuperset(codes)):
                for code, cells in zip(codes, repeats[-size:].tolist(), strict=True):
                    found.append(_Suspect(code, cells, rest[-1] <= 0, _is_plausible(code, sign * rest, draft)))
                break
    return found


def _is_plausible(code: float, rest: np.ndarray, draft: Draft) -> bool:
    cents = 2 * sum(shape[-3:] == f"{draft.style.decimal}11" for shape in draft.shapes) > len(draft.shapes)
    if code > 0:
        return bool(draft.style.currency or (code < 100 and (rest % 1).any()))
    return bool((draft.style.currency or cents) and code > -1000 and np.median(rest) < 0)


def _is_far(code: float, rest: np.ndarray, mirrored: bool, proven: bool) -> bool:
    """Whether `code` lies far above the sorted distinct values `rest`. Low codes come mirrored."""
    gap, span = code - rest[-1], rest[-1] - rest[len(rest) // 100]
    if mirrored and rest[-1] <= 0:  # the only negative value among amounts, unless it mirrors one, as in -100, 0, 100
        return bool(code >= 99 or gap > max(0.1 * span, 3 * np.median(np.diff(rest)))) and not (
            len(rest) < 20 and code == -rest[0]
        )
    if not mirrored and np.mean((np.floor(rest) % 10 == 9) | np.isclose(rest % 1, 0.99)) > 0.5:  # a price list
        return False
    return bool(gap > span * (0.25 if proven else 2 if code < 100 else 1))
