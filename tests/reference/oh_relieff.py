"""Reference implementation of OH_ReliefF, following its definition directly."""

from typing import NamedTuple

import numpy as np

SCORE_TOLERANCE = 1e-9


class WeightTerm(NamedTuple):
    """One term of the weight: the rows of a class against those of a sibling class, or of the class itself."""

    rows: np.ndarray
    other_rows: np.ndarray
    coefficient: float


def build_terms(y, hierarchy):
    class_rows = {label: np.flatnonzero(y == label) for label in np.unique(y).tolist()}
    parents = {label: hierarchy.parents[hierarchy.nodes.index(label)] if hierarchy else 0 for label in class_rows}
    terms = []
    for label, rows in class_rows.items():
        if len(rows) > 1:
            other_labels = [other_label for other_label in class_rows if other_label != label]
            siblings = [other_label for other_label in other_labels if parents[other_label] == parents[label]]
            compared_rows = [class_rows[other_label] for other_label in siblings or other_labels]
            n_compared_rows = sum(map(len, compared_rows))
            terms += [WeightTerm(rows, other_rows, len(other_rows) / n_compared_rows) for other_rows in compared_rows]
            terms.append(WeightTerm(rows, rows, -1.0))
    return terms


def compute_squared_distances(column, terms):
    return [(column[term.rows, None] - column[term.other_rows]) ** 2 for term in terms]


def sum_squared_distances(columns, terms):
    return [sum((column[term.rows, None] - column[term.other_rows]) ** 2 for column in columns) for term in terms]


def compute_weight(squared_distances, terms, k):
    weight = 0.0
    for term_distances, term in zip(squared_distances, terms, strict=True):
        # Within a class, each row is its own nearest neighbour and is skipped.
        start = int(term.rows is term.other_rows)
        weight += term.coefficient * np.sqrt(np.sort(term_distances, axis=1)[:, start : start + k]).mean()
    return weight


def is_correlated(column, other_column):
    """Apply Fisher's z test at alpha=0.01."""
    n_rows = len(column)
    with np.errstate(divide="ignore"):
        return n_rows > 3 and np.sqrt(n_rows - 3) * abs(np.arctanh(np.corrcoef(column, other_column)[0, 1])) >= 2.5758


def find_redundant_by_correlation(candidate, columns, weights):
    correlated_features = [
        feature for feature in columns if feature != candidate and is_correlated(columns[feature], columns[candidate])
    ]
    if any(not weights[feature] < weights[candidate] - SCORE_TOLERANCE for feature in correlated_features):
        return [candidate]
    return correlated_features


def find_redundant_by_sampling(columns, weights, rng):
    retained_features = list(columns)
    for _ in columns:
        if len(retained_features) < 2:
            break
        i, j = sorted(rng.choice(retained_features, 2, replace=False).tolist())
        if abs(np.cov(columns[i], columns[j])[0, 1]) > 1e-12:
            retained_features.remove(i if weights[i] < weights[j] - SCORE_TOLERANCE else j)
    return [feature for feature in columns if feature not in retained_features]


def select(X, y, hierarchy=None, k=25, delta=0.001, redundancy="fisher-z", seed=0):
    rng = np.random.default_rng(seed)
    terms = build_terms(np.asarray(y), hierarchy)
    columns, univariate_weights, selected_distances, selected_weight = {}, {}, None, None
    for candidate, raw_column in enumerate(np.asarray(X, dtype=np.float64).T):
        if np.ptp(raw_column) == 0:
            continue
        column = (raw_column - raw_column.min()) / np.ptp(raw_column)
        candidate_distances = compute_squared_distances(column, terms)
        univariate_weights[candidate] = compute_weight(candidate_distances, terms, k)
        if univariate_weights[candidate] < delta - SCORE_TOLERANCE:
            continue
        joint_distances = candidate_distances
        if columns:
            joint_distances = list(map(np.add, selected_distances, candidate_distances, strict=True))
        joint_weight = compute_weight(joint_distances, terms, k)
        columns[candidate] = column
        if len(columns) == 1 or joint_weight > selected_weight + SCORE_TOLERANCE:
            removed_features = []
        elif redundancy == "literal":
            removed_features = find_redundant_by_sampling(columns, univariate_weights, rng)
        else:
            removed_features = find_redundant_by_correlation(candidate, columns, univariate_weights)
        for feature in removed_features:
            del columns[feature]
        if not removed_features:
            selected_distances, selected_weight = joint_distances, joint_weight
        elif removed_features != [candidate]:
            selected_distances = sum_squared_distances(columns.values(), terms)
            selected_weight = compute_weight(selected_distances, terms, k)
    return list(columns)
