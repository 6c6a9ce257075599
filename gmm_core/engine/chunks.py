"""Rows packed for the kernels, and cut into chunks for the threads."""

import copy
import math
from collections.abc import Sequence

import numpy as np

from gmm_core.engine.kernels.layout import BLOCK, PATTERN, WEIGHT
from gmm_core.engine.threads import each

CHUNK_WORK = 4e6  # about this many multiplications for each component make a chunk
FEWEST_BLOCKS = 36  # a sample for the search is always one chunk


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
        self.levels, self._borders = tuple(levels), np.cumsum((0, *levels))
        self.order: np.ndarray | None = None  # of the packed rows, if gaps have changed it
        self.blocks = aligned(-(-self.n // BLOCK), self.d + len(self.levels), BLOCK)
        patterns = None
        if self.d and math.isnan(values.sum()):
            missing = np.packbits(np.isnan(values), axis=1)
            self.order = np.lexsort(missing.T)
            missing = missing[self.order]
            patterns = np.cumsum(np.r_[missing[0].any(), (missing[1:] != missing[:-1]).any(1)])
        self._tag(weights, patterns)
        each(self._pack, self.chunks())

    def _tag(self, weights: np.ndarray | None, patterns: np.ndarray | None) -> None:
        self.weights = np.broadcast_to(1.0, self.n) if weights is None else np.asarray(weights, float)
        blocks = len(self.blocks) if weights is not None or patterns is not None else min(len(self.blocks), 2)
        lines, padding = np.zeros((2, blocks * BLOCK)), -self.n % BLOCK
        count = blocks * BLOCK - padding
        lines[WEIGHT, :count] = self.weights[:count] if self.order is None else self.weights[self.order]
        if patterns is not None:
            lines[PATTERN, :count], lines[PATTERN, count:] = patterns, patterns[-1]
        self.tags = np.ascontiguousarray(lines.reshape(2, blocks, BLOCK).transpose(1, 0, 2))

    def _pack(self, part: slice) -> None:
        blocks, start = self.blocks[part], part.start * BLOCK
        whole = min(part.stop, self.n // BLOCK) - part.start
        self._fill(blocks[:whole], slice(start, start + whole * BLOCK))
        if whole < len(blocks):  # the last row pads the last block
            self._fill(blocks[whole:], np.minimum(start + whole * BLOCK + np.arange(BLOCK), self.n - 1))

    def _fill(self, blocks: np.ndarray, rows: slice | np.ndarray) -> None:
        lines, rows = blocks.transpose(0, 2, 1), rows if self.order is None else self.order[rows]
        lines[..., : self.d] = self.values[rows].reshape(len(lines), BLOCK, self.d)
        lines[..., self.d :] = self.codes[rows].reshape(len(lines), BLOCK, len(self.levels))

    def chunk(self, part: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A run of blocks, their tags, and where each category's levels start."""
        fewer = len(self.blocks) - len(self.tags)
        return self.blocks[part], self.tags[max(part.start - fewer, 0) : max(part.stop - fewer, 1)], self._borders

    @property
    def cost(self) -> int:
        """Roughly the multiplications that one component spends on one row."""
        return self.d * (self.d + 8) * (1 if self.order is None else 3) + 3 * sum(self.levels) + 32

    def chunks(self) -> list[slice]:
        """Runs of blocks. They depend on the data alone, so the number of threads never changes a result."""
        blocks = len(self.blocks)
        count = math.ceil(blocks / max(CHUNK_WORK / (self.cost * BLOCK), FEWEST_BLOCKS))
        count += count % 2 if count > 1 else 0
        return [slice(blocks * i // count, blocks * (i + 1) // count) for i in range(count)]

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
        other._tag(weights, None if self.order is None else self.tags[:, PATTERN].ravel()[: self.n])
        return other

    def take(self, rows: np.ndarray, weights: np.ndarray | None = None) -> "Data":
        """Some of the rows, with their own weights or with these."""
        return Data(
            self.values[rows], self.codes[rows], self.levels, self.weights[rows] if weights is None else weights
        )
