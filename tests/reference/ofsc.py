"""Reference implementation of OFSC, following its definition directly."""

import numpy as np

SCORE_TOLERANCE = 1e-9
TIE_TOLERANCE = 1e-12


def compute_centre_distances(column, y):
    """Return the squared distances from each class centre to every row, along `column` scaled to [0, 1]."""
    scaled_column = (column - column.min()) / np.ptp(column)
    centres = np.bincount(y, scaled_column) / np.bincount(y)
    return (centres[:, None] - scaled_column) ** 2


def compute_consistency(centre_distances, y):
    inclusions = []
    for label, distances in enumerate(centre_distances):
        in_class = y == label
        class_size = in_class.sum()
        boundary = np.partition(distances, class_size - 1)[class_size - 1]
        is_nearer = distances < boundary - TIE_TOLERANCE
        is_tied = ~is_nearer & (distances <= boundary + TIE_TOLERANCE)
        tied_fraction = (class_size - is_nearer.sum()) / is_tied.sum()
        inclusions.append(((is_nearer & in_class).sum() + tied_fraction * (is_tied & in_class).sum()) / class_size)
    return np.mean(inclusions)


def select(X, y):
    y = np.unique(y, return_inverse=True)[1]
    selected, distances, univariate_scores = [], {}, {}
    for candidate, column in enumerate(np.asarray(X, dtype=np.float64).T):
        if np.ptp(column) == 0:
            continue
        candidate_distances = compute_centre_distances(column, y)
        pair_scores = {}
        for feature in selected:
            pair_scores[feature] = compute_consistency(distances[feature] + candidate_distances, y)
            if not pair_scores[feature] > univariate_scores[feature] + SCORE_TOLERANCE:
                break
        else:
            score = compute_consistency(candidate_distances, y)
            selected = [feature for feature in selected if not pair_scores[feature] < score - SCORE_TOLERANCE]
            selected.append(candidate)
            distances[candidate], univariate_scores[candidate] = candidate_distances, score
    return selected
