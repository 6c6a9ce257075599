"""Rows packed for the kernels, and cut into chunks for the threads."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from gmm_core.engine.kernels.layout import BLOCK
from gmm_core.engine.threads import each

CHUNK_WORK = 4e6  # about this many multiplications for each component make a chunk
FEWEST_BLOCKS = 36  # a sample for the search is always one chunk


class Source(Protocol):
    """Rows that EM can run on, wherever they are."""

    def total(self, work: Callable[["Data"], np.ndarray]) -> np.ndarray:
        """The sum of work(part) over the parts, in their order."""


def aligned(*shape: int) -> np.ndarray:
    """An empty array that starts on a cache line, which makes vector loads twice as fast."""
    flat = np.empty(math.prod(shape) + 8)
    skip = -flat.__array_interface__["data"][0] % 64 // 8
    return flat[skip : skip + len(flat) - 8].reshape(shape)


class Data:
    """Measures (n, d) with NaN for missing, category codes (n, c) with -1 for missing, and row weights (n,)."""

    def __init__(
        self,
        values: np.ndarray,
        codes: np.ndarray | None = None,
        levels: Sequence[int] = (),
        weights: np.ndarray | None = None,
    ) -> None:
        self.n, self.d = values.shape
        self.values = values
        self.codes = np.empty((self.n, 0), np.int32) if codes is None else codes
        self.levels = tuple(levels)
        self.weights = np.ones(self.n) if weights is None else np.asarray(weights, float)
        self.order: np.ndarray | None = None  # of the packed rows, if gaps have changed it
        self.blocks = aligned(-(-self.n // BLOCK), self.d + len(self.levels) + 2, BLOCK)
        patterns = None
        if self.d and math.isnan(values.sum()):
            missing = np.packbits(np.isnan(values), axis=1)
            self.order = np.lexsort(missing.T)
            missing = missing[self.order]
            patterns = np.cumsum(np.r_[missing[0].any(), (missing[1:] != missing[:-1]).any(1)])
        each(lambda part: self._pack(part, patterns), self.chunks())

    def _pack(self, part: slice, patterns: np.ndarray | None) -> None:
        blocks, start, stop = self.blocks[part], part.start * BLOCK, part.stop * BLOCK
        rows: slice | np.ndarray = slice(start, stop)
        if stop > self.n:  # the last row pads the last block
            rows = np.minimum(np.arange(start, stop), self.n - 1)
        blocks[:, -1] = 0.0 if patterns is None else patterns[rows].reshape(-1, BLOCK)
        if self.order is not None:
            rows = self.order[rows]
        lines = blocks.transpose(0, 2, 1)
        lines[..., : self.d] = self.values[rows].reshape(len(blocks), BLOCK, self.d)
        lines[..., -2] = self.weights[rows].reshape(-1, BLOCK)
        lines[-1, BLOCK - max(stop - self.n, 0) :, -2] = 0.0
        if self.levels:
            codes = self.codes[rows].reshape(len(blocks), BLOCK, -1)
            lines[..., self.d : -2] = np.where(codes < 0, -1, codes + np.cumsum((0, *self.levels[:-1])))

    @property
    def cost(self) -> int:
        """Roughly the multiplications that one component spends on one row."""
        return self.d * (self.d + 8) + 3 * sum(self.levels) + 32

    def chunks(self) -> list[slice]:
        """Runs of blocks. They depend on the data's shape alone, so the number of threads never changes a result."""
        blocks = len(self.blocks)
        count = math.ceil(blocks / max(CHUNK_WORK / (self.cost * BLOCK), FEWEST_BLOCKS))
        count += count % 2 if count > 1 else 0
        return [slice(blocks * i // count, blocks * (i + 1) // count) for i in range(count)]

    def total(self, work: Callable[["Data"], np.ndarray]) -> np.ndarray:
        return work(self)

    def unpacked(self, blocks: np.ndarray) -> np.ndarray:
        """Results by block, (blocks, m, BLOCK), as (n, m) in the rows' own order."""
        packed = blocks.transpose(0, 2, 1).reshape(len(blocks) * BLOCK, blocks.shape[1])[: self.n]
        if self.order is None:
            return packed
        result = np.empty_like(packed)
        result[self.order] = packed
        return result

    def reweighted(self, weights: np.ndarray) -> "Data":
        """The same rows with other weights."""
        other = copy.copy(self)
        other.weights, other.blocks = np.asarray(weights, float), aligned(*self.blocks.shape)
        line = np.zeros(len(self.blocks) * BLOCK)
        line[: self.n] = weights if self.order is None else weights[self.order]
        other.blocks[:] = self.blocks
        other.blocks[:, -2] = line.reshape(-1, BLOCK)
        return other

    def take(self, rows: np.ndarray, weights: np.ndarray | None = None) -> "Data":
        """Some of the rows, with their own weights or with these."""
        return Data(
            self.values[rows], self.codes[rows], self.levels, self.weights[rows] if weights is None else weights
        )
