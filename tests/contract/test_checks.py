"""Each faulty plugin differs from a correct one by one injected fault, which the corresponding check must detect."""

import numpy as np
import pytest

from bench_core import InputError, Method, Skip
from bench_core.checks import assert_passes, run_checks
from bench_core.plugin_api.registry import Registry


class TopVariance:
    def __init__(self, context, k=10):
        self.context, self.k, self.scores = context, k, {}

    def add(self, feature, column):
        self.scores[feature] = self.compute_score(column)

    def compute_score(self, column):
        return column.var()

    def selected(self):
        return sorted(self.scores, key=self.scores.get)[-self.k :]


class Perceptron:
    def __init__(self, context):
        self.context, self.weights = context, np.zeros((context.n_classes, 100))

    def predict(self, features, values):
        return self.weights[:, features] @ values

    def learn(self, features, values, label):
        self.weights[label, features] += values


class BlockPerceptron(Perceptron):
    def run_block(self, indptr, features, values, labels):
        rows = zip(np.split(features, indptr[1:-1]), np.split(values, indptr[1:-1]), labels, strict=True)
        return [self.process_row(*row) for row in rows]

    def process_row(self, features, values, label):
        scores = self.predict(features, values)
        if label >= 0:
            self.learn(features, values, label)
        return scores


class RunningMaxVariance:
    """Select each column whose variance exceeds that of every earlier column."""

    def __init__(self, context):
        self.max_variance, self.selection = 0, []

    def add(self, feature, column):
        if column.var() > self.max_variance:
            self.max_variance = column.var()
            self.selection.append(feature)

    def add_block(self, first, columns):
        for feature, column in enumerate(columns, first):
            self.add(feature, column)

    def selected(self):
        return self.selection


class SeededSelector(TopVariance):
    def compute_score(self, column):
        return self.context.rng.random()


class SeededRandomLearner(Perceptron):
    def predict(self, features, values):
        return self.context.rng.integers(self.context.n_classes)


class DiffersByRoundingError(BlockPerceptron):
    def process_row(self, features, values, label):
        return super().process_row(features, values, label) * (1 + 1e-12)


class RequiresHierarchy(TopVariance):
    def __init__(self, context):
        if context.hierarchy is None:
            raise Skip("requires a hierarchy")
        super().__init__(context)


class BinaryOnly(Perceptron):
    def __init__(self, context):
        if context.n_classes > 2:
            raise Skip("two classes only")
        super().__init__(context)


class Correlation(TopVariance):
    def compute_score(self, column):
        return abs(np.corrcoef(column, self.context.y)[0, 1])

    def selected(self):
        return np.argsort(list(self.scores.values()))[-self.k :]


class GuardedCorrelation(Correlation):
    def compute_score(self, column):
        return np.nan_to_num(super().compute_score(column))


class ReadsLabelBeforePredicting(BlockPerceptron):
    def process_row(self, features, values, label):
        super().process_row(features, values, label)
        return self.predict(features, values)


class BreaksTiesWithLabel(BlockPerceptron):
    def predict(self, features, values):
        return np.ones(self.context.n_classes)

    def process_row(self, features, values, label):
        return self.predict(features, values) + 1e-12 * (np.arange(self.context.n_classes) == label)


class LearnsWithheldLabel(BlockPerceptron):
    def process_row(self, features, values, label):
        return super().process_row(features, values, label % self.context.n_classes)


class ResetsBetweenBlocks(BlockPerceptron):
    def run_block(self, *block):
        self.weights[:] = 0
        return super().run_block(*block)


class ReadsLaterColumns(RunningMaxVariance):
    def add_block(self, first, columns):
        max_index = columns.var(axis=1).argmax()
        self.add(first + max_index, columns[max_index])


class SelectsFutureColumn(TopVariance):
    def selected(self):
        return [len(self.scores)]


class SelectsFutureColumnEarly(TopVariance):
    def selected(self):
        return range(self.k)


class SelectsDuplicates(TopVariance):
    def selected(self):
        return super().selected() * 2


