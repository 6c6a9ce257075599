"""Whether a table is a log, and which columns hold the customer, the date, the order and the amount.

Most of it follows from which columns fix which others: an order fixes its customer and its day, a product its price,
and a customer their own attributes. Names settle what the values leave open.
"""

import re
from collections.abc import Collection
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gmm_core.data.cells import as_text, sample_of, spread_rows, truth
from gmm_core.data.prepare.ordered import MOST_ANSWERS
from gmm_core.data.prepare.rollup.days import moments, numbers_days
from gmm_core.data.read.roles import name_words
from gmm_core.data.table import Column, Table
from gmm_core.notes import Note

RUNS, RUN = 2000, 50  # the sample is of runs of lines, which keeps most orders whole
FIXED = 0.9  # agreement beyond chance; under 1, since people move house and orders pass midnight
FEWEST_CUSTOMERS = 10
FEWEST_RETURNING = 5
MANY_NUMBERS = 100  # more than ages or counts run through
LINES_EACH = 1.2  # a table of customers with a few of them entered twice has fewer

# The beginnings of words, so that they also match 'customerid' and 'Kundennummer'.
_NOUNS = ("customer", "client", "user", "member", "buyer", "shopper", "patient", "donor", "subscriber", "guest")
_PEOPLE = (*_NOUNS, "cust", "account", "player", "household", "visitor", "email", "loyalty", "card", "kund", "klant")
_NUMBERED = {"number", "no", "nr", "num", "ref"}
_PLACES = ("zip", "post", "plz", "fips", "city", "country", "region")
_ORDERS = ("order", "invoice", "receipt", "transaction", "txn", "basket", "ticket", "booking", "bill", "beleg")
_PARTS = ("line", "item", "pos")
_PAYMENTS = ("amount", "amt", "price", "paid", "payment", "charge", "billed", "mrr", "betrag", "preis")
_MONEY = (*_PAYMENTS, "total", "sales", "revenue", "value", "spen", "net")
_SPANS = {"ms", "sec", "secs", "seconds", "mins", "minutes", "hrs", "hours", "days", "time", "duration", "age", "year"}
_NO_MONEY = _SPANS | {"score", "rating", "km", "miles", "distance", "kg", "weight", "bytes", "lat", "lon", "percent"}
_EVENTS = ("order", "ticket", "booking", "visit", "session", "call", "trip", "ride", "claim", "request", "appointment")
_SIDE_SUMS = ("discount", "tax", "vat", "shipping", "freight", "profit", "margin", "cost", "balance", "tip", "fee")
_QUANTITIES = ("quant", "qty", "units", "pieces", "menge", "anzahl")
_CODE = r"^(\S+@\S+|[\pL#_-]*[0-9][\pL0-9_-]*)$"


def suggest_per(table: Table) -> str | None:
    """The identifier that repeats beside a date, if the table is a log."""
    return Lines(table).customer() if day_columns(table) else None


def day_columns(table: Table) -> list[Column]:
    """The columns of dates or, if there are none, of day numbers."""
    return list(table.with_role("date")) or [column for column in table.columns if numbers_days(column)]


def may_be_money(column: Column) -> bool:
    """Whether a column has a currency, or at least no name that gives it another unit."""
    words = re.findall(r"[^\W_]+", column.name.lower()) + name_words(column.name)
    return bool(column.style.currency) or _says(column.name, _PAYMENTS) or _NO_MONEY.isdisjoint(words)


def event_noun(order: str | None) -> str:
    """What a log without money counts, going by the name of its order column."""
    named = next((noun for noun in _EVENTS if _says(order or "", (noun,))), None)
    return named or ("order" if _says(order or "", _ORDERS) else "event")


def log_warning(table: Table) -> Note | None:
    """The warning for a log whose lines are about to be segmented as they are."""
    if is_rolled_up(table) or not (per := suggest_per(table)):
        return None
    text = (
        f"This looks like a log: '{per}' repeats beside a date, and each line was treated as a case of its own. "
        f'For one row for each \'{per}\', use --per "{per}", or "One row for each customer" on the Data page.'
    )
    return Note("log", text, warns=True)


def is_rolled_up(table: Table) -> bool:
    return any(note.kind == "roll-up" for note in table.notes)


def row_noun(table: Table) -> str:
    """What a row is: 'customer' or 'donor' after a roll-up by a column so named, and else just 'row'."""
    words = name_words(table.names[0]) if is_rolled_up(table) else []
    return next((noun for noun in _NOUNS for word in words if word.startswith(noun) or word == noun[:4]), "row")


