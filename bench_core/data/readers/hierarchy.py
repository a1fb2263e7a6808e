"""Build class hierarchies from their representations in files."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from bench_core.data.readers.cells import QuotedText, Quoting
from bench_core.data.readers.columns.dates import are_dates
from bench_core.data.readers.columns.spellings import (
    Relation,
    Spelling,
    build_ambiguity_error,
    compare_spellings,
    compute_key,
)
from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.hierarchy import Hierarchy

ROOT = "/"
_NO_PARENT_MARKERS = ("", "none", "na", "nan", "null", "-", "?", "0", "-1")


def build_hierarchy_from_matrix(matrix: np.ndarray) -> Hierarchy:
    """Build a hierarchy from a matrix whose row i (one-based) starts with node i's parent, or 0 for the root."""
    parents = matrix.reshape(len(matrix), -1)[:, 0].astype(np.int64).tolist()
    return Hierarchy.from_parents({node: parent or None for node, parent in enumerate(parents, 1)})


def build_hierarchy_from_paths(paths: Iterable[str]) -> Hierarchy:
    """Build a hierarchy from labels such as a/b/c, adding a root unless they share their first component."""
    parents: dict[str, str | None] = {}
    for path in paths:
        while path and path not in parents:
            parent_path = path.rpartition("/")[0]
            parents[path], path = parent_path or ROOT, parent_path
    top_level_nodes = [node for node, parent in parents.items() if parent == ROOT]
    return Hierarchy.from_parents(parents | {top_level_nodes[0] if len(top_level_nodes) == 1 else ROOT: None})


def are_paths(labels: Sequence[str]) -> bool:
    """Return whether `labels` are paths such as a/b/c, rather than dates, combinations or names with a slash."""
    paths = [label.strip("/").split("/") for label in labels]
    if are_dates(labels) or any(part != part.strip() or not part for path in paths for part in path):
        return False
    # In yes/no or A/G, the same words occur on both sides.
    top_level_words = {path[0].casefold() for path in paths if not path[0].isdecimal()}
    if any(len(path) == 2 and path[1].casefold() in top_level_words for path in paths):
        return False
    return max(map(len, paths)) > 2 or len({path[0] for path in paths}) < len(paths)


def merge_hierarchies(training: Hierarchy, test: Hierarchy) -> Hierarchy:
    """Return the union of the hierarchies that the training file and the test file declare."""
    if all(isinstance(node, str) for node in (*training.nodes, *test.nodes)):
        return build_hierarchy_from_paths(str(node) for node in (*training.nodes, *test.nodes) if node != ROOT)
    parents: dict[Hashable, Hashable] = {}
    for hierarchy in (training, test):
        for node, parent in zip(hierarchy.nodes, hierarchy.parents, strict=True):
            _add_edge(parents, node, None if parent < 0 else hierarchy.nodes[parent])
    return Hierarchy.from_parents(parents)


def _add_edge(parents: dict[Hashable, Hashable], child: Hashable, parent: Hashable) -> None:
    if (first_parent := parents.setdefault(child, parent)) != parent:
        raise InputError(f"Node {child!r} has two parents, {first_parent!r} and {parent!r}.")


def build_hierarchy_from_edges(rows: list[list[str]], classes: Mapping[Spelling, Hashable]) -> Hierarchy:
    """Build a hierarchy from child,parent `rows`; the root has an empty parent or appears only as a parent."""
    edges = _parse_edges(rows)
    known_names = {*(child.casefold() for child, _ in edges), *(spelling.text.casefold() for spelling in classes)}
    for edge in edges:
        is_marker = edge[1].casefold() in _NO_PARENT_MARKERS and edge[1].casefold() not in known_names
        edge[1] = "" if is_marker or edge[1] == edge[0] else edge[1]
    nodes = _resolve_nodes(edges, classes)
    parents: dict[Hashable, Hashable] = {}
    for child_name, parent_name in edges:
        _add_edge(parents, nodes[child_name], nodes[parent_name] if parent_name else None)
    return Hierarchy.from_parents({parent: None for parent in parents.values() if parent is not None} | parents)


def _resolve_nodes(edges: list[list[str]], classes: Mapping[Spelling, Hashable]) -> dict[str, Hashable]:
    """Return the node of each name in `edges`: a class, or else the name's first spelling."""
    nodes = {spelling.text: node for spelling, node in classes.items()}
    spellings_by_key = defaultdict(list)
    for spelling in classes:
        spellings_by_key[compute_key(spelling.text)].append(spelling)
    child_names, linked_names = {child for child, _ in edges}, set(map(frozenset, edges))
    for name in (name for edge in edges for name in edge if name):
        if name in nodes:
            continue
        spelling = Spelling(name, Quoting.UNIFORM if isinstance(name, QuotedText) else Quoting.NONE)
        matches = set()
        for other in spellings_by_key[compute_key(name)]:
            relation = compare_spellings(other, spelling)
            # The tree itself distinguishes a child from its parent, and two codes that each have a row.
            are_separate_rows = relation is Relation.AMBIGUOUS and {name, other.text} <= child_names
            if relation is Relation.DISTINCT or are_separate_rows or frozenset((name, other.text)) in linked_names:
                continue
            matches.add(nodes[other.text])
            if relation is Relation.AMBIGUOUS or len(matches) > 1:
                raise build_ambiguity_error(other.text, name, "the labels or the class tree", "node")
        nodes[name] = matches.pop() if matches else str(name)
        spellings_by_key[compute_key(name)].append(spelling)
    return nodes


def _parse_edges(rows: list[list[str]]) -> list[list[str]]:
    """Return [child, parent] pairs; an optional header determines the column order."""
    edges = [([type(cell)(cell.strip()) for cell in row] + [""])[:2] for row in rows if any(map(str.strip, row))]
    casefolded_edges = [[name.casefold() for name in edge] for edge in edges]
    for index, header in enumerate(casefolded_edges[:10]):
        if any(name.startswith("parent") for name in header):
            # A node may be named parent1, for example; unlike a column name, it then occurs more than once.
            if sum(name in edge for edge in casefolded_edges for name in header) == 2:
                edges = [edge[::-1] if header[0].startswith("parent") else edge for edge in edges[index + 1 :]]
            break
    if nameless_edge := next((edge for edge in edges if not edge[0]), None):
        raise InputError(f"A child of {nameless_edge[1]!r} has no name.")
    return edges
