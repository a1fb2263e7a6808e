"""A sparse matrix gives the results of its dense form, and is never expanded whole."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler

from bench_core import Classifier, Data, InputError, Method, Skip, Stream, find_method, prequential, select
from bench_core.data import duplicates
from bench_core.data.dataset import LoadedDataset
from bench_core.evaluation import classifiers, cross_validation
from bench_core.evaluation import prequential as prequential_evaluator
from bench_core.evaluation.artifacts import Artifacts, decode_artifacts, encode_artifacts
from bench_core.evaluation.config import ClassificationConfig, CrossValidationConfig, PrequentialConfig
from bench_core.evaluation.preprocessing import impute_median, scale_min_max
from bench_core.plugin_api.errors import ContractError
from bench_plugins.scenarios import generators

CONFIG = CrossValidationConfig(seed=0, n_folds=3)


def make_sparse_table(n_rows=90, n_columns=40, density=0.2, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n_rows) % 3
    values = rng.uniform(1, 2, (n_rows, n_columns)) + (np.arange(n_columns) % 7 == y[:, None])
    return sparse.csr_array(values * (rng.random((n_rows, n_columns)) < density)), y


def make_wide_table():
    return sparse.random_array((600, 200_000), density=1e-4, rng=0, format="csr"), np.arange(600) % 2


def fill_with_nan(X):
    dense, entries = np.full(X.shape, np.nan), X.tocoo()
    dense[entries.coords] = entries.data
    return dense


def measure_peak_bytes(function):
    function()
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes


class LargestSums:
    def __init__(self, context):
        self.sums = []

    def add(self, feature, column):
        self.sums.append(column.sum())

    def selected(self):
        return np.argsort(self.sums, kind="stable")[-3:]


class SparseLargestSums(LargestSums):
    def add_sparse_block(self, first, columns):
        assert first == len(self.sums) and columns.format == "csr" and columns.has_canonical_format
        self.sums.extend(columns.sum(axis=1))


@pytest.mark.parametrize("factory", [LargestSums, SparseLargestSums])
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_matrix])
def test_selector_receives_unstored_entries_as_zeros(factory, container):
    X, y = make_sparse_table(300, 2_000, 0.3)
    expected = np.argsort(X.toarray().sum(axis=0))[-3:]
    assert select(Method("sums", "selector", factory), container(X), y).tolist() == expected.tolist()


def test_unsorted_and_duplicate_entries_are_summed_without_changing_input():
    X = sparse.csr_array(([1.0, 2.0, 3.0, 4.0], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    assert LoadedDataset.from_data((X, [0, 1])).X.toarray().tolist() == [[2, 0, 4], [0, 4, 0]]
    assert X.indices.tolist() == [2, 0, 2, 1]


@pytest.mark.parametrize(("value", "message"), [(np.nan, "column 5, row 2"), (np.inf, "row 2, feature 5")])
def test_nonfinite_entry_is_reported_with_its_position(value, message):
    X = sparse.coo_array(([1.0, value], ([0, 2], [1, 5])), shape=(4, 8))
    with pytest.raises(InputError, match=message):
        select("top-f", X, [0, 1, 0, 1])


def test_groups_end_at_same_columns_as_in_dense_input():
    class GroupEnds(LargestSums):
        def __init__(self, context):
            self.sums, self.ends = [], []

        def end_group(self):
            self.ends.append(len(self.sums) - 1)

        def selected(self):
            return self.ends

    X, y = make_sparse_table(300, 1_000)
    assert select(Method("ends", "selector", GroupEnds), X, y, groups=[1, 699, 300]).tolist() == [0, 699, 999]


@pytest.mark.parametrize("run_method", [select, prequential])
def test_input_beyond_declared_limit_is_refused_before_method_is_built(run_method):
    kind = "selector" if run_method is select else "learner"
    method = Method("small", kind, lambda context: pytest.fail("built"), max_cells=1_000)
    with pytest.raises(Skip, match="n_cells=3,600 exceeds its max_cells=1,000"):
        run_method(method, *make_sparse_table())


@pytest.mark.parametrize("seed", range(5))
def test_sparse_imputation_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 1, (20, 30)) * (rng.random((20, 30)) < np.linspace(0, 1, 30))
    X[rng.random(X.shape) < 0.15] = X[:14, 3] = np.nan
    imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(X[:14])
    actual = sparse.vstack(impute_median(sparse.csr_array(X[:14]), sparse.csr_array(X[14:])))
    np.testing.assert_allclose(actual.toarray(), imputer.transform(X))


def test_sparse_scaling_matches_scikit_learn_and_stays_sparse():
    X = make_sparse_table()[0].toarray()
    X[:60, 0] += 2_000
    actual = sparse.vstack(scale_min_max(sparse.csr_array(X[:60]), sparse.csr_array(X[60:])))
    np.testing.assert_allclose(actual.toarray(), MinMaxScaler().fit(X[:60]).transform(X), atol=1e-9)
    assert actual.nnz <= np.count_nonzero(X) + 30


def predict_folds(X, y, method, classifier):
    dataset = LoadedDataset.from_data((X, y))
    artifacts = cross_validation.evaluate_method(dataset, CONFIG, find_method(method), {}, 0).artifacts
    classifier = Classifier("c", classifier)
    output = classifiers.evaluate_classifier(dataset, ClassificationConfig(seed=0), classifier, {}, 0, [], artifacts)
    return output.artifacts.predictions.tolist()


@pytest.mark.parametrize("max_expanded_cells", [0, classifiers.MAX_EXPANDED_CELLS])
@pytest.mark.parametrize(
    "classifier", ["sklearn.svm:SVC", "sklearn.neighbors:KNeighborsClassifier", "sklearn.naive_bayes:GaussianNB"]
)
def test_cross_validation_matches_dense_data(monkeypatch, classifier, max_expanded_cells):
    monkeypatch.setattr(classifiers, "MAX_EXPANDED_CELLS", max_expanded_cells)
    X, y = make_sparse_table(n_columns=80)
    X.data[::50] = np.nan
    assert predict_folds(X, y, "top-f", classifier) == predict_folds(X.toarray(), y, "top-f", classifier)


def test_wide_data_is_cross_validated_without_expansion():
    X, y = make_wide_table()  # 960 MB if dense.
    assert measure_peak_bytes(lambda: predict_folds(X, y, "all-features", "sklearn.svm:LinearSVC")) < 60e6


def test_wrong_sparse_route_fails_route_check():
    class WrongSums(LargestSums):
        def add_sparse_block(self, first, columns):
            self.sums.extend(-columns.sum(axis=1))

    dataset = LoadedDataset.from_data(make_sparse_table())
    cross_validation.check_routes(dataset, CONFIG, Method("right", "selector", SparseLargestSums), {}, 0)
    with pytest.raises(ContractError, match="add_sparse_block"):
        cross_validation.check_routes(dataset, CONFIG, Method("wrong", "selector", WrongSums), {}, 0)


@pytest.mark.parametrize("max_modelled_cells", [0, duplicates.MAX_MODELLED_CELLS])
def test_copied_sparse_rows_share_a_group_and_common_rows_do_not(monkeypatch, max_modelled_cells):
    monkeypatch.setattr(duplicates, "MAX_MODELLED_CELLS", max_modelled_cells)
    X = make_sparse_table()[0].toarray()
    X[80:85], X[85:] = X[:5], 0
    repeats = duplicates.find_duplicate_rows(sparse.csr_array(X))
    assert (repeats.n_copied_rows, repeats.n_chance_rows) == (10, 5)
    assert repeats.row_groups.tolist() == [*range(80), *range(5), *range(80, 85)]
    binary = sparse.csr_array(np.random.default_rng(0).random((300, 5)) < 0.3, dtype=float)
    assert duplicates.find_duplicate_rows(binary).row_groups is None


@pytest.mark.parametrize("name", ["inheritance", "cycles", "trapezoidal", "natural"])
def test_sparse_scenario_matches_its_nan_form(name):
    X, generate = make_sparse_table()[0], getattr(generators, f"generate_{name}")
    X.data[::9] = 0  # A stored zero is present.
    actual, expected = generate(X, np.random.default_rng(0)), generate(fill_with_nan(X), np.random.default_rng(0))
    np.testing.assert_array_equal(fill_with_nan(actual.X), expected.X)
    assert (actual.rows.tolist(), actual.phases) == (expected.rows.tolist(), expected.phases)


def test_sparse_haphazard_stream_keeps_fraction_and_empties_no_row():
    X = make_sparse_table(2_000, 100, 0.03)[0]
    stream = generators.generate_haphazard(X, np.random.default_rng(0), p=0.25)
    row_sizes = np.diff(X.indptr)[stream.rows]
    np.testing.assert_array_equal(np.diff(stream.X.indptr) > 0, row_sizes > 0)
    assert stream.X.nnz == pytest.approx((0.25 * row_sizes + 0.75**row_sizes)[row_sizes > 0].sum(), rel=0.05)


def test_sparse_mixtures_take_unstored_entries_as_zeros():
    X = sparse.csr_array(make_sparse_table(density=0.5)[0] > 0, dtype=float)
    actual, expected = (
        generators.generate_evolvable(matrix, np.random.default_rng(0)).X for matrix in (X, X.toarray())
    )
    np.testing.assert_array_equal(actual[:, 40:], expected[:, 40:])
    np.testing.assert_array_equal(actual[:, :40], np.where(expected[:, :40] == 1, 1, np.nan))


def predict_stream(data, scenario, accepts_sparse):
    config = PrequentialConfig(seed=0, scenario=scenario, scenario_params={}, accepts_sparse=accepts_sparse)
    output = prequential_evaluator.evaluate_method(LoadedDataset.from_data(data), config, find_method("pa-2"), {}, 0)
    return output.artifacts.predictions[0].tolist()


def test_scenario_without_sparse_support_receives_nan():
    def keep_order(X, rng):
        assert isinstance(X, np.ndarray)
        return Stream(np.arange(len(X)), X)

    X, y = make_sparse_table()
    assert predict_stream(Data(X, y), keep_order, False) == prequential("pa-2", X, y).tolist()
    with pytest.raises(Skip, match="exceeds the limit of 500,000,000 cells"):
        predict_stream(Data(sparse.eye_array(90, 10_000_000), y), keep_order, False)


@pytest.mark.parametrize("name", ["inheritance", "haphazard"])
def test_wide_stream_is_generated_without_expansion(name):
    data, scenario = make_wide_table(), getattr(generators, f"generate_{name}")
    assert measure_peak_bytes(lambda: predict_stream(data, scenario, True)) < 30e6


def test_selection_of_every_column_is_stored_in_constant_space():
    selections = [[np.arange(1_000_000, dtype=np.uint32), np.array([1, 0, 2], np.uint8), np.zeros(0, np.uint8)]]
    encoded = encode_artifacts(Artifacts(selections=selections))
    assert len(encoded) < 100
    for actual, expected in zip(decode_artifacts(encoded).selections[0], selections[0], strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)
