"""What a roll-up did, and what in the log may make it misleading."""

from collections import Counter

import numpy as np
import pyarrow as pa

from gmm_core.data.phrases import percent
from gmm_core.data.prepare.rollup.days import STRAY_DAYS, day_in_words
from gmm_core.data.prepare.rollup.plan import RollUp
from gmm_core.data.prepare.rollup.sums import NEVER
from gmm_core.data.wording import counted, quoted
from gmm_core.notes import Note

OUTSIZED = 10  # times the lines of the next busiest customer


def receipt(plan: RollUp, lines: Counter[str], customers: pa.Table, day: int) -> list[Note]:
    """`lines` counts the log's lines by kind, and `day` is the one that recency counts from."""
    as_of = day_in_words(day, plan.numbered_days)
    told = [f"Made one row for each '{plan.per}': {len(customers):,} from {counted(lines['used'], 'line')}."]
    if plan.amount:
        told.append(f"A line's amount is {' times '.join(quoted([name]) for name in plan.amount)}.")
    else:
        told.append("No column was taken for an amount, so only how lately and how often count.")
    if plan.order:
        told.append(f"An order is the lines with the same '{plan.order}'.")
    else:
        same = f"With no order number, each one's lines with the same '{plan.date}' are one order."
        told.append(same if plan.date else "Each line is an order.")
    if plan.date and day != NEVER:
        told.append(f"Recency and tenure count the days from '{plan.date}' to {as_of}.")
    notes = [Note("roll-up", " ".join(told))]
    kinds = {
        "nobody's": "Left out {} with no " + _literal(plan.per) + ".",
        "late": f"Left out {{}} dated after {as_of}.",
        "returns": "Took {} with a negative amount for returns, which lower 'monetary' and are no orders.",
        "no amount": "Counted {} with no amount as zero.",
    }
    if plan.date:
        kinds["no date"] = "Counted {} with no date in money and orders, but not in recency or tenure."
    notes += [Note("roll-up", text.format(counted(lines[kind], "line"))) for kind, text in kinds.items() if lines[kind]]
    if plan.carried:
        notes.append(Note("roll-up", f"Carried over each one's latest value of {quoted(plan.carried, 12)}."))
    return notes + [Note("doubtful roll-up", text, warns=True) for text in _doubts(plan, lines, customers, day)]


def stray_note(plan: RollUp, end: int, latest: int) -> Note:
    until, stray = (day_in_words(day, plan.numbered_days) for day in (end, latest))
    text = f"The log ends on {until}, but for a few stray dates up to {stray}. To count those too, set the as-of day."
    return Note("doubtful roll-up", text, warns=True)


def _literal(name: str) -> str:
    return quoted([name]).replace("{", "{{").replace("}", "}}")


def _doubts(plan: RollUp, lines: Counter[str], customers: pa.Table, day: int) -> list[str]:
    doubts, each = [], customers["lines"].to_numpy()
    if len(customers) == lines["used"]:
        doubts.append(f"No value of '{plan.per}' repeats, so there was nothing to sum up.")
    elif len(customers) > OUTSIZED and each.max() > OUTSIZED * np.partition(each, -2)[-2]:
        name, share = quoted([customers["who"][int(each.argmax())].as_py()]), percent(each.max() / lines["used"])
        doubts.append(
            f"{name} has {share} of the lines. If it stands for nobody, add it to the markers of a missing cell."
        )
    if lines["returns"] * 2 > lines["used"]:
        doubts.append("Most amounts are negative, and only positive ones count as purchases. Check their sign.")
    latest = np.unique(customers["last"].to_numpy())
    latest = latest[~np.isnan(latest)]
    usual_end = latest[-2] if len(latest) > OUTSIZED else day
    if day - usual_end > STRAY_DAYS:
        doubts.append(
            f"Nearly all purchases end by {day_in_words(int(usual_end), plan.numbered_days)}, long before the day "
            "that recency counts from. If that day is wrong, set the as-of day."
        )
    return doubts
