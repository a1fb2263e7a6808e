"""Relevance screening, the first step of OSFS and SAOLA: store each candidate that depends on the class."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtri

from bench_core import InputError, SelectorContext
from bench_plugins.parameters import validate_choice, validate_int, validate_probability
from bench_plugins.selectors.base import BlockSelector, compute_critical_correlation, ensure_capacity, normalize_column
from bench_plugins.selectors.class_coding import compute_critical_ratio, resolve_class_coding
from bench_plugins.selectors.class_stats import ClassPartition, find_first_rows, partition_rows
from bench_plugins.selectors.discrete import MAX_LEVELS, build_xlogx_table, discretize_columns
from bench_plugins.selectors.relevance import screen_by_correlation, screen_by_information
from bench_plugins.selectors.sparse_screen import compute_row_lengths, iter_dense_blocks, screen_columns

# `relevance` is the correlation with the class code, the correlation ratio, or the symmetric uncertainty.
# `n_levels` and `entropy` are set for discrete columns only.
FEATURE_STATS_DTYPE = np.dtype([("feature", "i8"), ("relevance", "f8"), ("n_levels", "i8"), ("entropy", "f8")])
MIN_ROWS_PER_DEGREE_OF_FREEDOM = 5


class ScreeningSelector(BlockSelector):
    """Base class that screens candidates for relevance and leaves redundancy to `remove_redundant`.

    A slot is an index into `slot_columns` (unit-length columns or level codes) and `feature_stats`.
    The first `n_selected` slots hold the selection in order of arrival.
    `partition` is None unless the nominal rule applies.
    """

    discrete_test: str
    is_compressed = False  # True once a subclass stores its columns elsewhere, and so handles every block as sparse.

    def __init__(self, context: SelectorContext, test: str, alpha: float, bins: int | None, class_coding: str) -> None:
        self.test = validate_choice("test", test, ("fisher-z", self.discrete_test))
        self.is_discrete = test != "fisher-z"
        self.alpha = validate_probability("alpha", alpha)
        self._bins = None if bins is None else validate_int("bins", bins, 2, MAX_LEVELS)
        if self._bins and not self.is_discrete:
            raise InputError(
                f"bins={bins} requires test={self.discrete_test!r}, got test={test!r}, which does not bin columns"
            )
        self.partition = resolve_class_coding(class_coding, context.y)
        self._y, n_rows = context.y, len(context.y)
        self.slot_columns = np.empty((0, n_rows))
        self.feature_stats = np.empty(0, FEATURE_STATS_DTYPE)
        self.n_selected = 0
        self.xlogx = build_xlogx_table(n_rows if self.is_discrete else 0)
        if self.is_discrete:
            # G2 and symmetric uncertainty depend on the class codes only through the rounding of their sums.
            y = context.y if self.partition is None else find_first_rows(context.y)
            _, class_codes, class_sizes = np.unique(y, return_inverse=True, return_counts=True)
            self.target, self.n_classes = class_codes.astype(np.float64), len(class_sizes)
            self._class_entropy = (self.xlogx[n_rows] - self.xlogx[class_sizes].sum()) / n_rows
        elif self.partition is not None:
            self.target, self.n_classes = np.empty(0), 0
            self.critical_correlation = compute_critical_ratio(self.partition, self.alpha)
        else:
            self.target, self.n_classes = np.empty(n_rows), 0
            normalize_column(context.y.astype(np.float64), self.target)
            self.critical_correlation = compute_critical_correlation(n_rows, self.alpha)
        # Critical values of G2, indexed by every number of degrees of freedom that `n_rows` can test.
        n_critical_values = n_rows // MIN_ROWS_PER_DEGREE_OF_FREEDOM + 1 if test == "g2" else 0
        self.critical_g2 = chdtri(np.arange(n_critical_values), self.alpha)
        # The buffer for contingency tables.
        n_counts = max(MAX_LEVELS * max(MAX_LEVELS, self.n_classes), n_rows) if self.is_discrete else 0
        self.counts = np.zeros(n_counts, np.uint32)

    def add_block(self, first: int, columns: np.ndarray, offsets: np.ndarray | None = None) -> None:
        """Process `columns`, which lie at `offsets` from feature `first`, by default consecutively."""
        if self.is_compressed:
            self.add_sparse_block(first, csr_array(columns))
            return
        self.slot_columns = ensure_capacity(self.slot_columns, self.n_selected + len(columns))
        self.feature_stats = ensure_capacity(self.feature_stats, len(self.slot_columns))
        if self.is_discrete:
            n_slots = self._screen_discrete_columns(first, columns, offsets)
        else:
            n_slots = screen_by_correlation(
                first,
                columns,
                self.slot_columns,
                self.feature_stats,
                self.n_selected,
                self.target,
                self.partition,
                self.critical_correlation,
            )
        if n_slots > self.n_selected:
            if offsets is not None:
                renumber_features(self.feature_stats[self.n_selected : n_slots], first, offsets)
            self.n_selected = self.remove_redundant(n_slots)

    def add_sparse_block(self, first: int, columns: csr_array) -> None:
        for offsets, block in iter_dense_blocks(columns, self.screen_sparse_columns(columns)):
            self.add_block(first, block, offsets)

    def screen_sparse_columns(self, columns: csr_array) -> np.ndarray:
        """Return the indices of the columns that may be relevant. Under a discrete test, any non-empty one may be."""
        if self.is_discrete:
            return np.flatnonzero(np.diff(columns.indptr))
        return screen_columns(columns, self._classes, self._find_candidates)

    @cached_property
    def _classes(self) -> ClassPartition:
        return partition_rows(self._y)

    def _find_candidates(self, projections: np.ndarray, margin: float) -> np.ndarray:
        if self.partition is not None:
            return compute_row_lengths(projections) >= self.critical_correlation - margin
        class_sizes = self._classes.class_sizes
        class_targets = self.target[self._classes.row_order[class_sizes.cumsum() - 1]]
        return np.abs(projections @ (class_targets * np.sqrt(class_sizes))) >= self.critical_correlation - margin

    def _screen_discrete_columns(self, first_feature: int, columns: np.ndarray, offsets: np.ndarray | None) -> int:
        n_slots, continuous_index = screen_by_information(
            first_feature,
            discretize_columns(columns, self._bins) if self._bins else columns,
            # Categorical values repeat, so a column with nearly one distinct value per row is continuous.
            self._bins or min(MAX_LEVELS, max(columns.shape[1] // 2, 5)),
            self.slot_columns,
            self.feature_stats,
            self.n_selected,
            self.target,
            self.n_classes,
            self._class_entropy,
            self.critical_g2,
            self.xlogx,
            self.counts,
        )
        if continuous_index >= 0:
            feature = first_feature + (continuous_index if offsets is None else offsets[continuous_index])
            raise InputError(
                f"test={self.test!r} requires discrete columns, but feature {feature} has "
                f"{len(np.unique(columns[continuous_index]))} distinct values in {columns.shape[1]} rows; "
                "set bins (such as bins=3) to discretize the columns at their quantiles, or use test='fisher-z'"
            )
        return n_slots

    @abstractmethod
    def remove_redundant(self, n_slots: int) -> int:
        """Process the relevant candidates in slots `n_selected` to `n_slots`, and return the new `n_selected`."""

    def selected(self) -> np.ndarray:
        return self.feature_stats["feature"][: self.n_selected].copy()


def renumber_features(feature_stats: np.ndarray, first_feature: int, offsets: np.ndarray) -> None:
    """Replace the consecutive indices that a kernel assigned to the columns at `offsets` from `first_feature`."""
    feature_stats["feature"] = first_feature + offsets[feature_stats["feature"] - first_feature]
