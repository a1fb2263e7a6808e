"""No built-in selection depends on the names of the classes."""

import numpy as np
import pytest

from bench_core import Hierarchy, select
from bench_plugins.selectors import bench_methods

DISCRETE_TESTS = {"osfs": "g2", "fast-osfs": "g2", "saola": "su", "group-saola": "su"}
CONFIGS = [(method.name, {}) for method in bench_methods()]
CONFIGS += [(name, {"test": test, "bins": bins}) for name, test in DISCRETE_TESTS.items() for bins in (2, 3)]
CONFIGS += [(name, {"self_neighbour": True}) for name in ("k-ofsd", "ofs-a3m", "ofs-density", "ofs-reconstructed")]
CONFIGS += [("oh-relieff", {"k": 3}), ("oh-relieff", {"redundancy": "literal"}), ("k-ofsd", {"k": 2, "beta": 0.9})]
CONFIGS += [("top-f", {"k": 7}), ("random-k", {"k": 7}), ("ridge-pool", {"k": 4, "pool": 8}), ("ridge-pool", {"k": 12})]
CLASS_SIZES = [(20, 20), (25, 9), (5, 5, 5), (40, 40, 40), (30, 8, 8, 8, 14), (12, 1, 1, 6, 6, 12, 3)]


def make_dataset(kind, class_sizes, rng):
    n_classes = len(class_sizes)
    y = np.repeat(np.arange(n_classes), class_sizes)
    X = rng.normal(size=(len(y), 60)) + rng.normal(size=(n_classes, 60))[y]
    if kind == "symmetric":
        # Each column has a copy with two classes exchanged, so their scores tie if those classes are equally large.
        row_order = np.argsort(np.where(y == n_classes - 1, n_classes - 2.5, y), kind="stable")
        X = np.hstack([X[:, :30], X[row_order, :30]]).round()
    X = {"rounded": X.round(), "binary": X > 0}.get(kind, X).astype(np.float64)
    row_order = rng.permutation(len(y))
    return X[row_order], y[row_order]


def build_hierarchy(class_names, rng):
    """Return a tree with its nodes in random order. Class 0 is an inner node, and its child has no siblings."""
    parents = {"root": None, "left": "root", "right": "root"}
    parents |= {name: ("left", "right")[index % 2] for index, name in enumerate(class_names)}
    parents[class_names[-1]] = class_names[0]
    return Hierarchy.from_parents({node: parents[node] for node in rng.permutation(list(parents)).tolist()})


def assert_invariant_to_class_names(name, params, kind, *, has_hierarchy=False):
    for seed, class_sizes in enumerate(CLASS_SIZES * 2):
        rng = np.random.default_rng(seed)
        X, y = make_dataset(kind, class_sizes, rng)
        sorted_names = np.array(list("abcdefg"))[: len(class_sizes)]
        selections = set()
        for class_names in (sorted_names, sorted_names[::-1], rng.permutation(sorted_names), np.roll(sorted_names, 1)):
            hierarchy = build_hierarchy(class_names.tolist(), rng) if has_hierarchy else None
            selections.add(tuple(select(name, X, class_names[y], hierarchy=hierarchy, **params).tolist()))
        assert len(selections) == 1, f"seed={seed}, class_sizes={class_sizes}"


@pytest.mark.parametrize("kind", ["continuous", "rounded", "binary", "symmetric"])
@pytest.mark.parametrize(("name", "params"), CONFIGS, ids=str)
def test_selection_is_invariant_to_class_names(name, params, kind):
    assert_invariant_to_class_names(name, params, kind)


@pytest.mark.parametrize("kind", ["continuous", "binary", "symmetric"])
@pytest.mark.parametrize(("name", "params"), [c for c in CONFIGS if c[0] in ("oh-relieff", "ridge-pool")], ids=str)
def test_hierarchical_selection_is_invariant_to_class_names(name, params, kind):
    assert_invariant_to_class_names(name, params, kind, has_hierarchy=True)


@pytest.mark.parametrize(("name", "test"), DISCRETE_TESTS.items())
def test_discrete_test_without_bins_is_invariant_to_class_names(name, test):
    assert_invariant_to_class_names(name, {"test": test}, "binary")


@pytest.mark.parametrize("name", ["k-ofsd", "ofs-reconstructed"])
@pytest.mark.parametrize("first_class", range(3))
def test_minority_among_equal_classes_is_first_in_rows(name, first_class):
    y = (np.arange(60) + first_class) % 3
    X = np.eye(3)[y] + 0.01 * np.random.default_rng(0).normal(size=(60, 3))
    assert select(name, X, y, groups=1).tolist() == [first_class]