class Lines:
    """A sample of a log, with each column's values as codes from 0, and -1 for a missing cell."""

    def __init__(self, log: Table) -> None:
        if log.n_rows > RUNS * RUN:
            log = log.take((spread_rows(log.n_rows // RUN, RUNS)[:, None] * RUN + np.arange(RUN)).ravel())
        self._log, self._codes = log, dict[str, np.ndarray]()

    def codes(self, name: str) -> np.ndarray:
        if name not in self._codes:
            self._codes[name] = _codes(self._log[name])
        return self._codes[name]

    def days(self, date: str | None) -> np.ndarray:
        dates = moments(self._log[date]) if date else None
        return np.arange(self._log.n_rows) if dates is None else pd.factorize(dates.astype("datetime64[D]"))[0]

    def customer(self) -> str | None:
        labels = [c.name for c in self._log.columns if _labels(c) and not _says(c.name, _PLACES)]
        each = {name: np.count_nonzero(self.codes(name) >= 0) / max(_distinct(self.codes(name)), 1) for name in labels}
        repeating = [name for name in labels if each[name] >= LINES_EACH]
        if any(_says(name, _PEOPLE) for name in labels) and not any(_says(name, _PEOPLE) for name in repeating):
            return None  # the rows are people already
        prices = [c.name for c in self._log.with_role("measure") if not _whole(c)]
        ranks = {}
        for name in repeating:
            who, date = self.codes(name), self.date(name)
            returning = _distinct(_both(who, self.days(date))) - _distinct(who)
            if not date or _distinct(who) < FEWEST_CUSTOMERS or returning < FEWEST_RETURNING:
                continue
            ordered = _agreement(who, self.codes(self.order(name, date) or date))
            priced = max((_agreement(self.codes(price), who) for price in prices), default=0)
            evidence = round(np.nan_to_num(ordered) - np.nan_to_num(priced), 1)
            ranks[name] = (_says(name, _PEOPLE), evidence, _distinct(who), self._log[name].role == "id")
        return max(ranks, key=ranks.__getitem__, default=None)

    def date(self, per: str) -> str | None:
        """Of the dates that change from one line of a customer to another, the fullest, and then the earliest."""
        ranks = {}
        for column in day_columns(self._log):
            own = column.name == per or _agreement(self.days(column.name), self.codes(per)) > 0.999
            if (dates := moments(column)) is not None and not own and not column.absent.all():
                middle = dates[~column.absent].astype(np.int64).mean()
                ranks[column.name] = (round(column.absent.mean(), 1), not self._moves(column.name, per), middle)
        return min(ranks, key=ranks.__getitem__, default=None)

    def _moves(self, date: str, per: str) -> bool:
        return not _agreement(self.days(date), self.codes(per)) >= FIXED

    def order(self, per: str, date: str | None) -> str | None:
        """The column whose values each cover one customer's lines of one day."""
        who, days, ranks = self.codes(per), self.days(date), {}
        for column in self._log.columns:
            named = _says(column.name, _ORDERS) and not _says(column.name, _PARTS)
            if column.name in (per, date) or not (
                _labels(column) or column.role == "text" or (named and _serial(column))
            ):
                continue
            codes = self.codes(column.name)
            one_day = _agreement(days, _both(who, codes)) if date else _agreement(who, codes)
            together = _agreement(codes, _both(who, days)) if date else np.nan
            # A column that differs in every line may as well number the lines, so only its name can speak for it.
            # And one that customers share, such as the time of day, would join orders of different days.
            own = one_day >= FIXED and together >= 0.5 and _agreement(who, codes) >= FIXED
            if (named and not one_day < FIXED) or own:
                ranks[column.name] = (one_day >= FIXED, named, _distinct(codes))
        return max(ranks, key=ranks.__getitem__, default=None)

    def attributes(self, per: str, date: str | None) -> list[str]:
        """The columns that stay the same from one of a customer's days to the next."""
        who = self.codes(per)
        visits = np.unique(_both(who, self.days(date)), return_index=True)[1]
        varying = [c.name for c in self._log.columns if c.role != "constant" and c.name not in (per, date)]
        return [name for name in varying if _agreement(self.codes(name)[visits], who[visits]) >= FIXED]

    def amount(self, taken: Collection[str | None], own: Collection[str]) -> tuple[str, ...]:
        """A line's total if the log has one, or else its quantity and its price.

        Of the customers' `own` columns only a payment can be that: a subscriber pays the same every month.
        """
        standing = [name for name in own if not _says(name, _PAYMENTS)]
        return self._amount({*taken, *own}) or self._amount({*taken, *standing})

    def _amount(self, taken: Collection[str | None]) -> tuple[str, ...]:
        numbers = {
            c.name: c.numbers
            for c in self._log.with_role("measure", "category")
            if c.numbers is not None and c.name not in taken and np.mean(np.abs(c.numbers) > 0) > 0.5
        }
        counts = [name for name, values in numbers.items() if _counts(name, values)]
        sums = [name for name in numbers if name not in counts and (_says(name, _MONEY) or not self._is_rating(name))]
        if not (sums := [name for name in sums if may_be_money(self._log[name])]):
            return ()
        sums.sort(key=lambda name: self._as_money(name, numbers[name]), reverse=True)
        quantity = max(counts, key=lambda name: _says(name, _QUANTITIES), default=None)
        if quantity is None:
            return (sums[0],)
        for pair in combinations(sums[:4], 2):
            for price, total in (pair, pair[::-1]):
                if np.isclose(numbers[quantity] * numbers[price], numbers[total], rtol=0.01).mean() >= FIXED:
                    return (total,)
        totals = [name for name in sums if _grows_with(numbers[name], numbers[quantity])]
        best = next((name for name in totals if name == sums[0] or not _says(name, _SIDE_SUMS)), None)
        return (best,) if best else (quantity, sums[0])

    def _is_rating(self, name: str) -> bool:
        return _distinct(self.codes(name)) <= MOST_ANSWERS and np.nanmax(self._log[name].as_numbers()) < MOST_ANSWERS

    def _as_money(self, name: str, values: np.ndarray) -> tuple[bool, bool, bool, float]:
        cents = not _whole(self._log[name]) and bool(np.nanmax(np.abs(values * 100 - np.round(values * 100))) < 1e-4)
        return not _says(name, _SIDE_SUMS), _says(name, _MONEY), cents, float(np.nanmedian(np.abs(values)))


def _says(name: str, beginnings: tuple[str, ...]) -> bool:
    return any(word.startswith(beginnings) for word in name_words(name))


def _codes(column: Column) -> np.ndarray:
    if column.codes is not None:
        return column.codes.astype(np.int64)
    if column.dates is not None or column.role == "measure":
        return pd.factorize(column.numbers if column.dates is None else column.dates)[0]  # type: ignore[arg-type]
    codes = pc.dictionary_encode(as_text(column.cells).combine_chunks()).indices.fill_null(-1).to_numpy()
    return np.where(column.absent, -1, codes).astype(np.int64)


def _distinct(codes: np.ndarray) -> int:
    return len(pd.unique(codes[codes >= 0]))


def _both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One code for each pair of codes."""
    return np.where((first >= 0) & (second >= 0), first * (second.max() + 1) + second, -1)


def _agreement(codes: np.ndarray, key: np.ndarray) -> float:
    """Cohen's kappa between successive lines with the same `key`: 1 if it fixes `codes`, and NaN if none repeats."""
    rows = np.flatnonzero((codes >= 0) & (key >= 0))
    rows = rows[np.argsort(key[rows], kind="stable")]
    paired = np.diff(key[rows]) == 0
    chance = np.sum((np.bincount(codes[rows]) / max(len(rows), 1)) ** 2)
    if not paired.any() or chance == 1:
        return np.nan
    return float((np.mean(np.diff(codes[rows])[paired] == 0) - chance) / (1 - chance))


def _whole(column: Column) -> bool:
    return column.numbers is not None and not (column.numbers % 1 > 0).any()


def _serial(column: Column) -> bool:
    """Whether a column holds whole numbers that end in any digit, as serial numbers do and prices do not."""
    if column.numbers is None or column.role == "date" or not _whole(column):
        return False
    values = pd.unique(column.numbers[~column.absent])
    return len(values) >= FEWEST_CUSTOMERS and values.min() >= 0 and np.mean(values % 5 == 0) < 0.4


def _issued(values: np.ndarray) -> bool:
    """Whether distinct numbers, as they first appear, look handed out: one after the other, or from a narrow block."""
    low, high = values.min(), values.max()
    in_turn = len(values) >= MANY_NUMBERS and np.mean(np.diff(values) == 1) >= 0.5
    return bool(in_turn or (low >= 10_000 and len(f"{low:.0f}") == len(f"{high:.0f}") and high < 2 * low))


def _labels(column: Column) -> bool:
    """Whether a column could tell customers or orders apart, whichever role it was given."""
    if column.role in ("id", "date", "constant"):
        return column.role == "id"
    if column.numbers is not None:
        if not _serial(column) or _says(column.name, _MONEY):
            return False
        first, *rest = name_words(column.name)
        person = first.startswith(_PEOPLE) and not first.endswith("s") and _NUMBERED.issuperset(rest)
        return person or (first.endswith("id") and not rest) or _issued(pd.unique(column.numbers[~column.absent]))
    if column.role == "category" and len(column.levels) < FEWEST_CUSTOMERS:
        return False
    coded = truth(pc.match_substring_regex(sample_of(column.cells, 200), _CODE))
    return (
        _says(column.name, _PEOPLE) or name_words(column.name) == ["name"] or (len(coded) > 0 and coded.mean() >= FIXED)
    )


def _counts(name: str, values: np.ndarray) -> bool:
    """Whether a column is a quantity: by its name, or as whole numbers of which 1 is the commonest."""
    if _says(name, _QUANTITIES) or _says(name, _MONEY + _PARTS):
        return _says(name, _QUANTITIES)
    found, times = np.unique(values[~np.isnan(values)], return_counts=True)
    return not (found % 1).any() and found[times.argmax()] == 1


def _grows_with(amounts: np.ndarray, quantities: np.ndarray) -> bool:
    """Whether the amounts are nearer to being in proportion to the quantities than to being unrelated."""
    seen = (np.abs(amounts) > 0) & (np.abs(quantities) > 0)
    x, y = np.log(np.abs(quantities[seen])), np.log(np.abs(amounts[seen]))
    return bool(seen.any() and np.mean((x - x.mean()) * y) > 0.5 * x.var() > 0)
