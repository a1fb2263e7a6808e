"""Reference implementations of the selectors under class_coding="nominal", with two least-squares fits per test."""

from itertools import combinations

import numpy as np
from scipy import stats

MIN_RESIDUAL_VARIANCE = 1e-12


def normalize_columns(X):
    """Return the columns centred and at unit length, with zeros for a constant column."""
    centred = np.where(np.ptp(X, axis=0) > 0, X - X.mean(axis=0), 0.0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)


def compute_residual_sum(column, regressors):
    return ((column - regressors @ np.linalg.lstsq(regressors, column, rcond=1e-9)[0]) ** 2).sum()


def compute_p_value(X, y, feature, conditioning=()):
    """Return the p-value of the F test of an analysis of covariance, or 1 if it is undefined. `X` is normalized."""
    indicators = y[:, None] == np.unique(y)
    class_degrees, residual_degrees = indicators.shape[1] - 1, len(y) - indicators.shape[1] - len(conditioning)
    covariates = X[:, list(conditioning)]
    total = compute_residual_sum(X[:, feature], np.column_stack([np.ones(len(y)), covariates]))
    within = compute_residual_sum(X[:, feature], np.column_stack([indicators, covariates]))
    if total < MIN_RESIDUAL_VARIANCE or residual_degrees < 1:
        return 1.0
    f_statistic = (total - within) / class_degrees / (max(within, 1e-300) / residual_degrees)
    return stats.f.sf(f_statistic, class_degrees, residual_degrees)


def select_osfs(X, y, alpha=0.01, max_conditioning=3, fast=False):
    X, selected = normalize_columns(X), []

    def is_redundant(feature):
        others = [other for other in selected if other != feature]
        subsets = (subset for size in range(1, max_conditioning + 1) for subset in combinations(others, size))
        # Fast-OSFS tests a selected column only on the subsets that contain the candidate.
        subsets = (subset for subset in subsets if not fast or candidate in (feature, *subset))
        return any(compute_p_value(X, y, feature, subset) > alpha for subset in subsets)

    for candidate in range(X.shape[1]):
        if compute_p_value(X, y, candidate) > alpha or (fast and is_redundant(candidate)):
            continue
        selected.append(candidate)
        for feature in selected[:-1] if fast else selected.copy():
            if is_redundant(feature):
                selected.remove(feature)
    return selected


def select_fast_osfs(X, y, **params):
    return select_osfs(X, y, fast=True, **params)


def compute_associations(X, y):
    """Return each normalized column's correlation ratio, and the absolute correlations between the columns."""
    indicators = (y[:, None] == np.unique(y)).astype(np.float64)
    ratios = [np.sqrt(max(column @ column - compute_residual_sum(column, indicators), 0)) for column in X.T]
    return np.round(ratios, 12), np.abs(X.T @ X).round(12)


def select_saola(X, y, alpha=0.01):
    X, selected = normalize_columns(X), []
    relevances, correlations = compute_associations(X, y)
    for candidate in range(X.shape[1]):
        if compute_p_value(X, y, candidate) > alpha:
            continue
        for feature in selected.copy():
            if correlations[feature, candidate] > min(relevances[feature], relevances[candidate]):
                if relevances[feature] >= relevances[candidate]:
                    break
                selected.remove(feature)
        else:
            selected.append(candidate)
    return selected


def select_group_saola(X, y, alpha=0.01, *, groups):
    """`groups` lists the sizes of the groups."""
    relevances, correlations = compute_associations(normalize_columns(X), y)
    selected_groups = []
    for features in np.split(np.arange(X.shape[1]), np.cumsum(groups)[:-1]):
        candidates, removed = features[select_saola(X[:, features], y, alpha)].tolist(), set()
        for candidate in candidates:
            for group in selected_groups:
                for feature in group:
                    if correlations[feature, candidate] > min(relevances[feature], relevances[candidate]):
                        if relevances[feature] > relevances[candidate]:
                            removed.add(candidate)
                            break
                        removed.add(feature)
        selected_groups = [[f for f in group if f not in removed] for group in [*selected_groups, candidates]]
    return [feature for group in selected_groups for feature in group]


def select_alpha_investing(X, y, wealth=0.5, payout=0.5):
    X, selected = normalize_columns(X), []
    for candidate in range(X.shape[1]):
        alpha = wealth / (2 * (candidate + 2))
        wealth -= alpha
        if compute_p_value(X, y, candidate, selected) < alpha:
            selected.append(candidate)
            wealth += payout
    return selected
