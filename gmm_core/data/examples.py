"""Generated example tables, and the arrays of the teaching examples. None of it is real data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gmm_core.data.anomaly_examples import ledger, web_traffic
from gmm_core.data.read.tables import table_from_frame
from gmm_core.data.table import Table


def apples() -> tuple[np.ndarray, np.ndarray]:
    """Weights in grams (500,) of two varieties, and the variety of each."""
    rng = np.random.default_rng(0)
    return np.r_[rng.normal(250, 20, 300), rng.normal(320, 25, 200)], np.repeat([0, 1], [300, 200])


def elongated() -> tuple[np.ndarray, np.ndarray]:
    """Points (900, 2) in three long, thin groups, two of them parallel, and the group of each."""
    rng, groups = np.random.default_rng(0), []
    for angle, centre in ((0.3, (0, 0)), (0.3, (0, 2.5)), (1.4, (5, -3))):
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        groups.append((rng.standard_normal((300, 2)) * (3.0, 0.3)) @ turn + centre)
    return np.concatenate(groups), np.repeat([0, 1, 2], 300)


def customers(seed: int = 0, n: int = 2000) -> pd.DataFrame:
    """Four kinds of customer, with an identifier, categories, a few gaps and whether each left."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(4, n, p=(0.36, 0.28, 0.21, 0.15))

    def around(centres: tuple[float, ...], spread: float, shared: np.ndarray | float = 0.0) -> np.ndarray:
        return np.take(centres, kind) * np.exp(rng.normal(0, spread, n) + shared)

    def one_of(levels: tuple[str, ...], shares: Sequence[tuple[float, ...]]) -> np.ndarray:
        return np.take(levels, (rng.random((n, 1)) > np.cumsum(shares, axis=1)[kind, :-1]).sum(1))

    means = rng.normal(0, 0.1, n)
    income = around((54_000, 29_000, 88_000, 96_000), 0.11, means).round(-2)
    channels = [(0.4, 0.35, 0.25), (0.1, 0.25, 0.65), (0.7, 0.25, 0.05), (0.25, 0.45, 0.3)]
    plans = [(0.45, 0.45, 0.1), (0.8, 0.17, 0.03), (0.5, 0.35, 0.15), (0.05, 0.25, 0.7)]
    return pd.DataFrame(
        {
            "Customer ID": [f"C{i:05d}" for i in range(1, n + 1)],
            "Age": rng.normal(np.take((42, 26, 60, 39), kind), np.take((7, 3.5, 7, 6), kind)).round().clip(18, 90),
            "Income": np.where(rng.random(n) < 0.03, np.nan, income),
            "Yearly spend": around((1900, 750, 950, 5200), 0.18, means).round(2),
            "Visits per year": around((24, 38, 9, 46), 0.2).round(),
            "Channel": one_of(("Shop", "Web", "App"), channels),
            "Plan": one_of(("Basic", "Plus", "Premium"), plans),
            "Region": rng.choice(("North", "South", "East", "West"), n),
            "Churned": np.where(rng.random(n) < np.take((0.12, 0.38, 0.2, 0.04), kind), "Yes", "No"),
        }
    )


