"""Answers that have an order, such as 1 to 5 or "Disagree" to "Agree"."""

import re
from collections.abc import Callable, Sequence

MOST_ANSWERS = 11  # a scale from 0 to 10

_LEADING_NUMBER = re.compile(r"[<≤>≥~]?\s*[$€£]?(-?\d[\d,]*\.?\d*)(k\b)?(?![a-z\d/:])")
_TRAILING_NUMBER = re.compile(r"\((-?\d+)\)$")
_BELOW, _ABOVE = ("under ", "less than ", "up to ", "below "), ("over ", "more than ", "above ")

# An answer on a scale with two ends is a direction times a strength.
_PRO = (
    "agree satisfied likely important useful helpful happy good well easy positive comfortable confident interested "
    "concerned familiar effective relevant clear true approve support favorable favourable better like high"
)
_CONTRA = "poor bad difficult hard negative false oppose worse low"
_NEUTRAL = {"neutral", "neither", "undecided", "average", "fair", "ok", "okay", "medium", "same", "unsure"}
_STRENGTHS = {
    **dict.fromkeys(["slightly", "little", "mildly"], 1),
    **dict.fromkeys(["somewhat", "tend", "partly", "rather", "too", "so"], 2),
    **dict.fromkeys(["moderately", "fairly", "mostly"], 3),
    **dict.fromkeys(["quite"], 5),
    **dict.fromkeys(["very", "strongly", "much", "highly"], 6),
    **dict.fromkeys(["extremely", "completely", "totally", "definitely", "all"], 7),
}
_PLAIN = 4

# Scales whose words carry no such marks, lowest first. Words joined by a slash share a place.
_LADDERS = (
    "never, almost never/very rarely, rarely/seldom, occasionally, sometimes, often/frequently, "
    "very often/usually/most of the time, almost always, always",
    "never, yearly/annually, quarterly, monthly, fortnightly, weekly, daily",
    "terrible/very poor/very bad, poor/bad, below average, fair/average/ok, above average, good, very good, excellent",
    "none/not at all, a little/slightly/mild, somewhat/some, moderately/moderate, quite a bit/a lot/very/severe, "
    "a great deal/extremely",
    "definitely not, probably not, maybe/not sure/might or might not, probably/probably yes, definitely/definitely yes",
    "xs, s/small, m/medium, l/large, xl, xxl",
)


def answer_order(levels: Sequence[str]) -> tuple[str, ...] | None:
    """The levels from lowest to highest, or None unless there are three or more and each has a place of its own."""
    if not 3 <= len(levels) <= MOST_ANSWERS:
        return None
    texts = [" ".join(level.casefold().replace("_", " ").split()) for level in levels]
    ladders = (
        {word: place for place, words in enumerate(ladder.split(", ")) for word in words.split("/")}
        for ladder in _LADDERS
    )
    readers: list[Callable[[str], float | None]] = [_number, *(ladder.get for ladder in ladders), _opinion]
    for place_of in readers:
        places = [place for text in texts if (place := place_of(text)) is not None]
        if len(set(places)) == len(levels):
            return tuple(level for _, level in sorted(zip(places, levels, strict=True)))
    return None


def _number(text: str) -> float | None:
    """The number that an answer is or starts with, as in "3", "1 Extremely well", "25-34" and "Under 18"."""
    nudge = 0.0
    if text.startswith((*_BELOW, "<", "≤")):
        nudge = -1e-6
    elif text.startswith((*_ABOVE, ">")):
        nudge = 1e-6
    found = _LEADING_NUMBER.match(re.sub(f"^({'|'.join(_BELOW + _ABOVE)})", "", text))
    if found:
        return float(found[1].replace(",", "")) * (1000 if found[2] else 1) + nudge
    return float(coded[1]) if (coded := _TRAILING_NUMBER.search(text)) else None


def _opinion(text: str) -> float | None:
    words, pro = re.findall(r"[a-z]+", text), _PRO.split()
    if _NEUTRAL.intersection(words):
        return 0.0
    strength = max((_STRENGTHS[word] for word in words if word in _STRENGTHS), default=_PLAIN)
    if any(
        word in _CONTRA.split() or (word not in pro and re.sub("^(dis|un|in|ir)", "", word) in pro) for word in words
    ):
        return -strength
    if not any(word in pro for word in words):
        return None
    if "not" in words:  # "not very" is milder than "not at all"
        return -strength if "all" in words else -strength / 10 if strength != _PLAIN else -_PLAIN
    return strength
