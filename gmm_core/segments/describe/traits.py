"""Distinct names for segments, from the one or two traits that best tell each from the others."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from gmm_core.data.phrases import answer, graded, single, spoken, yes_level
from gmm_core.segments.describe.profiles import CategoryProfile, MeasureProfile, Profile

CLEAR = 0.14  # in mean percentile, between a segment and the rest
WEAK_WORD = 0.7  # "mid" and "varied" say less than "high" and "low"
WORTH_SAYING = 0.12
NEARLY_ALL, MOST = 0.7, 0.5  # of a segment's rows with one value, for "plan: Gold" and "plan: mostly Gold"
COMMONER = 0.15  # in share, between a segment and the rest, for a value that fewer have
SHARED = 0.4  # names are easier to compare when they speak of the same columns
BRIEF, LONGEST_WORDS = 16, 40  # characters
LONGEST_PAIR = 56  # characters: two lines on a card. A second trait beyond that is left to the card


@dataclass(frozen=True, eq=False)
class Trait:
    """Something true of a segment, and how well it tells it from each other segment, (K,) from 0 to 1."""

    column: str
    words: str
    apart: np.ndarray
    grade: str = ""


def segment_names(
    profile: Profile, others: Callable[[], Profile] | None = None, earlier: Mapping[int, str] | None = None
) -> tuple[str, ...]:
    """A name for each segment, such as 'High income, low spending'. No two are alike.

    A segment that is ordinary in every column of `profile` is named by the `others`, if it stands out there.
    One keeps its `earlier` name for as long as that is true of it and of no other.
    """
    if len(profile.shares) == 1:
        return ("All rows",)
    chosen = defining_traits(profile)
    if others and not all(chosen):
        chosen = [own or further for own, further in zip(chosen, defining_traits(others()), strict=True)]
    names = [_name(traits) for traits in chosen]
    if earlier:
        true = [_true_names(profile, j, earlier.values()) | {name} for j, name in enumerate(names)]
        for j, name in earlier.items():
            if [i for i, own in enumerate(true) if name in own] == [j]:
                names[j] = name
    uses = Counter(name.casefold() for name in names)
    return tuple(name if uses[name.casefold()] == 1 else f"{name} ({j + 1})" for j, name in enumerate(names))


def _true_names(profile: Profile, j: int, wanted: Iterable[str]) -> set[str]:
    """The names that one or two of a segment's traits make, for columns that the `wanted` names may speak of."""
    said, text = _spoken(profile), " ".join(wanted).casefold()
    traits = [trait for trait in _traits(profile, j, said) if trait.words.split()[-1].casefold() in text]
    return {_name(list(some)) for count in (1, 2) for some in combinations(traits, count)}


def defining_traits(profile: Profile) -> list[list[Trait]]:
    """The traits that make up each segment's name."""
    k = len(profile.shares)
    columns = [m.name for m in profile.measures] + [c.name for c in profile.categories]
    said = _spoken(profile)
    offered = [list(_traits(profile, j, said)) for j in range(k)]
    chosen: list[list[Trait]] = [[] for _ in range(k)]
    for j in [*range(k)] * 2:
        elsewhere = Counter(trait.column for i in range(k) if i != j for trait in chosen[i])
        favour = {c: (1 + SHARED * elsewhere[c] / max(k - 1, 1)) * _brevity(said[c]) for c in columns}
        chosen[j] = _choose(offered[j], np.sqrt(profile.shares) * (np.arange(k) != j), favour)
    _mark_extremes(profile, chosen, said)
    for twins in _twins(chosen):
        _tell_apart(profile, twins, offered, chosen, said)
    return chosen


def _spoken(profile: Profile) -> dict[str, str]:
    """Each column's words in a name: those of its title if that is a short label, and not a question."""
    every: list[MeasureProfile | CategoryProfile] = [*profile.measures, *profile.categories]
    uses = Counter(c.title for c in every)
    labels = {c.name: c.title for c in every if uses[c.title] == 1 and len(c.title) <= LONGEST_WORDS}
    labels = {c.name: c.name if "?" in c.title else labels.get(c.name, c.name) for c in every}
    words = spoken(list(labels.values()))
    return {name: _short(words[label]) for name, label in labels.items()}