def purchases(seed: int = 0, n: int = 1500) -> pd.DataFrame:
    """A garden shop's order lines of 2025, from `n` customers of four kinds. Some are returns, and some nobody's."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(4, n, p=(0.04, 0.3, 0.26, 0.4))  # the trade, regulars, newcomers, and those who drifted away
    orders = 1 + rng.poisson(np.take((26, 7, 0.8, 0.9), kind) * rng.gamma(12, 1 / 12, n))
    buyer = np.repeat(np.arange(n), orders)
    first, last = np.array([(0, 365), (20, 365), (315, 365), (0, 190)])[kind[buyer]].T
    minute = rng.integers(first, last) * 1440 + rng.integers(8 * 60, 20 * 60, len(buyer))
    buyer, minute = buyer[np.argsort(minute, kind="stable")], np.sort(minute)
    returned = rng.random(len(buyer)) < 0.02
    walk_in = rng.random(len(buyer)) < 0.03

    order = np.repeat(np.arange(len(buyer)), 1 + rng.poisson(np.take((3, 1.6, 1, 1), kind[buyer])) * ~returned)
    own = kind[buyer[order]]
    tastes = np.cumsum([(0.55, 0.05, 0.1), (0.4, 0.3, 0.15), (0.25, 0.1, 0.45), (0.3, 0.4, 0.2)], axis=1)
    aisle = (rng.random((len(order), 1)) > tastes[own]).sum(1)
    prices = (np.array([[9], [3], [16], [7]]) * rng.lognormal(0, 0.3, (4, 25))).round() + 0.95
    quantity = 1 + rng.poisson(np.take((4, 0.6, 0.4, 0.4), own))
    regions = rng.choice(("North", "South", "East", "West"), n)
    subscribed = np.where(rng.random(n) < np.take((0.7, 0.6, 0.35, 0.12), kind), "Yes", "No")
    frame = pd.DataFrame(
        {
            "Order": 50_001 + order,
            "Date": np.datetime64("2025-01-01T00:00") + minute[order].astype("timedelta64[m]"),
            "Customer": [f"C{i + 1:05d}" for i in buyer[order]],
            "Category": np.take(("Plants", "Seeds", "Tools", "Soil"), aisle),
            "Quantity": np.where(returned[order], -1, quantity),
            "Price": prices[aisle, rng.integers(25, size=len(order))],
            "Region": regions[buyer[order]],
            "Newsletter": subscribed[buyer[order]],
        }
    )
    frame.loc[walk_in[order], ["Customer", "Region", "Newsletter"]] = None
    return frame


def sensors(seed: int = 0, n: int = 3000) -> pd.DataFrame:
    """A machine's hourly readings in three modes of work. About 3% of the rows have one of four faults."""
    rng = np.random.default_rng(seed)
    mode = np.repeat(rng.choice(3, n // 8 + 1, p=(0.2, 0.5, 0.3)), 8)[:n]
    speed = rng.normal(np.take((900, 1500, 2100), mode), 70)
    torque = rng.normal(np.take((18, 40, 52), mode), 3.5)
    power = speed * torque * 2 * np.pi / 60_000 + rng.normal(0.4, 0.1, n)
    temperature = 35 + 3 * power + rng.normal(0, 1.2, n)
    vibration = 0.6 + speed / 1000 + rng.normal(0, 0.12, n)
    kinds = ("No fault", "Overheating", "Worn bearing", "Power loss", "Overload")
    fault = rng.choice(5, n, p=(0.97, 0.009, 0.008, 0.007, 0.006))
    size = rng.uniform(0.4, 1.4, n)  # the mildest faults hide among the good rows
    temperature += (fault == 1) * 9 * size
    vibration += (fault == 2) * 0.9 * size
    power -= (fault == 3) * 0.9 * size
    torque += (fault == 4) * 20 * size
    return pd.DataFrame(
        {
            "Time": pd.date_range("2025-01-06", periods=n, freq="h"),
            "Mode": np.take(("Idle", "Normal", "Heavy"), mode),
            "Speed (rpm)": speed.round(),
            "Torque (Nm)": torque.round(1),
            "Power (kW)": power.round(2),
            "Temperature (°C)": temperature.round(1),
            "Vibration (mm/s)": np.where(rng.random(n) < 0.01, np.nan, vibration.round(2)),
            "Fault": np.where(fault > 0, "Yes", "No"),
            "Fault kind": np.take(kinds, fault),
        }
    )


def _apple_frame() -> pd.DataFrame:
    weights, variety = apples()
    return pd.DataFrame({"Weight (g)": weights, "Variety": np.take(("Lighter", "Heavier"), variety)})


def _elongated_frame() -> pd.DataFrame:
    points, group = elongated()
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "Group": np.take(("A", "B", "C"), group)})


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    outcome: str | None
    frame: Callable[[], pd.DataFrame]

    def table(self) -> Table:
        return table_from_frame(self.frame(), f"{self.title} (generated)")


EXAMPLES = {
    "customers": Example("Customers", "2,000 generated customers of four kinds, and who left.", "Churned", customers),
    "purchases": Example("Purchase log", "A year of a garden shop's generated order lines.", None, purchases),
    "sensors": Example("Machine sensors", "3,000 generated hourly readings, with labelled faults.", "Fault", sensors),
    "ledger": Example("Ledger", "6,000 generated invoices from 150 vendors, a few of them wrong.", None, ledger),
    "traffic": Example("Web traffic", "Ten weeks of generated hourly visits, with three incidents.", None, web_traffic),
    "apples": Example("Apples", "The generated weights of 500 apples of two varieties.", "Variety", _apple_frame),
    "elongated": Example(
        "Elongated groups", "900 generated points in three long groups that k-means cuts.", "Group", _elongated_frame
    ),
}
