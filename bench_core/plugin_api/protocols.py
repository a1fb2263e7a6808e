"""The interfaces that learners and selectors implement, and the contexts that they receive."""

# The annotations name NumPy, which is not imported here, so `inspect.signature` must not evaluate them.
from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from scipy.sparse import csr_array

    from bench_core.plugin_api.hierarchy import Hierarchy


@dataclass(frozen=True)
class LearnerContext:
    """The first argument of a learner's factory.

    Attributes
    ----------
    n_classes : int
        Number of classes. Labels are class codes from 0.
    rng : numpy.random.Generator
        The only source of randomness that a learner may use.
    is_sparse : bool
        Whether the rows come from a sparse matrix, in which the presence of a feature is often its signal.
    """

    n_classes: int
    rng: np.random.Generator
    is_sparse: bool = False


@dataclass(frozen=True)
class SelectorContext:
    """The first argument of a selector's factory.

    Attributes
    ----------
    y : ndarray of int64
        Class codes of the training rows. A class may have no training row.
    n_classes : int
        Number of classes in the data set.
    hierarchy : Hierarchy or None
        The class tree, in which node c is class c and the other nodes follow.
    rng : numpy.random.Generator
        The only source of randomness that a selector may use.
    """

    y: np.ndarray
    n_classes: int
    hierarchy: Hierarchy | None
    rng: np.random.Generator


class Learner(Protocol):
    """`features` (int64, ascending) are the ids present, numbered by first appearance; `values` are float64.

    The optional method `observe(features, values)` receives each row whose label is withheld.
    """

    def predict(self, features: np.ndarray, values: np.ndarray) -> int | np.ndarray:
        """Return a class code, or one score per class, without changing any state."""

    def learn(self, features: np.ndarray, values: np.ndarray, label: int) -> None: ...


class BlockLearner(Learner, Protocol):
    def run_block(self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Test, then train, on each CSR row in order. A withheld label is -1."""


class Selector(Protocol):
    """Features are numbered in order of arrival. The optional method `end_group()` is called after each group."""

    def add(self, feature: int, column: np.ndarray) -> None: ...

    def selected(self) -> Sequence[int] | np.ndarray:
        """Return the features selected so far, without affecting later results."""


class BlockSelector(Selector, Protocol):
    def add_block(self, first: int, columns: np.ndarray) -> None:
        """Add one feature per row of `columns`. A block never spans two groups."""


class SparseSelector(Selector, Protocol):
    def add_sparse_block(self, first: int, columns: csr_array) -> None:
        """As `add_block`, for sparse data. `columns` is float64 with sorted indices, and an unstored entry is zero."""
