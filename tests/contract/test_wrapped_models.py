"""Seeds, parameters and selections of the models inside the adapters."""

import random

import cloudpickle
import numpy as np
import pytest
from river import base, compat, drift, ensemble, forest, linear_model, optim, preprocessing, tree
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFECV, SelectFromModel, SelectKBest, VarianceThreshold, mutual_info_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer, PolynomialFeatures, StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import DecisionTreeClassifier

from bench_core import InputError, LearnerContext, adapters, prequential, select
from bench_core.adapters.seeding import build_model, seed_spec
from bench_core.plugin_api.parameters import check_parameters

X, Y = load_wine(return_X_y=True)
ORDER = np.random.default_rng(0).permutation(len(Y))
NOISE, NOISE_LABELS = np.random.default_rng(0).normal(size=(80, 12)), np.arange(80) % 3
BEST_3 = SelectKBest(k=3).fit(X, Y).get_support(indices=True).tolist()


class PrivateRngClassifier(base.Classifier):
    def __init__(self):
        self._rng = random.Random()

    def learn_one(self, x, y):
        pass

    def predict_proba_one(self, x):
        return {label: self._rng.random() for label in range(3)}

    @property
    def _multiclass(self):
        return True


class RngArgumentClassifier(PrivateRngClassifier):
    def __init__(self, rng=None):
        self.rng, self._rng = rng, rng or random.Random()


class DictEnsemble(PrivateRngClassifier):
    def __init__(self, members):
        self.members = members

    def learn_one(self, x, y):
        self.members["first"].learn_one(x, y)

    def predict_proba_one(self, x):
        return self.members["first"].predict_proba_one(x)


class ColumnSelector(TransformerMixin, BaseEstimator):
    """The interface of skrebate: no `get_support`, and columns in order of importance."""

    def __init__(self, columns=(7, 1, 4), factor=1, n_features_to_select=3):
        self.columns, self.factor, self.n_features_to_select = columns, factor, n_features_to_select

    def fit(self, X, y):
        self.columns_ = list(self.columns)
        return self

    def transform(self, X):
        return X[:, self.columns_] * self.factor


class PlainRandomSelector:
    def __init__(self, seed=None):
        self.seed, self._rng = seed, random.Random(seed)

    def fit(self, X, y):
        self.columns = self._rng.sample(range(X.shape[1]), 4)

    def transform(self, X):
        return X[:, self.columns]


class GlobalRandomSelector(ColumnSelector):
    def fit(self, X, y):
        self.columns_ = np.random.permutation(X.shape[1])[:4]
        return self


def create_forest(seed=None):
    return forest.ARFClassifier(n_models=2, grace_period=5, seed=seed)


RANDOM_LEARNERS = {
    "wrapper in pipeline": lambda: preprocessing.StandardScaler() | drift.DriftRetrainingClassifier(create_forest()),
    "list": lambda: ensemble.VotingClassifier([create_forest(), create_forest()]),
    "dict": lambda: DictEnsemble({"first": create_forest()}),
    "seeded parent": lambda: ensemble.BaggingClassifier(create_forest(), n_models=2, seed=1),
    "private generator": lambda: ensemble.BaggingClassifier(PrivateRngClassifier(), n_models=2, seed=1),
    "rng argument": RngArgumentClassifier,
    "unseeded numpy generator": lambda: RngArgumentClassifier(np.random.default_rng()),
}
RANDOM_SELECTORS = {
    "pipeline": lambda: make_pipeline(StandardScaler(), SelectFromModel(ExtraTreesClassifier(2))),
    "splitter": lambda: RFECV(DecisionTreeClassifier(random_state=0), cv=ShuffleSplit(1), step=2),
    "shuffled folds": lambda: RFECV(DecisionTreeClassifier(random_state=0), cv=KFold(2, shuffle=True), step=2),
    "plain object": PlainRandomSelector,
    "global state": GlobalRandomSelector,
}


@pytest.mark.parametrize("create_model", RANDOM_LEARNERS.values(), ids=RANDOM_LEARNERS)
def test_learner_output_is_determined_by_seed(create_model):
    first, second, other = (
        prequential(adapters.river_learner("model", create_model()), NOISE, NOISE_LABELS, seed=seed).tolist()
        for seed in (0, 0, 1)
    )
    assert first == second != other


@pytest.mark.parametrize("create_model", RANDOM_SELECTORS.values(), ids=RANDOM_SELECTORS)
def test_selector_output_is_determined_by_seed(create_model):
    first, second = (
        [
            tuple(select(adapters.sklearn_selector("model", create_model()), NOISE, NOISE_LABELS, seed=i))
            for i in range(4)
        ]
        for _ in range(2)
    )
    assert first == second
    assert len(set(first)) > 1


@pytest.mark.parametrize("create_model", RANDOM_LEARNERS.values(), ids=RANDOM_LEARNERS)
def test_method_pickle_is_deterministic(create_model):
    used_method = adapters.river_learner("model", create_model())
    prequential(used_method, NOISE[:9], NOISE_LABELS[:9])
    assert cloudpickle.dumps(used_method) == cloudpickle.dumps(adapters.river_learner("model", create_model()))


def build_wrapped_model(method):
    rng = np.random.default_rng(0)
    return build_model(seed_spec(method.factory.spec, rng), rng)


def test_members_get_distinct_seeds_unless_user_set_them():
    model = ensemble.VotingClassifier([create_forest(), create_forest(), create_forest(0)])
    seeds = [member.seed for member in build_wrapped_model(adapters.river_learner("vote", model))]
    assert seeds[2] == 0
    assert len(set(seeds) - {None}) == 3


