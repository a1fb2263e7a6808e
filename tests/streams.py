"""Small seeded streams, and a learner's scores on them."""

import numpy as np

from bench_core import LearnerContext, find_method
from bench_core.evaluation.row_blocks import iter_row_blocks
from bench_core.evaluation.row_stream import stream_rows
from bench_core.plugin_api.declarations import import_factory
from bench_core.plugin_api.registry import Registry


def compute_scores(name, X, labels, n_classes, **params):
    """Return the (n_rows, n_classes) prequential scores of the learner `name`."""
    context = LearnerContext(n_classes, np.random.default_rng(0))
    blocks = iter_row_blocks(np.asarray(X, dtype=float), np.asarray(labels))
    return stream_rows(find_method(name), params, context, blocks).scores


def generate_stream(scenario, X, rng):
    return import_factory(Registry().scenarios[scenario].factory)(X, rng)


def make_noisy_stream(scenario, n, d, n_classes):
    """Return (X, labels) for an n x d table, with heavy tails, an empty row and withheld labels.

    The columns are in order of first appearance.
    """
    rng = np.random.default_rng(d)
    y = rng.integers(n_classes, size=n)
    X = rng.standard_t(3, (n, d)) + rng.normal(size=(n_classes, d))[y]
    stream = generate_stream(scenario, X, rng)
    stream.X[n // 3] = np.nan
    column_order = np.argsort(np.isnan(stream.X).argmin(axis=0), kind="stable")
    return stream.X[:, column_order], np.where(rng.random(n) < 0.15, -1, y[stream.rows])
