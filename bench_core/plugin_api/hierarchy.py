"""A validated class tree."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from bench_core.plugin_api.errors import InputError


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A class tree. Build one with `from_parents`. Any node may be a class.

    Attributes
    ----------
    nodes : tuple
    parents : ndarray of int64
        `parents[i]` is the index of the parent of `nodes[i]`, or -1 for the root.
    depths : ndarray of int64
        The root has depth 0.
    """

    nodes: tuple[Hashable, ...]
    parents: np.ndarray
    depths: np.ndarray

    @classmethod
    def from_parents(cls, parents: Mapping[Any, Any]) -> Hierarchy:
        """Build a tree from each node's parent.

        Parameters
        ----------
        parents : mapping
            `{node: parent}`, with None as the parent of the root.

        Returns
        -------
        Hierarchy

        Raises
        ------
        InputError
            If the mapping is empty, or has several roots, an undefined parent or a cycle.
        """
        indices = {node: index for index, node in enumerate(parents.keys())}
        roots = [node for node, parent in parents.items() if parent is None]
        if not indices:
            raise InputError("the class tree has no nodes")
        if len(roots) > 1:
            raise InputError(f"the class tree has {len(roots)} roots, such as {roots[0]!r} and {roots[1]!r}")
        for node, parent in parents.items():
            if parent is not None and parent not in indices:
                raise InputError(
                    f"the parent {parent!r} of {node!r} is not in the class tree; give the root the parent None"
                )
        nodes = tuple(indices)
        parent_indices = [-1 if parent is None else indices[parent] for _, parent in parents.items()]
        graph = {index: [parent] if parent >= 0 else [] for index, parent in enumerate(parent_indices)}
        depths = np.zeros(len(nodes), np.int64)
        try:
            for index in TopologicalSorter(graph).static_order():
                depths[index] = depths[parent_indices[index]] + 1 if graph[index] else 0
        except CycleError as error:
            raise InputError(f"the class tree has a cycle through {nodes[error.args[1][0]]!r}") from None
        return cls(nodes, np.array(parent_indices, dtype=np.int64), depths)

    @cached_property
    def _indices(self) -> dict[Hashable, int]:
        return {node: index for index, node in enumerate(self.nodes)}

    def get_indices(self, labels: Iterable[Any]) -> np.ndarray:
        """Return the index of each label in `nodes`."""
        try:
            values = labels.tolist() if isinstance(labels, np.ndarray) else labels
            return np.fromiter(map(self._indices.__getitem__, values), dtype=np.int64)
        except KeyError as error:
            raise InputError(f"the label {error.args[0]!r} is not in the class tree") from None

    def reindex_classes(self, classes: Iterable[Any]) -> Hierarchy:
        """Return the same tree on integer nodes: node c is the c-th class, and the other nodes follow."""
        class_indices = self.get_indices(classes)
        order = np.concatenate([class_indices, np.setdiff1d(np.arange(len(self.nodes)), class_indices)])
        old_parents = self.parents[order]
        parents = np.where(old_parents < 0, -1, np.argsort(order)[old_parents])
        return Hierarchy(tuple(range(len(order))), parents, self.depths[order])


def validate_hierarchy(value: Any) -> Hierarchy:
    if not isinstance(value, Hierarchy):
        raise InputError(f"hierarchy must come from Hierarchy.from_parents, got a {type(value).__name__}")
    return value