def _short(words: str) -> str:
    words = " ".join(words.split()) or "unnamed"
    return words if len(words) <= LONGEST_WORDS else words[: LONGEST_WORDS - 1] + "…"


def _brevity(words: str) -> float:
    """Between columns that tell about as much, the one with the shorter name wins."""
    return min(1.0, (BRIEF / len(graded("low", words).removeprefix("low "))) ** 0.5)


def _name(traits: list[Trait]) -> str:
    name, before = "", ""
    for trait in traits:
        joint = {"with": " and", "no": " or"}.get(trait.grade) if trait.grade == before else None
        name += joint + trait.words.removeprefix(before) if joint else f", {trait.words}"
        before = trait.grade
    name = name.removeprefix(", ") or "close to average"
    return name[0].upper() + name[1:]


def _traits(profile: Profile, j: int, said: dict[str, str]) -> Iterator[Trait]:
    for measure in profile.measures:
        yield from _measure_traits(measure, j, profile.shares, said[measure.name])
    for category in profile.categories:
        yield from _category_traits(category, j, profile.shares, said[category.name])


def _measure_traits(measure: MeasureProfile, j: int, shares: np.ndarray, said: str) -> Iterator[Trait]:
    def trait(word: str, apart: np.ndarray) -> Trait:
        return Trait(measure.name, graded(word, said), np.clip(np.nan_to_num(apart), 0, 1), word)

    lead = (measure.rank[j] - 0.5) / max(1 - shares[j], 0.2)
    gaps = 2 * (measure.rank[j] - measure.rank)
    zeros = np.nan_to_num(measure.zeros) @ shares
    if measure.zeros[j] >= 0.95 and zeros < 0.9:
        yield trait("no", measure.zeros[j] - measure.zeros)
    elif measure.zeros[j] <= 0.05 and zeros >= 0.4 and measure.rank[j] < 0.5 + zeros / 2 + 0.05:
        yield trait("with", measure.zeros - measure.zeros[j])
    elif lead <= -CLEAR and (measure.quartiles[j] == 1).all() and single(said):
        yield Trait(measure.name, single(said), np.clip(np.nan_to_num(-gaps), 0, 1), "one")
    elif lead >= CLEAR and measure.typical[j] >= measure.overall:
        yield trait("high", gaps)
    elif lead <= -CLEAR and measure.typical[j] <= measure.overall:
        yield trait("low", -gaps)
    elif measure.spread[j] <= 0.19:
        yield trait("mid", WEAK_WORD * np.maximum(np.abs(gaps), 4 * (measure.spread - measure.spread[j])))
    elif measure.spread[j] >= 0.3:
        yield trait("varied", WEAK_WORD * 4 * (measure.spread[j] - measure.spread))


def _category_traits(category: CategoryProfile, j: int, sizes: np.ndarray, said: str) -> Iterator[Trait]:
    shares, yes, rest = np.nan_to_num(category.shares), yes_level(category.levels), max(1 - sizes[j], 0.2)

    def trait(how_often: str, level: int, apart: np.ndarray) -> Trait:
        value = answer(category.levels[level]) if category.ordered else category.levels[level]
        value = _short(value) if yes is None else "yes" if level == yes else "no"
        return Trait(category.name, f"{said}: {how_often}{value}", np.clip(apart, 0, 1))

    level, excess = int(shares[j].argmax()), (shares[j] - category.overall) / rest
    if shares[j, level] >= max(NEARLY_ALL, category.overall[level] + 0.05):
        yield trait("", level, shares[j, level] - shares[:, level])
    elif category.ordered and shares[j].any():
        rank = shares @ (np.cumsum(category.overall) - category.overall / 2)
        if abs(lead := (rank[j] - 0.5) / rest) >= CLEAR:
            # The segment's middle answer, or else its middle answer on the side to which it leans.
            middle, usual = (_answer_at(of, 0.5) for of in (shares[j], category.overall))
            beyond = _answer_at(shares[j], 0.5 + np.sign(lead) / 4)
            how_often, level = ("often ", beyond) if middle == usual != beyond else ("", middle)
            yield trait(how_often, level, 2 * np.sign(lead) * (rank[j] - rank))
    elif excess[level := int(excess.argmax())] >= COMMONER:
        how_often = "mostly " if shares[j, level] > MOST else "more often "
        yield trait(how_often, level, WEAK_WORD * (shares[j, level] - shares[:, level]))