class SelectsDuplicatesWithHierarchy(RequiresHierarchy, SelectsDuplicates): ...


class LabelOutOfRange(Perceptron):
    def predict(self, features, values):
        return super().predict(features, values).argmax() + 1


class CentresInPlace(TopVariance):
    def compute_score(self, column):
        column -= column.mean()
        return column @ column


class SortsLabels(TopVariance):
    def compute_score(self, column):
        self.context.y.sort()
        return column.var()


class ScalesInPlace(Perceptron):
    def learn(self, features, values, label):
        values /= 2
        super().learn(features, values, label)


class OverwritesBlock(RunningMaxVariance):
    def add_block(self, first, columns):
        super().add_block(first, columns)
        columns[:] = 0


class UnseededSelector(TopVariance):
    def compute_score(self, column):
        return np.random.random()


class UnseededLearner(BlockPerceptron):
    def __init__(self, context):
        super().__init__(context)
        self.weights += np.random.default_rng().normal(size=self.weights.shape)


class SharesWeights(Perceptron):
    shared_weights = np.zeros((3, 100))

    def __init__(self, context):
        self.weights = self.shared_weights[: context.n_classes]


class PredictMutatesWeights(Perceptron):
    def predict(self, features, values):
        self.weights *= 0.9
        return super().predict(features, values)


class SelectedMutatesScores(TopVariance):
    def selected(self):
        selection = super().selected()
        self.scores[selection[-1]] = 0
        return selection


class SelectedCachesResult(TopVariance):
    selection = None

    def selected(self):
        self.selection = self.selection or super().selected()
        return self.selection


class FailsOnEmptyRow(Perceptron):
    def learn(self, features, values, label):
        super().learn(features, values / (1 + abs(values).max()), label)


class FailsOnVanishedFeature(Perceptron):
    n_features = 0

    def learn(self, features, values, label):
        self.n_features = max(self.n_features, len(values))
        if len(values):
            self.weights[label, : self.n_features] += values


class FailsOnNewFeature(Perceptron):
    def __init__(self, context):
        self.weights = np.zeros((context.n_classes, 10))


class DividesByRange(TopVariance):
    def compute_score(self, column):
        return float(column.std()) / float(np.ptp(column))


class ScoresNaNOnConstant(Perceptron):
    def __init__(self, context):
        super().__init__(context)
        self.max_magnitudes, self.is_seen = np.zeros(100), np.zeros(100, bool)

    def predict(self, features, values):
        return super().predict(features, values / np.where(self.is_seen, self.max_magnitudes, 1)[features])

    def learn(self, features, values, label):
        self.is_seen[features] = True
        self.max_magnitudes[features] = np.maximum(self.max_magnitudes[features], abs(values))


class RequiresArgument(TopVariance):
    def __init__(self, context, k): ...


def build_method(factory):
    return Method("example", "learner" if issubclass(factory, Perceptron) else "selector", factory)


def get_failures(method):
    return {name: message for name, passed, message in run_checks(method) if not passed}


@pytest.mark.parametrize(
    "factory",
    [
        TopVariance,
        RunningMaxVariance,
        SeededSelector,
        GuardedCorrelation,
        RequiresHierarchy,
        Perceptron,
        BlockPerceptron,
        DiffersByRoundingError,
        SeededRandomLearner,
        BinaryOnly,
    ],
)
def test_correct_plugin_passes_every_check(factory):
    results = run_checks(build_method(factory))
    assert [result for result in results if not result.passed or result.message] == []
    assert len({result.name for result in results}) >= 12


