"""The sums of a log's pieces, in batches that can be merged one at a time."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile, gettempdir

import pandas as pd

from gmm_core.data.prepare.rollup.sums import Sums
from gmm_core.errors import InputError

LINES_A_SHELF = 4_000_000
SHELVES_IN_MEMORY = 3  # up to this many are merged at once, which is quicker than by way of the disk


def shelved(pieces: Iterable[Sums], n_lines: int) -> Iterator[list[Sums]]:
    """Each batch has all sums of its customers. If there are several, they wait on disk."""
    count = 1 + n_lines // LINES_A_SHELF
    if count <= SHELVES_IN_MEMORY:
        yield list(pieces)
        return
    with ExitStack() as stack:
        try:
            files, stored = [stack.enter_context(TemporaryFile()) for _ in range(count)], 0
            for sums in pieces:
                shelf = pd.util.hash_array(sums.customers["who"].to_numpy(), categorize=False) % count
                for j, file in enumerate(files):
                    pickle.dump(sums.only(shelf == j), file, pickle.HIGHEST_PROTOCOL)
                    file.flush()
                stored += 1
        except OSError as error:
            raise InputError(
                f"Cannot keep the log's sums in '{gettempdir()}': {error.strerror}. Set TMPDIR to a larger folder."
            ) from error
        for file in files:
            file.seek(0)
            yield [pickle.load(file) for _ in range(stored)]
