"""From the library's keywords, which are the command line's options, to a plan."""

import difflib
import os
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from gmm_core.anomalies.thresholds import RULES, Rule
from gmm_core.data.options import with_field_names
from gmm_core.engine.structures import structure_code
from gmm_core.errors import InputError
from gmm_core.estimators.inputs import check_count
from gmm_core.project.plan import GROUPS, Plan
from gmm_core.segments.search import MOST_SEGMENTS

_FIELDS = {name: hint for kind in (Plan, *GROUPS.values()) for name, hint in get_type_hints(kind).items()}
# Keywords that are not simply the field of the same name. `plan_of` turns them into fields.
_KEYWORDS: dict[str, Any] = {
    "k": int,
    "k_range": tuple[int, int],
    "covariance": tuple[str, ...],
    "join": tuple[int, ...],
    "split": int,
    "log": tuple[str, ...],
    "no_log": tuple[str, ...],
    "role": tuple[tuple[str, str], ...],
    "date_order": str,
    **dict.fromkeys(RULES, float),
}

_OWN = {  # what only one of the fits takes
    "fit_segments": "k k_range family covariance all_candidates join split total filled earlier earlier_as_of id moves "
    "stability compare cross_validate test_k search structures chosen_k chosen_structure edits names",
    "fit_anomalies": f"{' '.join(RULES)} costs given time no_context known_good normal recall_by verdicts "
    "framing rule marks",
}
_FILES = ("out", "model", "report")
_READING = {*get_type_hints(GROUPS["options"]), "options", "role", "date_order", "scheduler"}
_READING |= {*get_type_hints(GROUPS["rolling"]), "rolling"}  # a log's roll-up gives a table too


def check_keywords(function: str, keywords: Mapping[str, Any]) -> None:
    """Refuse what belongs to another of the library's functions, and would change nothing in this one."""
    for name in (name for name, value in keywords.items() if value is not None):
        owners = [owner for owner, own in _OWN.items() if name in own.split()]
        if not owners and function == "read_table" and name in {*_FIELDS, *_KEYWORDS, *_FILES} - _READING:
            owners = list(_OWN)
        if owners and function not in owners:
            raise InputError(f"{function} has no option '{name}'. Give it to {' or '.join(owners)}.")


def plan_of(keywords: Mapping[str, Any], plan: Plan | None = None) -> Plan:
    """`plan`, or the default one, with what the keywords say. A keyword that is None says nothing."""
    given = {name: _checked(name, value) for name, value in keywords.items() if value is not None}
    values = {name: value for name, value in with_field_names(given).items() if name not in _KEYWORDS}
    if "log" in given or "no_log" in given:
        values["logs"] = tuple((name, key == "log") for key in ("log", "no_log") for name in given.get(key, ()))
    plan = (plan or Plan()).changed(**values | _threshold(given))
    plan = plan.changed(**_search(given, plan.search.family))
    plan.search.check()  # refuses bad settings before a long read
    for name in ("costs", "recall_by", "normal"):
        if getattr(plan, name) and not plan.features.outcome:
            raise InputError(f"--{name.replace('_', '-')} needs --outcome, the column that marks the anomalies.")
    return plan


def _search(given: dict[str, Any], family: str | None) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if "k" in given:
        values |= {"k": (given["k"],), "chosen_k": given["k"], "chosen_structure": None}
    if "k_range" in given:
        low, high = given["k_range"]
        if low > high:
            raise InputError(f"--k-range takes the low end first: {high} {low}.")
        values["chosen_k"] = given.get("k", given.get("chosen_k"))
        values["k"] = (*range(max(low, 0), min(high, MOST_SEGMENTS + 1)), high)
    if "join" in given and len(set(given["join"])) < 2:
        raise InputError("--join takes the numbers of two or more segments.")
    if "join" in given or "split" in given:
        values["edits"] = tuple(filter(None, [given.get("join"), (given["split"],) if "split" in given else None]))
    if given.get("covariance"):
        values["structures"] = tuple(structure_code(name, family or "gaussian") for name in given["covariance"])
    return values


def _threshold(given: dict[str, Any]) -> dict[str, Any]:
    asked = [name for name in (*RULES, "costs") if name in given]
    if len(asked) > 1:
        raise InputError(f"Set the threshold in one way only, not by {' and '.join(asked)}.")
    if not asked or asked == ["costs"]:
        return {}
    return {"rule": Rule(RULES[asked[0]], given[asked[0]]), "costs": None}


def _checked(name: str, value: Any) -> Any:
    hints = _FIELDS | _KEYWORDS
    if name not in hints:
        close = difflib.get_close_matches(name, hints, 1)
        raise InputError(f"There is no option '{name}'." + (f" Did you mean '{close[0]}'?" if close else ""))
    if is_dataclass(value):
        return value
    if name in ("k", "seed"):
        return check_count(name, value, least=1 if name == "k" else 0)
    try:
        return msgspec.convert(_plain(value, hints[name]), hints[name], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} cannot be {value!r}: {error}.") from None


def _plain(value: Any, hint: Any) -> Any:
    """A value as Python programs give it: a frame's labels may be numbers, and one name may stand for a list."""
    if isinstance(hint, UnionType):
        hint = get_args(hint)[0]
    if value is None or is_dataclass(value):
        return value
    if hint is str:
        return str(value)
    if get_origin(hint) is not tuple:
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Mapping):
        value = value.items()
    items = [value] if isinstance(value, str | os.PathLike) or not isinstance(value, Iterable) else list(value)
    hints = get_args(hint)
    if hints[-1] is ...:
        hints = hints[:1] * len(items)
    return list(map(_plain, items, hints)) if len(items) == len(hints) else items
