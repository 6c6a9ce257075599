"""A generated ledger and a generated series, each with a few planted faults. None of it is real data."""

import numpy as np
import pandas as pd


def ledger(seed: int = 0, n: int = 6000) -> pd.DataFrame:
    """A year of invoices from 150 vendors, each with its own usual amount. About 40 are wrong."""
    usual, rng = 10 ** np.random.default_rng(0).normal(2.9, 0.7, 150), np.random.default_rng([1, seed])
    often = np.arange(5, 155) ** -0.9
    vendor = rng.choice(150, n, p=often / often.sum())
    net = usual[vendor] * np.exp(rng.normal(0, 0.18, n))
    slipped, padded, mistaxed, foreign = np.split(rng.permutation(n)[: n // 150], np.array([15, 32, 38]) * n // 6000)
    net[slipped] *= rng.choice([0.1, 10], len(slipped))
    net[padded] *= rng.uniform(1.5, 3, len(padded))
    net, rate, currency = net.round(2), np.full(n, 1.2), np.full(n, "EUR")
    rate[mistaxed], currency[foreign] = 1.02, "EUP"
    return pd.DataFrame(
        {
            "Invoice": [f"INV-{i:05d}" for i in range(1, n + 1)],
            "Date": pd.Timestamp("2025-01-01") + pd.to_timedelta(np.sort(rng.integers(365, size=n)), "D"),
            "Vendor": [f"V{v + 1:04d}" for v in vendor],
            "Department": rng.choice(("Operations", "Sales", "Office", "Research"), n, p=(0.5, 0.25, 0.15, 0.1)),
            "Currency": currency,
            "Net": net,
            "Gross": (net * rate).round(2),
        }
    )


def web_traffic(seed: int = 0, weeks: int = 10) -> pd.DataFrame:
    """A shop's hourly visits and response time, with a busy night, an outage and two slow days."""
    rng, time = np.random.default_rng(seed), pd.date_range("2025-03-03", periods=168 * weeks, freq="h")
    hour, n = time.hour.to_numpy(), len(time)
    day = 0.15 + np.exp(-(((hour - 12) / 4) ** 2)) + 0.8 * np.exp(-(((hour - 20) / 2.5) ** 2))
    expected = 900 * day * np.where(time.day_of_week >= 5, 0.7, 1) * np.linspace(1, 1.25, n)
    visits, response = expected * np.exp(rng.normal(0, 0.07, n)), rng.normal(240, 12, n)
    night, outage, slow = (24 * int(7 * weeks * share) for share in (0.35, 0.6, 0.85))
    visits[night + 1 : night + 5] *= 4
    visits[outage + 13 : outage + 16] *= 0.3
    response[slow : slow + 48] += 24
    return pd.DataFrame({"Time": time, "Visits": visits.round(), "Response (ms)": response.round()})
