"""The HF_ReliefF weight: the distance from rows to their neighbours in sibling classes, minus that within their class.

Rows are sorted by parent node, then by class size, so the rows that a class is compared with form one range.
That range is divided into spans, and every row of the class takes its nearest neighbours from each span.
"""

from typing import NamedTuple

import numpy as np

from bench_core import SelectorContext, Skip
from bench_plugins.parameters import validate_int
from bench_plugins.selectors.hf_relieff_kernels import (
    CLASS_RANGE_DTYPE,
    SPAN_DTYPE,
    fill_univariate_weights,
    update_joint_weight,
)

MAX_PAIRS = 400_000_000  # At 8 bytes per pair. Without a hierarchy, this is 20,000 rows.


class Span(NamedTuple):
    """A record of SPAN_DTYPE."""

    start: int
    stop: int
    n_neighbours: int
    coefficient: float


class HFReliefF:
    """Computes the weights of scaled columns whose entries are in `row_order`."""

    def __init__(self, context: SelectorContext, k: int) -> None:
        y, k = context.y, validate_int("k", k)
        parents = context.hierarchy.parents if context.hierarchy else np.zeros(context.n_classes, np.int64)
        node_sizes = np.bincount(y, minlength=len(parents))
        classes = np.lexsort((node_sizes, parents))
        classes = classes[node_sizes[classes] > 0]
        self.row_order = np.lexsort((y, node_sizes[y], parents[y]))
        class_sizes, class_parents = node_sizes[classes], parents[classes]
        class_starts = np.cumsum([0, *class_sizes])
        sibling_starts = np.searchsorted(class_parents, class_parents)
        sibling_stops = np.searchsorted(class_parents, class_parents, "right")
        # A class without siblings is compared with all classes.
        has_no_siblings = sibling_stops - sibling_starts == 1
        sibling_starts[has_no_siblings], sibling_stops[has_no_siblings] = 0, len(classes)
        scored_labels = np.flatnonzero(class_sizes > 1)
        n_compared_rows = class_starts[sibling_stops] - class_starts[sibling_starts]
        n_pairs = int(class_sizes[scored_labels] @ n_compared_rows[scored_labels])
        if n_pairs > MAX_PAIRS:
            raise Skip(
                f"HF_ReliefF would store n_pairs={n_pairs:,} distances between rows of sibling classes, "
                f"above its limit of {MAX_PAIRS:,} (20,000 rows without a class hierarchy)"
            )
        spans: list[Span] = []
        class_ranges = []
        self._class_slices: list[slice] = []
        n_stored_neighbours = 0
        row_bounds = class_starts.tolist()
        for label in scored_labels.tolist():
            row_start, row_stop = row_bounds[label], row_bounds[label + 1]
            class_spans = _build_spans(row_bounds, label, range(sibling_starts[label], sibling_stops[label]), k)
            class_ranges.append((row_start, row_stop, len(spans), len(spans) + len(class_spans)))
            self._class_slices.append(slice(row_start, row_stop))
            spans += class_spans
            n_per_row = sum(span.n_neighbours for span in class_spans if span.n_neighbours < span.stop - span.start)
            n_stored_neighbours += (row_stop - row_start) * n_per_row
        self._class_ranges = np.array(class_ranges, CLASS_RANGE_DTYPE)
        self._spans = np.array(spans, SPAN_DTYPE)
        self._distances = np.empty(n_pairs)
        self._selected_neighbours = np.zeros(n_stored_neighbours, np.uint16)
        self._candidate_neighbours = np.zeros(n_stored_neighbours, np.uint16)
        self._pending_columns: list[np.ndarray] = []  # Selected, but not yet added to `_distances`.
        self._reset_distances = True
        self._has_neighbours = False

    def compute_univariate_weights(self, columns: np.ndarray) -> np.ndarray:
        sorted_columns = columns.copy()
        for class_slice in self._class_slices:
            sorted_columns[:, class_slice].sort()
        weights = np.empty(len(columns))
        fill_univariate_weights(sorted_columns, self._class_ranges, self._spans, weights)
        return weights

    def compute_joint_weight(self, column: np.ndarray) -> float:
        """Return the weight of the selected columns together with `column`."""
        weight = update_joint_weight(
            np.array([*self._pending_columns, column]),
            self._reset_distances,
            self._has_neighbours,
            self._class_ranges,
            self._spans,
            self._distances,
            self._selected_neighbours,
            self._candidate_neighbours,
        )
        self._pending_columns, self._reset_distances = [], False
        return weight

    def accept_candidate(self, column: np.ndarray) -> None:
        """Select `column`, which must be the one last passed to `compute_joint_weight`."""
        self._pending_columns.append(column)
        self._selected_neighbours, self._candidate_neighbours = self._candidate_neighbours, self._selected_neighbours
        self._has_neighbours = True

    def replace_selection(self, columns: np.ndarray) -> float:
        """Select exactly `columns`, and return their joint weight."""
        self._pending_columns, self._reset_distances = list(columns[:-1]), True
        weight = self.compute_joint_weight(columns[-1])
        self.accept_candidate(columns[-1])
        return weight


def _build_spans(class_starts: list[int], label: int, compared_labels: range, k: int) -> list[Span]:
    """Divide the rows of `compared_labels`, which include `label`, into the spans for the rows of `label`."""
    class_size = class_starts[label + 1] - class_starts[label]
    n_other_rows = class_starts[compared_labels.stop] - class_starts[compared_labels.start] - class_size
    spans: list[Span] = []
    can_merge = False
    for other_label in compared_labels:
        start, stop = class_starts[other_label], class_starts[other_label + 1]
        other_size = stop - start
        if other_label == label:
            # One extra neighbour is taken, because each row is its own nearest, at distance 0.
            spans.append(Span(start, stop, min(k + 1, class_size), -1 / (class_size * min(k, class_size - 1))))
        elif other_size > k:
            spans.append(Span(start, stop, k, other_size / (n_other_rows * class_size * k)))
        else:
            # Classes whose rows are all neighbours have equal coefficients, so adjacent ones merge into one span.
            start = spans.pop().start if can_merge else start
            spans.append(Span(start, stop, stop - start, 1 / (n_other_rows * class_size)))
        can_merge = other_label != label and other_size <= k
    return spans
