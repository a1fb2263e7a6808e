"""Reference implementations of the neighbourhood selectors. Every gamma (dependency) sorts a new distance matrix."""

import numpy as np


def sum_sequentially(values):
    return np.cumsum(values)[-1]


def sort_neighbours(X, y, features, self_neighbour):
    """Return, for each row, the ascending distances to the other rows and whether each of those has its label."""
    n_rows = len(y)
    squared_distances = np.zeros((n_rows, n_rows))
    for column in X[:, features].T:
        variance = sum_sequentially((column - sum_sequentially(column) / n_rows) ** 2) / (n_rows - 1)
        differences = column[:, None] - column
        squared_distances += 1 / variance * differences * differences
    distances = np.sqrt(squared_distances)
    if not self_neighbour:
        np.fill_diagonal(distances, -1)
    order = np.argsort(distances, axis=1, kind="stable")[:, 1:]
    return np.take_along_axis(distances, order, axis=1), y[order] == y[:, None]


def compute_prefix_gamma(can_extend, has_same_label):
    n_rows = len(can_extend)
    is_neighbour = np.column_stack([np.ones(n_rows, bool), np.logical_and.accumulate(can_extend, axis=1)])
    return sum_sequentially((is_neighbour & has_same_label).sum(axis=1) / is_neighbour.sum(axis=1)) / n_rows


def compute_gap_gamma(X, y, features, self_neighbour=False):
    distances, has_same_label = sort_neighbours(X, y, features, self_neighbour)
    gap_thresholds = 1.5 * ((distances[:, -1:] - distances[:, :1]) / max(len(y) - 2, 1))
    return compute_prefix_gamma(np.diff(distances, axis=1) < gap_thresholds, has_same_label)


def compute_density_gamma(X, y, features, self_neighbour=False):
    distances, has_same_label = sort_neighbours(X, y, features, self_neighbour)
    inverse_densities = distances / np.arange(1, len(y))
    return compute_prefix_gamma(inverse_densities[:, 1:] <= inverse_densities[:, :-1], has_same_label)


def compute_k_nearest_gamma(X, y, features, self_neighbour=False, k=7, minority_weight=1):
    is_minority = y == y[np.bincount(y)[y].argmin()]  # Among equally small classes, the first in the rows.
    _, has_same_label = sort_neighbours(X, is_minority, features, self_neighbour)
    fractions = has_same_label[:, :k].mean(axis=1)
    weights = np.where(is_minority, minority_weight, 1)
    return sum_sequentially(weights * np.where(is_minority, fractions, fractions == 1)) / weights.sum()


def find_varying_features(X):
    return np.flatnonzero(np.ptp(X, axis=0) > 0).tolist()


def exclude_feature(features, excluded_feature):
    return [feature for feature in features if feature != excluded_feature]


def select_k_ofsd(X, y, k=7, beta=0.5, self_neighbour=False, minority_weight=1, prune=False):
    def compute_gamma(features):
        return compute_k_nearest_gamma(X, y, features, self_neighbour, k, minority_weight) if features else 0

    selected, best_gamma, univariate_gammas = [], 0, {}
    for candidate in find_varying_features(X):
        univariate_gammas[candidate] = compute_gamma([candidate])
        if univariate_gammas[candidate] <= beta:
            continue
        if univariate_gammas[candidate] > best_gamma:
            selected, best_gamma = [candidate], univariate_gammas[candidate]
        elif (joint_gamma := compute_gamma([*selected, candidate])) > best_gamma:
            selected, best_gamma = [*selected, candidate], joint_gamma
        elif prune and joint_gamma == best_gamma:
            selected = [*selected, candidate]
            for feature in selected[::-1]:
                if (pruned_gamma := compute_gamma(exclude_feature(selected, feature))) >= best_gamma:
                    selected, best_gamma = exclude_feature(selected, feature), pruned_gamma
    ranked_features = sorted(univariate_gammas, key=lambda feature: -univariate_gammas[feature])
    return selected or ranked_features[: round(X.shape[1] ** 0.5)]


def select_ofs_reconstructed(X, y, minority_weight=4, **params):
    return select_k_ofsd(X, y, minority_weight=minority_weight, prune=True, **params)


def select_ofs_a3m(X, y, self_neighbour=False):
    def compute_gamma(features):
        return compute_gap_gamma(X, y, features, self_neighbour)

    selected, best_gamma, mean_gamma = [], 0, 0
    for candidate in find_varying_features(X):
        if compute_gamma([candidate]) <= mean_gamma:
            continue
        if (joint_gamma := compute_gamma([*selected, candidate])) < best_gamma:
            continue
        selected = [*selected, candidate]
        if joint_gamma == best_gamma:
            for feature in selected[:-1]:
                if compute_gamma(exclude_feature(selected, feature)) == best_gamma:
                    selected = exclude_feature(selected, feature)
        best_gamma, mean_gamma = joint_gamma, joint_gamma / len(selected)
    return selected


def select_ofs_density(X, y, tolerance=0.05, self_neighbour=False):
    def compute_gamma(features):
        return compute_density_gamma(X, y, features, self_neighbour)

    selected, best_gamma, mean_gamma, univariate_gammas = [], 0, 0, {}
    for candidate in find_varying_features(X):
        univariate_gammas[candidate] = compute_gamma([candidate])
        if univariate_gammas[candidate] < mean_gamma:
            continue
        joint_gamma = compute_gamma([*selected, candidate])
        if joint_gamma > best_gamma:
            selected = [*selected, candidate]
        elif best_gamma > 0 and (best_gamma - joint_gamma) / best_gamma <= tolerance:
            selected = pruned_selection = [*selected, candidate]
            for feature in selected[:-1]:
                if (pruned_gamma := compute_gamma(exclude_feature(pruned_selection, feature))) >= joint_gamma:
                    pruned_selection, joint_gamma = exclude_feature(pruned_selection, feature), pruned_gamma
            if joint_gamma < best_gamma:
                continue
            selected = pruned_selection
        else:
            continue
        best_gamma = joint_gamma
        mean_gamma = sum_sequentially([univariate_gammas[feature] for feature in selected]) / len(selected)
    return selected