def _answer_at(shares: np.ndarray, quantile: float) -> int:
    return int(np.searchsorted(np.cumsum(shares)[:-1], quantile))


def _choose(offered: list[Trait], others: np.ndarray, favour: dict[str, float]) -> list[Trait]:
    """The strongest trait, then the one that does most about the segments which the first leaves alike."""
    others = others / max(others.sum(), 1e-300)
    chosen: list[Trait] = []
    covered = np.zeros(len(others))  # what is left of each likeness counts squared, so the closest matter most

    def gain(trait: Trait) -> float:
        return np.maximum(trait.apart - covered, 0) * (2 - covered - trait.apart) @ others

    for least in (0.0, WORTH_SAYING):
        left = [t for t in offered if not any(_echoes(t, other) and gain(t) < least for other in chosen)]
        left = [t for t in left if all(len(t.words + other.words) <= LONGEST_PAIR for other in chosen)]
        worth = [round((gain(t) + t.apart @ others / 4) * favour[t.column], 9) for t in left]
        if left and max(worth) > least:
            chosen.append(left[int(np.argmax(worth))])
            covered = np.maximum(covered, chosen[-1].apart)
    order = [trait.column for trait in offered]
    return sorted(chosen, key=lambda trait: order.index(trait.column))


def _echoes(first: Trait, second: Trait) -> bool:
    """Whether one only repeats the other's words, as 'no orders' and 'no orders online' do."""
    return first.words in second.words or second.words in first.words


def _mark_extremes(profile: Profile, chosen: list[list[Trait]], said: dict[str, str]) -> None:
    """Of segments that are all called low, or high, in a column, one that lies well beyond the others is very so."""
    for measure, (grade, sign) in product(profile.measures, [("low", -1), ("high", 1)]):
        alike = [
            (sign * measure.rank[j], j, i)
            for j, traits in enumerate(chosen)
            for i, trait in enumerate(traits)
            if (trait.column, trait.grade) == (measure.name, grade)
        ]
        if len(alike) > 1:
            (second, _, _), (first, j, i) = sorted(alike)[-2:]
            if first - second >= CLEAR and all(trait.grade != "very" for trait in chosen[j]):  # one reads better
                chosen[j][i] = replace(chosen[j][i], words=graded(f"very {grade}", said[measure.name]), grade="very")


def _twins(chosen: list[list[Trait]]) -> list[list[int]]:
    names = [_name(traits) for traits in chosen]
    return [[j for j, other in enumerate(names) if other == name] for name, n in Counter(names).items() if n > 1]


def _tell_apart(
    profile: Profile, twins: list[int], offered: list[list[Trait]], chosen: list[list[Trait]], said: dict[str, str]
) -> None:
    """Add to names that came out alike a further trait, or else the column in which their segments differ most."""
    gaps = [
        np.diff(np.sort(np.nan_to_num(m.rank[twins], nan=0.5))).min() * _brevity(said[m.name]) for m in profile.measures
    ]

    def worth(trait: Trait) -> float:
        return float(np.sort(trait.apart[twins])[1] * _brevity(said[trait.column]))  # the lowest is its own

    further = [
        max((t for t in offered[j] if t.column not in {c.column for c in chosen[j]}), key=worth, default=None)
        for j in twins
    ]
    telling = [trait for trait in further if trait and worth(trait) > max([*gaps, 0]) * 1.5]
    if len({trait.words for trait in telling}) == len(twins) or max(gaps, default=0) < 0.03:
        for j, trait in zip(twins, further, strict=True):
            chosen[j] += [trait] if trait and trait in telling else []
        return
    measure = profile.measures[int(np.argmax(gaps))]
    lowest = min(twins, key=lambda j: measure.rank[j])
    for j in twins:
        same = [trait for trait in chosen[j] if trait.column == measure.name]
        if len(twins) > 2 or same:
            words = f"{said[measure.name]} around {measure.said(measure.typical[j])}"
        else:
            words = graded("lower" if j == lowest else "higher", said[measure.name])
        chosen[j] = [
            replace(trait, words=words, grade="") if trait.column == measure.name else trait for trait in chosen[j]
        ]
        chosen[j] += [] if same else [Trait(measure.name, words, np.zeros(0))]
