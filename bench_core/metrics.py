"""The built-in metrics, on labels of any type. docs/metrics.md defines them."""

from typing import Any

import numpy as np

from bench_core.data.validation import encode_labels, validate_labels, validate_matrix
from bench_core.evaluation import metric_kernels
from bench_core.evaluation.selection_metrics import stability
from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.hierarchy import Hierarchy, validate_hierarchy

__all__ = [
    "accuracy",
    "auprc",
    "auroc",
    "balanced_accuracy",
    "f_score",
    "g_mean",
    "h_f1",
    "kappa",
    "lca_f1",
    "mcc",
    "stability",
    "tie",
]


def accuracy(y_true: Any, y_pred: Any) -> float:
    """Compute the fraction of correct predictions.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.

    Returns
    -------
    float
    """
    return _score_labels(y_true, y_pred).accuracy


def balanced_accuracy(y_true: Any, y_pred: Any) -> float:
    """Compute the mean recall of the classes in `y_true`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.

    Returns
    -------
    float
    """
    return _score_labels(y_true, y_pred).balanced_accuracy


def f_score(y_true: Any, y_pred: Any) -> float:
    """Compute the one-versus-rest F1, averaged over the classes in either argument.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.

    Returns
    -------
    float
    """
    return _score_labels(y_true, y_pred).f_score


def g_mean(y_true: Any, y_pred: Any) -> float:
    """Compute the one-versus-rest sqrt(recall x specificity), averaged over the classes in either argument.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.

    Returns
    -------
    float
    """
    return _score_labels(y_true, y_pred).g_mean


def mcc(y_true: Any, y_pred: Any) -> float:
    """Compute the Matthews correlation coefficient, in its multiclass form.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.

    Returns
    -------
    float
        0 if either argument has a single class.
    """
    return _score_labels(y_true, y_pred).mcc


def kappa(y_true: Any, y_pred: Any) -> float:
    """Compute Cohen's unweighted kappa.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.

    Returns
    -------
    float
        NaN if both arguments have the same single class.
    """
    return _score_labels(y_true, y_pred).kappa


def tie(y_true: Any, y_pred: Any, hierarchy: Hierarchy) -> float:
    """Compute the tree induced error: the mean number of edges between the true and the predicted node.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.
    hierarchy : Hierarchy
        A tree that contains every label.

    Returns
    -------
    float
    """
    return _score_nodes(y_true, y_pred, hierarchy).tie


def h_f1(y_true: Any, y_pred: Any, hierarchy: Hierarchy) -> float:
    """Compute the mean F1 of the two nodes' paths, the root included.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.
    hierarchy : Hierarchy
        A tree that contains every label.

    Returns
    -------
    float
    """
    return _score_nodes(y_true, y_pred, hierarchy).h_f1


def lca_f1(y_true: Any, y_pred: Any, hierarchy: Hierarchy) -> float:
    """Compute the mean F1 of the two nodes' paths, truncated at their lowest common ancestor.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted labels.
    hierarchy : Hierarchy
        A tree that contains every label.

    Returns
    -------
    float
    """
    return _score_nodes(y_true, y_pred, hierarchy).lca_f1


def auroc(y_true: Any, scores: Any, *, encoded: bool = False) -> float:
    """Compute the one-versus-rest area under the ROC curve, averaged over the classes in `y_true`.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
    scores : array-like of shape (n_rows, n_classes)
        One column per class, in ascending order of the labels.
    encoded : bool, default False
        Whether the labels are column indices of `scores`. A class may then have no row.

    Returns
    -------
    float
    """
    return _score_ranking(y_true, scores, encoded).auroc


def auprc(y_true: Any, scores: Any, *, encoded: bool = False) -> float:
    """Compute the one-versus-rest average precision, averaged over the classes in `y_true`.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
    scores : array-like of shape (n_rows, n_classes)
        One column per class, in ascending order of the labels.
    encoded : bool, default False
        Whether the labels are column indices of `scores`. A class may then have no row.

    Returns
    -------
    float
    """
    return _score_ranking(y_true, scores, encoded).auprc


def _validate_pair(y_true: Any, y_pred: Any) -> tuple[np.ndarray, np.ndarray]:
    y_true, y_pred = validate_labels(y_true, "y_true"), validate_labels(y_pred, "y_pred")
    if len(y_true) != len(y_pred):
        raise InputError(f"y_true has {len(y_true)} labels but y_pred has {len(y_pred)}; lengths must match")
    return y_true, y_pred


def _score_labels(y_true: Any, y_pred: Any) -> metric_kernels.LabelScores:
    y_true, y_pred = _validate_pair(y_true, y_pred)
    kinds = y_true.dtype.kind + y_pred.dtype.kind
    if isinstance(y_true[0], str) != isinstance(y_pred[0], str) and "O" not in kinds:
        raise InputError("one of y_true and y_pred contains text and the other numbers, so no label can match")
    codes = np.concatenate([y_true, y_pred])
    # Small non-negative integers need no encoding: a class that does not occur affects no score.
    if not (n_classes := metric_kernels.count_codes(codes) if codes.dtype == np.int64 else 0):
        classes, codes = encode_labels(codes)
        n_classes = len(classes)
    return metric_kernels.compute_label_scores(codes[: len(y_true)], codes[len(y_true) :], n_classes)


def _score_nodes(y_true: Any, y_pred: Any, hierarchy: Hierarchy) -> metric_kernels.TreeScores:
    true_nodes, predicted_nodes = map(validate_hierarchy(hierarchy).get_indices, _validate_pair(y_true, y_pred))
    return metric_kernels.compute_tree_scores(true_nodes, predicted_nodes, hierarchy)


def _score_ranking(y_true: Any, scores: Any, encoded: bool) -> metric_kernels.CurveAreas:
    labels, matrix = validate_labels(y_true, "y_true"), validate_matrix(scores)
    if encoded:
        codes, n_classes = labels.astype(np.int64), matrix.shape[1]
        if labels.dtype.kind not in "iu" or codes.min() < 0 or codes.max() >= n_classes:
            raise InputError(f"encoded=True requires y_true to be integers from 0 to {n_classes - 1}")
    else:
        classes, codes = encode_labels(labels)
        n_classes = len(classes)
    if matrix.shape != (len(codes), n_classes) or n_classes < 2 or np.isnan(matrix).any():
        raise InputError(
            "scores must have a number per row and class, for at least two classes; "
            f"got shape={matrix.shape} for n_rows={len(codes)} and n_classes={n_classes}"
        )
    return metric_kernels.compute_curve_areas(codes, matrix)
