import numpy as np
import pandas as pd
import pytest
from hiclass import metrics as hiclass
from scipy.stats import gmean
from sklearn import metrics as sklearn

from bench_core import Hierarchy, InputError, metrics
from bench_core.evaluation.selection_metrics import compute_recovery

EXAMPLE_TREE = {"R": None, "A": "R", "B": "R", "c": "R", "a1": "A", "a2": "A", "B1": "B", "b1": "B1", "b2": "B1"}


@pytest.mark.parametrize(
    ("y_true", "y_pred", "expected"),
    [
        ([0, 0, 0, 1], [0, 0, 0, 0], [0.75, 0.4285714286, 0]),
        ([0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 1, 1], [0.6666666667, 0.5555555556, 0.5690355937]),
        ([0, 0, 0, 0, 0, 1, 1, 1, 2, 2], [0, 0, 0, 0, 1, 1, 1, 0, 2, 0], [0.7, 0.6868686869, 0.7186186834]),
    ],
)
@pytest.mark.parametrize(
    "convert_labels", [list, np.array, lambda labels: pd.Series([f"c{label}" for label in labels])]
)
def test_label_metrics_match_worked_examples(y_true, y_pred, expected, convert_labels):
    actual = [
        score(convert_labels(y_true), convert_labels(y_pred))
        for score in (metrics.accuracy, metrics.f_score, metrics.g_mean)
    ]
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize(
    ("parents", "y_true", "y_pred", "expected"),
    [
        (
            EXAMPLE_TREE,
            ["a1", "a1", "a2", "b1", "b1"],
            ["a1", "a2", "b1", "b2", "c"],
            [2.6, 0.6071428571, 0.5238095238],
        ),
        ({"R": None, "A": "R", "B": "R", "a1": "A", "b1": "B"}, ["a1", "b1"], ["b1", "b1"], [2, 2 / 3, 2 / 3]),
        ({"R": None, "A": "R", "B": "R", "A/x": "A", "B/x": "B"}, ["A/x"], ["B/x"], [4, 1 / 3, 1 / 3]),
        (EXAMPLE_TREE, ["B1"], ["b2"], [1, 6 / 7, 2 / 3]),
    ],
)
def test_tree_metrics_match_worked_examples(parents, y_true, y_pred, expected):
    tree = Hierarchy.from_parents(parents)
    actual = [score(y_true, y_pred, tree) for score in (metrics.tie, metrics.h_f1, metrics.lca_f1)]
    assert actual == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(10))
def test_label_metrics_match_other_libraries(seed):
    y_true, y_pred = np.random.default_rng(seed).integers(2 + seed, size=(2, 15))
    assert metrics.f_score(y_true, y_pred) == pytest.approx(sklearn.f1_score(y_true, y_pred, average="macro"))
    assert metrics.balanced_accuracy(y_true, y_pred) == pytest.approx(sklearn.balanced_accuracy_score(y_true, y_pred))
    recalls = [
        sklearn.recall_score(y_true == label, y_pred == label, average=None) for label in np.union1d(y_true, y_pred)
    ]
    assert metrics.g_mean(y_true, y_pred) == pytest.approx(gmean(recalls, axis=1).mean())


@pytest.mark.parametrize("n_classes", [2, 4])
def test_curve_areas_match_scikit_learn_with_ties(n_classes):
    rng = np.random.default_rng(0)
    y_true, scores = rng.integers(n_classes, size=200), rng.integers(6, size=(200, n_classes)).astype(float)
    ranked_scores = scores - scores[:, ::-1] if n_classes == 2 else scores
    assert metrics.auroc(y_true, scores) == pytest.approx(
        sklearn.roc_auc_score(np.eye(n_classes)[y_true], ranked_scores)
    )
    assert metrics.auprc(y_true, scores) == pytest.approx(
        sklearn.average_precision_score(np.eye(n_classes)[y_true], ranked_scores)
    )


@pytest.mark.parametrize("seed", range(3))
def test_h_f1_matches_hiclass_on_random_trees(seed):
    rng = np.random.default_rng(seed)
    parents = {"0": None} | {str(node): str(rng.integers(node)) for node in range(1, 20)}

    def get_path(node):
        return [*get_path(parents[node]), node] if node else []

    labels = rng.choice(list(parents), (2, 50)).tolist()
    paths = [np.array([(get_path(node) + [""] * 20)[:20] for node in node_list]) for node_list in labels]
    assert metrics.h_f1(*labels, Hierarchy.from_parents(parents)) == pytest.approx(hiclass.f1(*paths, average="macro"))


def test_stability_matches_known_values():
    rng = np.random.default_rng(0)
    assert metrics.stability([[1, 4]] * 3, 10) == 1
    assert abs(metrics.stability([rng.permutation(50)[:10] for _ in range(200)], 50)) < 0.01
    # With equal sizes it is Kuncheva's index: (1 - 4/10) / (2 - 4/10).
    assert metrics.stability([[1, 4], [1, 5]], 10) == pytest.approx(0.375)


def test_recovery_counts_each_signal_once():
    scores = compute_recovery(np.array([0, 1, 2, 5]), np.array([0, 0, 1, 2, 3, -1]))
    assert scores == {"recovery_precision": 0.5, "recovery_recall": 0.5}


@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [([], [], "no rows"), ([1, 2], [1], "lengths"), ([1, np.nan], [1, 1], "missing"), ([1], ["1"], "text")],
)
def test_invalid_labels_error_names_cause(y_true, y_pred, message):
    with pytest.raises(InputError, match=message):
        metrics.accuracy(y_true, y_pred)


def test_label_outside_tree_is_refused():
    with pytest.raises(InputError, match="'z' is not in the class tree"):
        metrics.tie(["z"], ["c"], Hierarchy.from_parents(EXAMPLE_TREE))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("offset", [0, -3, 10**12])
def test_mcc_and_kappa_match_scikit_learn(seed, offset):
    y_true, y_pred = np.random.default_rng(seed).integers(2 + seed // 2, size=(2, 3 + seed)) + offset
    assert metrics.mcc(y_true, y_pred) == pytest.approx(sklearn.matthews_corrcoef(y_true, y_pred))
    assert metrics.kappa(y_true, y_pred) == pytest.approx(sklearn.cohen_kappa_score(y_true, y_pred), nan_ok=True)


def test_mcc_and_kappa_match_worked_example():
    # The confusion matrix is [[20, 5], [10, 15]]: observed agreement 0.7, chance agreement 0.5.
    y_true, y_pred = ["yes"] * 25 + ["no"] * 25, ["yes"] * 20 + ["no"] * 5 + ["yes"] * 10 + ["no"] * 15
    assert metrics.kappa(y_true, y_pred) == pytest.approx(0.4)
    assert metrics.mcc(y_true, y_pred) == pytest.approx((20 * 15 - 5 * 10) / (25 * 25 * 30 * 20) ** 0.5)


def test_mcc_and_kappa_of_single_class():
    assert metrics.mcc([0, 1], [1, 1]) == metrics.kappa([0, 1], [1, 1]) == metrics.mcc([1, 1], [1, 1]) == 0
    assert np.isnan(metrics.kappa([1, 1], [1, 1]))


def test_encoded_labels_may_omit_class():
    y_true, scores = [0, 2, 2, 0], np.array([[3, 9, 1], [1, 9, 3], [2, 9, 0], [0, 9, 2]])
    assert metrics.auroc(y_true, scores, encoded=True) == 0.5
    with pytest.raises(InputError, match=r"shape=\(4, 3\) for n_rows=4 and n_classes=2"):
        metrics.auroc(y_true, scores)