def test_sklearn_model_inside_river_model_is_seeded():
    model = compat.convert_sklearn_to_river(SGDClassifier(), classes=[False, True])
    pipeline = build_wrapped_model(adapters.river_learner("sgd", model))
    assert isinstance(getattr(pipeline, "_last_step", pipeline).estimator.random_state, int)


def test_score_function_is_seeded():
    estimator = build_wrapped_model(adapters.sklearn_selector("information", SelectKBest(mutual_info_classif)))
    assert estimator.score_func(X.round(), Y).tolist() == estimator.score_func(X.round(), Y).tolist()


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (ColumnSelector(), [1, 4, 7]),
        (ColumnSelector(factor=-3), [1, 4, 7]),
        (ColumnSelector(columns=()), []),
        (ColumnSelector(n_features_to_select=20), list(range(13))),
        (make_pipeline(StandardScaler(), SelectKBest(k=3)), BEST_3),
        (make_pipeline(SelectKBest(k=3), Normalizer()), BEST_3),
        (make_pipeline(SimpleImputer(), "passthrough", SelectKBest(k=3)).set_output(transform="pandas"), BEST_3),
        (make_pipeline(ColumnSelector(), StandardScaler(), ColumnSelector([0, 2], n_features_to_select=2)), [4, 7]),
        (make_pipeline(ColumnSelector(), FunctionTransformer(np.log)), [1, 4, 7]),
        (make_union(ColumnSelector(), SelectKBest(k=3)), sorted({1, 4, 7, *BEST_3})),
        (ColumnTransformer([("scale", StandardScaler(), [5, 2])]), [2, 5]),
    ],
)
def test_selection_is_traced_through_transform(estimator, expected):
    assert select(adapters.sklearn_selector("model", estimator), X, Y).tolist() == expected


def test_duplicate_and_constant_columns_are_distinguished():
    table = np.column_stack([X[:, 0]] * 4 + [np.zeros(len(Y))] * 4)
    assert select(adapters.sklearn_selector("model", ColumnSelector()), table, Y).tolist() == [1, 4, 7]


@pytest.mark.parametrize(
    "estimator",
    [
        PCA(1),
        GaussianRandomProjection(3),
        PolynomialFeatures(),
        StandardScaler(),
        make_pipeline(PCA(), SelectKBest(k=3)),
        make_pipeline(VarianceThreshold(), PCA(2)),
    ],
)
def test_transformer_that_does_not_select_is_rejected(estimator):
    with pytest.raises(InputError, match="requires a feature selector"):
        select(adapters.sklearn_selector("model", estimator), X, Y)


def test_estimator_without_transform_is_rejected():
    with pytest.raises(InputError, match="must have transform or get_support"):
        adapters.sklearn_selector("model", SGDClassifier())


def create_logistic_pipeline(rate=0.01):
    return preprocessing.StandardScaler() | linear_model.LogisticRegression(optim.SGD(rate))


def create_tree_vote(grace_period=200):
    return ensemble.VotingClassifier([tree.HoeffdingTreeClassifier(grace_period, delta=0.5) for _ in range(2)])


@pytest.mark.parametrize(
    ("adapter", "create_model", "names", "value"),
    [
        (adapters.river_learner, create_logistic_pipeline, ["LogisticRegression__optimizer__lr"], 5.0),
        (adapters.river_learner, create_tree_vote, ["models__0__grace_period", "models__1__grace_period"], 5),
        (adapters.sklearn_learner, lambda alpha=1e-4: SGDClassifier(alpha=alpha), ["alpha"], 10),
        (adapters.sklearn_selector, lambda k=3: SelectKBest(k=k), ["k"], "all"),
        (adapters.sklearn_selector, lambda k=3: make_pipeline(Normalizer(), SelectKBest(k=k)), ["selectkbest__k"], 5),
    ],
)
def test_parameter_equals_constructor_argument(adapter, create_model, names, value):
    method = adapter("model", create_model())
    run_method, table = select if method.kind == "selector" else prequential, (X[ORDER], Y[ORDER])
    actual = run_method(method, *table, **dict.fromkeys(names, value)).tolist()
    assert actual == run_method(adapter("model", create_model(value)), *table).tolist()
    assert actual != run_method(method, *table).tolist()


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        (adapters.sklearn_learner("sgd", SGDClassifier()), {"alpa": 1}, "of sgd; the nearest is 'alpha'"),
        (adapters.sklearn_learner("sgd", SGDClassifier()), {"scal": False}, "the nearest is 'scale'"),
        (adapters.sklearn_learner("sgd", SGDClassifier()), {"scale": "no"}, "must be true or false"),
        (adapters.sklearn_selector("best", make_pipeline(SelectKBest())), {"k": 1}, "nearest is 'selectkbest__k'"),
        (adapters.river_learner("logistic", create_logistic_pipeline()), {"l2": 1}, "'LogisticRegression__l2'"),
        (adapters.river_learner("logistic", create_logistic_pipeline()), {"StandardScaler__with_std": "no"}, "true or"),
    ],
)
def test_invalid_parameter_is_rejected_before_building(method, params, message):
    with pytest.raises(InputError, match=message):
        check_parameters(method.name, method.factory, params)


def test_scale_false_passes_raw_values():
    context = LearnerContext(3, np.random.default_rng(0))
    learner = adapters.sklearn_learner("sgd", SGDClassifier(random_state=0)).build(context, {"scale": False})
    learner.learn(np.arange(13), X[0], 1)
    expected = SGDClassifier(random_state=0).partial_fit(X[:1], [1], classes=[0, 1, 2]).decision_function(X[1:2])
    assert learner.predict(np.arange(13), X[1]).tolist() == expected[0].tolist()
