"""Where the sums of a log's pieces wait to be merged, on disk if they are many."""

import pickle
from collections.abc import Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile, gettempdir

import pandas as pd
import pyarrow.compute as pc

from gmm_core.data.prepare.rollup.sums import Sums
from gmm_core.errors import InputError

LINES_A_SHELF = 2**24  # merging their sums takes up to about 2 GB, if each line is an order
BYTES_IN_MEMORY = 2**28


class Shelves:
    """All sums of one customer go on the same shelf, so that the shelves can be merged one at a time."""

    def __init__(self, n_lines: int) -> None:
        count = 1 + n_lines // LINES_A_SHELF
        self._files = [SpooledTemporaryFile(BYTES_IN_MEMORY // count) for _ in range(count)]  # noqa: SIM115
        self._pieces = 0

    def add(self, sums: Sums) -> None:
        self._pieces += 1
        try:
            for file, share in zip(self._files, self._dealt(sums), strict=True):
                pickle.dump(share, file, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise InputError(
                f"Cannot keep the log's sums in '{gettempdir()}': {error.strerror}. Set TMPDIR to a larger folder."
            ) from error

    def _dealt(self, sums: Sums) -> Iterator[Sums]:
        if len(self._files) == 1:
            yield sums
            return
        who = sums.customers["who"]
        shelf = pd.util.hash_array(who.to_numpy(), categorize=False) % len(self._files)
        of_order = shelf[pc.index_in(sums.orders["who"], who).to_numpy()]
        for j in range(len(self._files)):
            yield replace(sums, customers=sums.customers.filter(shelf == j), orders=sums.orders.filter(of_order == j))

    def __iter__(self) -> Iterator[list[Sums]]:
        for file in self._files:
            file.seek(0)
            yield [pickle.load(file) for _ in range(self._pieces)]

    def close(self) -> None:
        for file in self._files:
            file.close()
