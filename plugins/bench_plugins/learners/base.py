"""The base class of the built-in learners, which implements both routes and resizes the state."""

import numpy as np

from bench_core import InputError, LearnerContext, kernel

# Sentinel labels. WITHHELD scores the row and updates label-independent state; PREDICT_ONLY only scores it.
WITHHELD = -1
PREDICT_ONLY = -2


class BlockLearner:
    """A learner whose subclass implements `_resize` and `_process_block`.

    `n_models` is the number of one-versus-rest models: two classes need only one, which scores class 1.
    """

    def __init__(self, context: LearnerContext) -> None:
        self.n_classes = context.n_classes
        self.n_models = 1 if context.n_classes == 2 else context.n_classes
        self.capacity = 0
        # A block of one row, reused by the one-at-a-time route.
        self._row_indptr, self._row_labels = np.zeros(2, np.int64), np.zeros(1, np.int64)
        self._row_scores = np.zeros((1, self.n_classes))

    def _resize(self, capacity: int) -> None:
        """Allocate state for feature ids below `capacity`, which may exceed the ids seen and must not affect scores.

        Called before the first `_process_block`, while `self.capacity` still has its previous value.
        """
        raise NotImplementedError

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        """Write `scores[t]` for each CSR row t, then train on it. PREDICT_ONLY occurs only in a block of one row."""
        raise NotImplementedError

    def predict(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        self._process_row(features, values, PREDICT_ONLY)
        return self._row_scores.flatten()

    def learn(self, features: np.ndarray, values: np.ndarray, label: int) -> None:
        if not 0 <= label < self.n_classes:
            raise InputError(f"label must be a class code from 0 to {self.n_classes - 1}, got label={label!r}")
        self._process_row(features, values, label)

    def observe(self, features: np.ndarray, values: np.ndarray) -> None:
        self._process_row(features, values, WITHHELD)

    def run_block(self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray) -> np.ndarray:
        self._ensure_capacity(_compute_block_width(indptr, features))
        scores = np.empty((len(labels), self.n_classes))
        self._process_block(indptr, features, values, labels, scores)
        return scores

    def _process_row(self, features: np.ndarray, values: np.ndarray, label: int) -> None:
        self._row_indptr[1] = n_present = len(features)
        self._row_labels[0] = label
        if not n_present or features.item(-1) >= self.capacity:
            self._ensure_capacity(features.item(-1) + 1 if n_present else 1)
        self._process_block(self._row_indptr, features, values, self._row_labels, self._row_scores)

    def _ensure_capacity(self, n_features: int) -> None:
        """Resize if needed. `n_features` is at most the largest id so far plus one; override to enforce a limit."""
        if n_features > self.capacity:
            capacity = max(n_features, self.capacity * 3 // 2)
            self._resize(capacity)
            self.capacity = capacity


@kernel
def _compute_block_width(indptr: np.ndarray, features: np.ndarray) -> int:
    """Return the largest feature id plus one, and at least 1."""
    width = 1
    for t in range(len(indptr) - 1):
        if indptr[t + 1] > indptr[t]:
            width = max(width, features[indptr[t + 1] - 1] + 1)
    return width


@kernel
def encode_binary_target(label: int, model: int, n_models: int) -> float:
    """Return the target, +1 or -1, of one-versus-rest model `model`."""
    return 1.0 if label == model + (n_models == 1) else -1.0


@kernel(inline="always")
def store_score(scores: np.ndarray, t: int, model: int, n_models: int, score: float) -> None:
    if n_models == 1:
        scores[t, 0], scores[t, 1] = -score, score
    else:
        scores[t, model] = score


def pad_array(array: np.ndarray, shape: tuple[int, ...], fill_value: float = 0) -> np.ndarray:
    """Return a copy of `array`, extended to `shape` with `fill_value` at the end of each axis."""
    padded = np.full(shape, fill_value, array.dtype) if fill_value else np.zeros(shape, array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded
