"""Stores the first rows of a stream, so that a learner can be refitted on them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench_plugins.learners.base import PREDICT_ONLY

# The arguments of `_process_block`: indptr, features, values, labels and scores.
type Block = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class WarmupBlock(NamedTuple):
    """Unscaled rows."""

    row_lengths: np.ndarray
    features: np.ndarray
    values: np.ndarray
    labels: np.ndarray

    @property
    def indptr(self) -> np.ndarray:
        return np.append(0, self.row_lengths.cumsum())


class WarmupBuffer:
    """Stores rows up to the last of `checkpoints`, which are ascending row counts."""

    def __init__(self, checkpoints: Sequence[int]) -> None:
        self.checkpoints = list(checkpoints)
        self.blocks: list[WarmupBlock] = []
        self.n_rows = 0

    def split_block(self, block: Block) -> Iterator[tuple[Block, WarmupBlock | None]]:
        """Yield the parts of `block` between checkpoints, each with all rows so far if it ends at a checkpoint."""
        indptr, features, values, labels, scores = block
        while self.checkpoints and len(labels) and labels[0] != PREDICT_ONLY:
            n_rows = min(len(labels), self.checkpoints[0] - self.n_rows)
            end = indptr[n_rows]
            rows = WarmupBlock(
                np.diff(indptr[: n_rows + 1]), features[:end].copy(), values[:end].copy(), labels[:n_rows].copy()
            )
            self.blocks.append(rows)
            self.n_rows += n_rows
            part = indptr[: n_rows + 1], rows.features, rows.values, rows.labels, scores[:n_rows]
            yield part, self._pop_checkpoint() if self.n_rows == self.checkpoints[0] else None
            indptr, features, values = indptr[n_rows:] - end, features[end:], values[end:]
            labels, scores = labels[n_rows:], scores[n_rows:]
        if len(labels):
            yield (indptr, features, values, labels, scores), None

    def close(self) -> None:
        """Release the rows and store no more."""
        self.checkpoints, self.blocks = [], []

    def _pop_checkpoint(self) -> WarmupBlock:
        rows = WarmupBlock(*map(np.concatenate, zip(*self.blocks, strict=True)))
        del self.checkpoints[0]
        self.blocks = [rows] if self.checkpoints else []
        return rows
