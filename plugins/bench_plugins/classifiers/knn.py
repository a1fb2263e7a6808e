"""The nearest-neighbour classifier."""

from typing import Any

from sklearn.neighbors import KNeighborsClassifier


def create_knn(n_neighbors: int = 10, k: int | None = None, **params: Any) -> KNeighborsClassifier:
    """`k` is short for `n_neighbors`."""
    return KNeighborsClassifier(n_neighbors if k is None else k, **params)