@pytest.mark.parametrize(
    ("factory", "expected_checks", "expected_message"),
    [
        (ReadsLabelBeforePredicting, "block-route", "never peek at its label"),
        (BreaksTiesWithLabel, "block-route", "the predicted class is"),
        (LearnsWithheldLabel, "block-route", "run_block()"),
        (ResetsBetweenBlocks, "block-route", "preserve the state between blocks"),
        (ReadsLaterColumns, "block-route", "later columns"),
        (SelectsFutureColumn, "valid-answers", "has not arrived"),
        (SelectsFutureColumnEarly, "early-answers one-column selected-keeps-state", "has not arrived"),
        (SelectsDuplicates, "valid-answers", "twice"),
        (SelectsDuplicatesWithHierarchy, "valid-answers", "twice"),
        (LabelOutOfRange, "valid-answers", "out of range"),
        (CentresInPlace, "inputs-unchanged", "add() modified its input `column`"),
        (SortsLabels, "inputs-unchanged", "`context.y`"),
        (ScalesInPlace, "inputs-unchanged", "learn() modified its input `values`"),
        (OverwritesBlock, "inputs-unchanged", "add_block() modified"),
        (UnseededSelector, "repeatable", "context.rng"),
        (UnseededLearner, "repeatable", "context.rng"),
        (SharesWeights, "repeatable", "state on self"),
        (PredictMutatesWeights, "predict-keeps-state", "only in learn()"),
        (SelectedMutatesScores, "selected-keeps-state", "only in add()"),
        (SelectedCachesResult, "selected-keeps-state", "only in add()"),
        (FailsOnEmptyRow, "empty-row", "length 0"),
        (FailsOnVanishedFeature, "vanished-feature shifting-features", "Index your state by the ids"),
        (FailsOnNewFeature, "new-feature shifting-features", "Handle unseen feature ids"),
        (DividesByRange, "constant-column", "ZeroDivisionError: division by zero (test_checks.py, line"),
        (Correlation, "constant-column", "computed a NaN"),
        (ScoresNaNOnConstant, "constant-column", "NaN score"),
        (RequiresArgument, "interface", "a default"),
    ],
)
def test_faulty_plugin_fails_only_expected_checks(factory, expected_checks, expected_message):
    failures = get_failures(build_method(factory))
    assert list(failures) == expected_checks.split()
    assert expected_message in failures[expected_checks.split()[0]]


def test_interface_check_reports_wrong_kind():
    assert "correct the Method's kind" in get_failures(Method("example", "learner", TopVariance))["interface"]


def test_interface_check_reports_import_error():
    assert "no_such_module" in get_failures(Method("example", "learner", "no_such_module:Thing"))["interface"]


def test_disabled_block_route_is_not_checked():
    assert get_failures(Method("example", "learner", ReadsLabelBeforePredicting, blocks=False)) == {}


def test_run_checks_passes_params_to_factory():
    assert get_failures(Method("example", "selector", lambda context, k: TopVariance(context, k), {"k": 2})) == {}


def test_run_checks_reports_skip_reason_in_every_result():
    def raise_skip(context):
        raise Skip("requires a GPU")

    results = run_checks(Method("example", "selector", raise_skip))
    assert {(result.passed, result.message) for result in results} == {(True, "skipped: requires a GPU")}


def test_assert_passes_lists_failed_checks():
    with pytest.raises(AssertionError, match=r"example violates the contract\nempty-row: fails on an empty row"):
        assert_passes(build_method(FailsOnEmptyRow))


def test_run_checks_rejects_unknown_name():
    with pytest.raises(InputError, match="nearest is 'saola'"):
        run_checks("soala")


@pytest.mark.parametrize("name", Registry().methods.items)
def test_built_in_passes_without_skipping(name):
    assert [result for result in run_checks(name) if not result.passed or result.message] == []


@pytest.mark.parametrize(
    ("compute_variances", "expected_message"),
    [
        (lambda columns: columns.toarray().var(axis=1), None),
        (lambda columns: [row.data.var() if row.nnz else 0 for row in columns], "disagrees with add()"),
        (lambda columns: (columns.toarray().var(axis=1), columns.data.fill(0))[0], "modified its input `columns`"),
    ],
)
def test_sparse_route_is_compared_with_dense_route(compute_variances, expected_message):
    class SparseTopVariance(TopVariance):
        def add_sparse_block(self, first, columns):
            self.scores.update(enumerate(compute_variances(columns), first))

    failures = get_failures(Method("example", "selector", SparseTopVariance))
    assert list(failures) == (["sparse-route"] if expected_message else [])
    assert all(expected_message in message for message in failures.values())
