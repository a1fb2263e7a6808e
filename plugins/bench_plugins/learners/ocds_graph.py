"""OCDS's feature graph G, and the single pass over it that each row needs."""

from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import REORDER_SUMS

# The graph is traversed this many features at a time, so that each model weight is loaded once for all of them.
TILE_SIZE = 4


class FeatureGraph(NamedTuple):
    """For j < i, G[i, j] is `lower[i (i - 1) / 2 + j]`, and G[j, i] is at the same index of `upper`.

    The latest update of G, the outer product of `pending_inputs` and `pending_errors`, is applied during the next
    row's pass, so that G is read from memory once per row.
    """

    lower: np.ndarray
    upper: np.ndarray
    pending_inputs: np.ndarray
    pending_errors: np.ndarray


@kernel(fastmath=REORDER_SUMS)
def update_and_propagate(
    graph: FeatureGraph,
    signals: np.ndarray,
    n_seen: int,
    row: np.ndarray,
    is_training: bool,
    reconstruction: np.ndarray,
    neighbour_sums: np.ndarray,
    edge_weights: np.ndarray,
) -> None:
    """Apply the pending update, then set `reconstruction` to `row @ G`.

    If `is_training`, also set `neighbour_sums` to `signals @ (|G| + |G|')`. `edge_weights` is a buffer for one tile.
    """
    lower, upper = graph.lower, graph.upper
    pending_inputs, pending_errors = graph.pending_inputs, graph.pending_errors
    for j in range(n_seen + TILE_SIZE):
        reconstruction[j] = 0.0
        for k in range(len(signals)):
            neighbour_sums[k, j] = 0.0
    for tile_start in range(0, n_seen, TILE_SIZE):
        for i in range(tile_start, tile_start + TILE_SIZE):
            offset, n_edges, tile_row = np.uint64(i * (i - 1) // 2), i if i < n_seen else 0, i - tile_start
            pending_input, pending_error, value, incoming_sum = pending_inputs[i], pending_errors[i], row[i], 0.0
            for j in range(np.uint64(n_edges)):
                outgoing = lower[offset + j] + pending_input * pending_errors[j]
                incoming = upper[offset + j] + pending_error * pending_inputs[j]
                lower[offset + j], upper[offset + j] = outgoing, incoming
                reconstruction[j] += value * outgoing
                incoming_sum += row[j] * incoming
                edge_weights[tile_row, j] = abs(outgoing) + abs(incoming)
            reconstruction[i] += incoming_sum
            for j in range(n_edges, tile_start + TILE_SIZE):
                edge_weights[tile_row, j] = 0.0
        # Unrolled over the four features of the tile.
        for k in range(len(signals) if is_training else 0):
            signal0, signal1 = signals[k, tile_start], signals[k, tile_start + 1]
            signal2, signal3 = signals[k, tile_start + 2], signals[k, tile_start + 3]
            sum0 = sum1 = sum2 = sum3 = np.float32(0.0)
            for j in range(tile_start + TILE_SIZE):
                signal = signals[k, j]
                edge0, edge1 = edge_weights[0, j], edge_weights[1, j]
                edge2, edge3 = edge_weights[2, j], edge_weights[3, j]
                sum0, sum1 = sum0 + edge0 * signal, sum1 + edge1 * signal
                sum2, sum3 = sum2 + edge2 * signal, sum3 + edge3 * signal
                neighbour_sums[k, j] += edge0 * signal0 + edge1 * signal1 + edge2 * signal2 + edge3 * signal3
            neighbour_sums[k, tile_start] += sum0
            neighbour_sums[k, tile_start + 1] += sum1
            neighbour_sums[k, tile_start + 2] += sum2
            neighbour_sums[k, tile_start + 3] += sum3
    for j in range(n_seen):
        pending_inputs[j] = pending_errors[j] = 0.0
