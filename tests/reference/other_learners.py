"""Reference implementations of AROW, naive Bayes and OCDS in NumPy.

In `X`, NaN marks an absent feature; in `labels`, -1 marks a withheld label. Each learner returns a score per class.
"""

import numpy as np
from scipy.special import expit, log_softmax
from scipy.stats import norm


def standardize_online(X):
    """Return each value's z-score among its column's values so far, itself included."""
    Z = np.full(X.shape, np.nan)
    for t, j in np.argwhere(~np.isnan(X)):
        history = X[: t + 1, j][~np.isnan(X[: t + 1, j])]
        Z[t, j] = (X[t, j] - history.mean()) / history.std() if np.ptp(history) else 0.0
    return Z


def standardize_with_zeros(X):
    """Return the z-scores of a stream that omits the zeros of `X`, with NaN where a zero stays omitted."""
    Z, is_frequent = np.full(X.shape, np.nan), np.zeros(X.shape[1], bool)
    for t, j in np.ndindex(X.shape):
        if not (X[t, j] or is_frequent[j]):
            continue
        stored_rows = np.flatnonzero(X[: t + 1, j])
        history = X[stored_rows[0] : t + 1, j]
        has_vanished = (t - stored_rows[-1]) * (len(stored_rows) / len(history)) > 4
        is_frequent[j] = 32 * len(stored_rows) >= len(history) + min(stored_rows[0], 64) and not has_vanished
        if is_frequent[j]:
            Z[t, j] = (X[t, j] - history.mean()) / history.std() if np.ptp(history) else 0.0
        elif X[t, j]:
            Z[t, j] = X[t, j] / np.sqrt(np.mean(X[stored_rows, j] ** 2) / 32)
    return Z


def encode_binary_targets(label, n_classes):
    """Return the target, +1 or -1, of each one-versus-rest model."""
    targets = np.where(np.arange(n_classes) == label, 1.0, -1.0)
    return targets[1:] if n_classes == 2 else targets


def count_models(n_classes):
    return 1 if n_classes == 2 else n_classes


def _expand_binary_scores(scores):
    scores = np.array(scores)
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def run_arow(X, labels, n_classes, r=10.0):
    rows = np.column_stack([np.nan_to_num(standardize_online(X)).clip(-3, 3), np.ones(len(X))])
    weights, covariance, scores = np.zeros((count_models(n_classes), rows.shape[1])), np.eye(rows.shape[1]), []
    for row, label in zip(rows, labels, strict=True):
        scores.append(weights @ row)
        targets = encode_binary_targets(label, n_classes)
        hinge_losses = np.maximum(0, 1 - targets * scores[-1])
        if label >= 0 and hinge_losses.any():
            direction = covariance @ row
            weights += np.outer(hinge_losses * targets, direction) / (row @ direction + r)
            covariance -= np.outer(direction, direction) / (row @ direction + r)
    return _expand_binary_scores(scores)


def run_naive_bayes(X, labels, n_classes):
    Z, scores = standardize_online(X).clip(-3, 3), np.zeros((len(X), n_classes))
    for t, row in enumerate(Z):
        for k in range(n_classes):
            class_rows = Z[:t][labels[:t] == k]
            counts, totals = (~np.isnan(class_rows)).sum(axis=0), np.nansum(class_rows, axis=0)
            squared_deviations = np.nansum((class_rows - totals / np.maximum(counts, 1)) ** 2, axis=0)
            stds = np.sqrt((squared_deviations + 2) / (np.maximum(counts - 1, 0) + 2) + 0.1)
            scores[t, k] = np.log(1 + len(class_rows)) + np.nansum(norm.logpdf(row, totals / (counts + 1), stds))
    return log_softmax(scores, axis=1)


def run_ocds(X, labels, n_classes):
    n_features = X.shape[1]
    graph, weights = np.zeros((n_features, n_features)), np.zeros((count_models(n_classes), n_features + 1))
    observed_loss, imputed_loss, step_count, scores = 0.0, 0.0, 1, []
    for t, (row, label) in enumerate(zip(standardize_online(X), labels, strict=True), start=1):
        present, observed = ~np.isnan(row), np.nan_to_num(row)
        reconstruction = observed @ graph / max(present.sum(), 1)
        completed = np.append(np.where(present, observed, reconstruction), 1)
        observed_scores = weights @ np.append(observed, 1)
        imputed_scores = weights @ (completed - np.append(observed, 1))
        observed_weight = expit(np.sqrt(8 * np.log(2) / step_count) * (imputed_loss - observed_loss))
        scores.append(observed_weight * observed_scores + (1 - observed_weight) * imputed_scores)
        graph_errors = np.where(present, observed - reconstruction, 0)
        if label >= 0:
            targets = encode_binary_targets(label, n_classes)
            errors = targets - weights @ completed
            observed_loss += np.minimum(1, np.logaddexp(0, -targets * observed_scores)).mean()
            imputed_loss += np.minimum(1, np.logaddexp(0, -targets * imputed_scores)).mean()
            graph_errors = np.where(present, graph_errors, errors @ weights[:, :n_features] / len(weights))
            adjacency = np.pad((abs(graph) + abs(graph).T) / 2, (0, 1))
            laplacian = np.diag(adjacency.sum(axis=1)) - adjacency
            direction = 2 * np.outer(errors, completed) - 1e-4 * np.sign(weights) - 2e-4 * weights @ laplacian
            squared_norm = completed @ completed if observed.any() else 1 + present.sum()
            weights = weights + direction / (np.sqrt(step_count) * (1 + squared_norm))
            step_count += 1
        graph += present.sum() * np.outer(observed, graph_errors) / (np.sqrt(t) * (1 + observed @ observed))
        np.fill_diagonal(graph, 0)
    return _expand_binary_scores(scores)
