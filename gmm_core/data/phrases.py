"""Numbers and column names as they read in a sentence."""

import math
import re
from collections import Counter
from collections.abc import Sequence

YES = ("yes", "y", "true", "1")
NO = ("no", "n", "false", "0")
EXTENTS = ("tenure", "duration", "length", "distance", "time", "wait", "waiting", "stay", "delay")
AGES = {
    "very low": "youngest",
    "low": "younger",
    "lower": "younger",
    "very high": "oldest",
    "high": "older",
    "higher": "older",
}
COUNTS = {
    "very low": "fewest",
    "low": "few",
    "lower": "fewer",
    "very high": "most",
    "high": "many",
    "higher": "more",
    "mid": "some",
}
RECENCY = {
    "no": "bought on the last day",
    "with": "bought before the last day",
    "very low": "bought most recently",
    "low": "bought lately",
    "lower": "bought more recently",
    "mid": "bought a while ago",
    "higher": "quiet for longer",
    "high": "lapsed",
    "very high": "long lapsed",
    "varied": "some recent, some lapsed",
}
SINCE = {
    "very low": "most recent {}",
    "low": "recent {}",
    "lower": "more recent {}",
    "mid": "last {} a while ago",
    "higher": "no {} for longer",
    "high": "no {} lately",
    "very high": "no {} for longest",
}
SHARES = {
    "very low": "least {}",
    "low": "little {}",
    "lower": "less {}",
    "mid": "some {}",
    "higher": "more {}",
    "high": "favours {}",
    "very high": "favours {} most",
    "no": "no {}",
    "with": "with {}",
}
# Beside a recency, these are the rest of what retailers call RFM, and a frequency is no pitch.
RFM = {"frequency": "number of orders", "monetary": "spend", "monetary value": "spend", "total spend": "spend"}
RFM |= {"days since first order": "tenure"}
_RECENCY = re.compile(r"recency\b.*|(days|weeks|months) since (the )?last (order|purchase|sale|transaction)")
_SINCE = re.compile(r"(?:days|weeks|months) since (?:the )?last (.+)")
_SHARE = re.compile(r"(share (?:spent on|that is) )(.+)", re.IGNORECASE)
_COUNT = re.compile(r"(?:num|number of|no\.? of|nb) (.+s\b.*)")
UNITS = ("mm", "cm", "km", "g", "kg", "ms", "usd", "eur", "gbp", "pct")


def number(value: float, span: float = math.inf) -> str:
    """Three significant digits, every digit before the point, and enough to tell apart values within `span`."""
    if not math.isfinite(value):
        return "–"
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.3g}"
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    if 0 < span < math.inf:
        decimals = max(decimals, min(1 - math.floor(math.log10(span)), decimals + 8))
    return precise(round(value, max(decimals, 0)), span)


def precise(value: float, span: float = math.inf) -> str:
    """A number that was already rounded, with all the digits it has left."""
    may_be_a_year = may_be_years(value, value) and span <= 300
    return f"{value + 0.0:{'' if may_be_a_year else ','}.15g}"


def may_be_years(low: float, high: float) -> bool:
    """Whether values in this range are written without a thousands mark, as years are."""
    return 1800 <= low <= high <= 2100


def percent(share: float) -> str:
    """A share in whole percent, with a decimal near the ends so that few never reads as none, nor most as all."""
    if not math.isfinite(share):
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-12:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share <= 0.999 else f"{share:.0%}"


def spoken(names: Sequence[str]) -> dict[str, str]:
    """Column names as words: 'AnnualIncome (k$)' is 'annual income'. Names that would then clash stay as typed."""
    words = {name: _words(name) for name in names}
    if any(map(_RECENCY.fullmatch, words.values())):
        words = {name: RFM.get(said, said) for name, said in words.items()}
    uses = Counter(words.values())
    return {name: said if said and uses[said] == 1 else name for name, said in words.items()}


def yes_level(levels: Sequence[str]) -> int | None:
    """The place of the "yes", if the levels are a yes and a no. A 1 beside a 2 is not one."""
    said = [level.lower() in YES for level in levels if level.lower() in YES + NO]
    return said.index(True) if len(levels) == 2 and sorted(said) == [False, True] else None


def graded(grade: str, said: str) -> str:
    """A grade such as 'very high' with a column's words, as people put it: 'long tenure', 'many orders', 'older'."""
    count = _COUNT.fullmatch(said)
    if _RECENCY.fullmatch(said):
        return RECENCY[grade]
    if (since := _SINCE.fullmatch(said)) and grade in SINCE:
        return SINCE[grade].format(since[1])
    if (share := _SHARE.fullmatch(said)) and grade in SHARES:
        return SHARES[grade].format(share[2])
    if said == "age":
        return AGES.get(grade, f"{grade} age")
    if count:
        return f"{COUNTS.get(grade, grade)} {count[1]}"
    if said.split()[-1] in EXTENTS:
        grade = grade.replace("high", "long").replace("low", "short")
        said = said.removesuffix(" length") if grade.endswith(("long", "short")) else said
    return f"{grade} {said}"


def single(said: str) -> str:
    """'one order' for 'number of orders', and nothing for a column that is not named as a count of a plain plural."""
    count = _COUNT.fullmatch(said)
    return f"one {count[1][:-1]}" if count and re.search("[^es]s$", count[1]) else ""


def answer(level: str) -> str:
    """An ordered answer without its code: '1 Extremely well' is 'extremely well'."""
    words = re.sub(r"^\d\d?[\s.):=-]+(?=[A-Z][a-z])|\s*\(-?\d+\)$", "", level) or level
    return words[0].lower() + words[1:] if words[1:2].islower() else words


def _words(name: str) -> str:
    if share := _SHARE.fullmatch(name):  # of a category's value, which stays as it is written
        return share[1].lower() + share[2]
    bare = re.sub(r"\s+[(\[][^()\[\]]*[)\]]$", "", name.strip())
    words = re.split(r"[\s_]+|(?<=[a-z]{2})\.(?=[A-Za-z]{2})|(?<=[a-z]{2})(?=[A-Z])", bare.strip("_"))
    if len(words) > 1 and words[-1].lower() in UNITS:
        words.pop()
    shouted = bare.isupper() and any(word.isalpha() and len(word) > 4 for word in words)
    if len(bare) == 2:  # a symbol, such as Mg
        return bare
    return " ".join(
        word.lower() if shouted or word.isalpha() and word.istitle() and word[1:] else word for word in words
    )
