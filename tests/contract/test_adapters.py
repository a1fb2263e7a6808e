import numpy as np
import pytest
from river import compose, evaluate, forest, linear_model, metrics, naive_bayes, preprocessing
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, load_wine
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from bench_core import InputError, adapters, checks, prequential, select
from bench_core.plugin_api.registry import Registry
from streams import make_noisy_stream

METHODS = Registry().methods.items.values()
SELECTOR_NAMES = [method.name for method in METHODS if method.kind == "selector"]
LEARNER_NAMES = [method.name for method in METHODS if method.kind == "learner"]
X, Y = load_wine(return_X_y=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SELECTOR_NAMES)
def test_sklearn_selector_passes_estimator_checks(name):
    check_estimator(adapters.SklearnSelector(name))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SELECTOR_NAMES)
def test_sklearn_selector_matches_select_in_pipeline(name):
    pipeline = make_pipeline(adapters.SklearnSelector(name), GaussianNB()).fit(X, Y)
    assert pipeline[0].get_support(indices=True).tolist() == sorted(select(name, X, Y))


@pytest.mark.parametrize("name", LEARNER_NAMES)
def test_river_classifier_matches_prequential_accuracy(name):
    X_stream, labels = make_noisy_stream("inheritance", 100, 9, 4)
    rows = [{f"x{j}": value for j, value in enumerate(row) if value == value} for row in X_stream]
    model = adapters.RiverClassifier(name, classes=[-1, 0, 1, 2, 3])
    score = evaluate.progressive_val_score(zip(rows, labels.tolist(), strict=True), model.clone(), metrics.Accuracy())
    assert score.get() == pytest.approx(np.mean(prequential(name, X_stream, labels) == labels))


def test_river_classifier_rejects_undeclared_label():
    with pytest.raises(InputError, match="pass classes="):
        adapters.RiverClassifier("pa").learn_one({"a": 1}, "cat")


def test_river_learner_matches_wrapped_model():
    order = np.random.default_rng(0).permutation(len(Y))
    model = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    actual = prequential(adapters.river_learner("logistic", model), X[order], Y[order] == 1)
    expected = []
    for row, label in zip(X[order], Y[order] == 1, strict=True):
        expected.append(model.predict_one(dict(enumerate(row))))
        model.learn_one(dict(enumerate(row)), bool(label))
    assert actual.tolist() == expected


def test_batch_selector_matches_wrapped_estimator():
    method = adapters.sklearn_selector("best-3", SelectKBest(k=3))
    assert select(method, X, Y).tolist() == SelectKBest(k=3).fit(X, Y).get_support(indices=True).tolist()


def test_batch_selector_has_batch_basis():
    assert adapters.sklearn_selector("best-3", SelectKBest(k=3)).basis == "batch"


def test_sklearn_learner_adapts_to_new_features():
    order = np.random.default_rng(0).permutation(len(Y))
    X_stream = X[order]
    X_stream[:60, 4:] = np.nan
    y_pred = prequential(adapters.sklearn_learner("sgd", SGDClassifier()), X_stream, Y[order])
    assert (y_pred == Y[order])[100:].mean() > 0.8


@pytest.mark.parametrize(
    "method",
    [
        adapters.river_learner("pa", compose.Pipeline(preprocessing.StandardScaler(), linear_model.PAClassifier())),
        adapters.river_learner("forest", preprocessing.StandardScaler() | forest.ARFClassifier(n_models=2)),
        adapters.river_learner("bayes", naive_bayes.GaussianNB()),
        adapters.sklearn_learner("sklearn-bayes", GaussianNB()),
        adapters.sklearn_selector("best-3", SelectKBest(k=3)),
    ],
    ids=lambda method: method.name,
)
def test_adapted_method_passes_contract_checks(method):
    assert [result for result in checks.run_checks(method) if not result.passed] == []


def test_sklearn_learner_learns_sparse_binary_stream():
    X, y = load_digits(n_class=3, return_X_y=True)
    X, y, learner = (X[:200] > 7).astype(float), y[:200], adapters.sklearn_learner("sgd", SGDClassifier())
    dense_accuracy = np.mean(prequential(learner, X, y) == y)
    assert np.mean(prequential(learner, csr_array(X), y) == y) > dense_accuracy - 0.05 > 0.8
