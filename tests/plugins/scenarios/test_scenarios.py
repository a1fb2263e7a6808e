import subprocess
import sys

import numpy as np
import pytest

from bench_core import InputError, Skip
from bench_core.plugin_api.declarations import import_factory
from bench_plugins.scenarios import bench_scenarios

SCENARIOS = {scenario.name: scenario for scenario in bench_scenarios()}
MASKING_SCENARIOS = ["inheritance", "cycles", "trapezoidal", "haphazard"]


def generate_stream(name, X, seed=0, **params):
    return import_factory(SCENARIOS[name].factory)(X, np.random.default_rng(seed), **params)


def make_indexed_matrix(n_rows, n_columns):
    """Return a matrix whose values are their flat indices, and so identify their row and column."""
    return np.arange(n_rows * n_columns, dtype=float).reshape(n_rows, n_columns)


def make_gaussian_matrix(n_rows, n_columns):
    return np.random.default_rng(1).normal(size=(n_rows, n_columns))


@pytest.fixture
def X_missing():
    """A read-only matrix in which every third row, one column and part of another are missing."""
    X = make_gaussian_matrix(100, 12)
    X[::3] = X[:, 5] = X[1::3, 2] = np.nan
    X.flags.writeable = False
    return X


def get_source_columns(stream):
    """Return the source column index of each value in a stream generated from `make_indexed_matrix`."""
    return stream.X - stream.X.shape[1] * stream.rows[:, None]


def get_layout(stream):
    """Return (first step, first column, last column + 1) for each segment of rows with the same columns present."""
    is_present = ~np.isnan(stream.X)
    segments = []
    for step in [0, *np.flatnonzero((is_present[1:] != is_present[:-1]).any(axis=1)) + 1]:
        columns = np.flatnonzero(is_present[step])
        assert (np.diff(columns) == 1).all()
        segments.append((step, columns[0], columns[-1] + 1))
    return segments


def test_scenario_registration_does_not_import_numpy():
    code = "import sys, bench_plugins.scenarios as s; s.bench_scenarios(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_inheritance_has_expected_layout():
    stream = generate_stream("inheritance", make_indexed_matrix(569, 10))
    assert get_layout(stream) == [(0, 0, 6), (256, 0, 10), (312, 3, 10)]
    assert (stream.phases, stream.losses) == ((0, 256, 312), (312,))


def test_cycles_has_expected_layout():
    stream = generate_stream("cycles", make_indexed_matrix(200, 8), cycles=2)
    assert get_layout(stream) == [(0, 0, 4), (60, 0, 6), (70, 2, 6), (130, 2, 8), (140, 4, 8)]
    assert (stream.phases, stream.losses) == ((0, 60, 70, 130, 140), (70, 140))


@pytest.mark.parametrize("cycles", [1, 2, 3, 7])
def test_cycles_has_no_empty_phase_on_short_streams(cycles):
    for n_rows in range(10 * cycles, 10 * cycles + 25):
        stream = generate_stream("cycles", make_indexed_matrix(n_rows, cycles + 2), cycles=cycles)
        assert tuple(step for step, _, _ in get_layout(stream)) == stream.phases


@pytest.mark.parametrize(
    ("n_columns", "expected"),
    [(20, [(5 * k, 0, 2 * k + 2) for k in range(10)]), (3, [(0, 0, 1), (30, 0, 2), (45, 0, 3)])],
)
def test_trapezoidal_has_expected_layout(n_columns, expected):
    assert get_layout(generate_stream("trapezoidal", make_indexed_matrix(50, n_columns))) == expected


def test_evolvable_has_expected_layout():
    stream = generate_stream("evolvable", make_gaussian_matrix(101, 10))
    assert get_layout(stream) == [(0, 0, 10), (40, 0, 17), (50, 10, 17)]
    assert (stream.phases, stream.losses) == ((0, 40, 50), (50,))


def test_evolvable_mixtures_are_affine_in_old_features():
    X = make_gaussian_matrix(101, 10)
    stream = generate_stream("evolvable", X)
    design_matrix = np.c_[X[stream.rows[40:]], np.ones(61)]
    fitted = design_matrix @ np.linalg.lstsq(design_matrix, stream.X[40:, 10:])[0]
    np.testing.assert_allclose(fitted, stream.X[40:, 10:], atol=1e-10)


def test_evolvable_mixtures_are_invariant_to_affine_scaling():
    X = make_gaussian_matrix(60, 4)
    X_scaled = X * [1e-170, 1, 1e3, 1e170] + [0, 50, -7, 0]
    actual, expected = generate_stream("evolvable", X_scaled), generate_stream("evolvable", X)
    np.testing.assert_allclose(actual.X[:, 4:], expected.X[:, 4:])


def test_evolvable_mixtures_exclude_constant_column():
    X = make_gaussian_matrix(60, 4)
    X[:, 0] = 0.1
    original = generate_stream("evolvable", X)
    X[original.rows[-1], 0] = 5
    np.testing.assert_array_equal(generate_stream("evolvable", X).X, original.X)


def test_unpredictable_permanently_removes_half_of_old_features():
    stream = generate_stream("unpredictable", make_gaussian_matrix(200, 31))
    is_present = ~np.isnan(stream.X[:, :31])
    loss_steps = is_present.sum(axis=0)
    np.testing.assert_array_equal(is_present, np.arange(200)[:, None] < loss_steps)
    assert stream.phases == (0, 80, 100)
    assert (loss_steps < 100).sum() == 15
    assert loss_steps.min() > 80
    assert stream.losses == tuple(np.unique(loss_steps))


@pytest.mark.parametrize("p", [0.25, 0.75, 1])
def test_haphazard_retains_fraction_p_of_values(p):
    stream = generate_stream("haphazard", make_indexed_matrix(500, 40), p=p)
    assert (~np.isnan(stream.X)).mean() == pytest.approx(p, abs=0.01)


def test_haphazard_retains_one_uniformly_chosen_value_in_empty_row():
    X = make_indexed_matrix(3000, 4)
    X[:, 1] = np.nan
    is_present = ~np.isnan(generate_stream("haphazard", X, p=1e-9).X)
    assert (is_present.sum(axis=1) == 1).all()
    np.testing.assert_allclose(np.sort(is_present.mean(axis=0)), [0, 1 / 3, 1 / 3, 1 / 3], atol=0.03)


def test_natural_preserves_input():
    X = make_indexed_matrix(9, 3)
    X[2, 1] = np.nan
    stream = generate_stream("natural", X)
    np.testing.assert_array_equal(stream.X, X)
    assert stream.rows.tolist() == list(range(9))


def test_natural_flag_is_set_only_on_natural():
    assert [name for name, scenario in SCENARIOS.items() if scenario.natural] == ["natural"]


@pytest.mark.parametrize("name", MASKING_SCENARIOS)
def test_masking_scenario_preserves_source_position_of_values(name):
    source_columns = get_source_columns(generate_stream(name, make_indexed_matrix(100, 12)))
    np.testing.assert_array_equal(np.nanmin(source_columns, axis=0), np.nanmax(source_columns, axis=0))


@pytest.mark.parametrize("name", MASKING_SCENARIOS)
def test_masking_scenario_shuffles_columns(name):
    column_order = np.nanmin(get_source_columns(generate_stream(name, make_indexed_matrix(100, 12))), axis=0)
    assert sorted(column_order) == list(range(12)) != column_order.tolist()


@pytest.mark.parametrize("name", MASKING_SCENARIOS)
def test_masking_scenario_shuffles_rows(name):
    stream = generate_stream(name, make_indexed_matrix(100, 12))
    assert sorted(stream.rows) == list(range(100)) != stream.rows.tolist()


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_copies_read_only_input(name, X_missing):
    assert not np.shares_memory(generate_stream(name, X_missing).X, X_missing)


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_preserves_missing_values(name, X_missing):
    stream = generate_stream(name, X_missing)
    assert np.isnan(stream.X[stream.rows % 3 == 0]).all()
    assert not np.isnan(stream.X[stream.rows % 3 == 2]).all(axis=1).any()
    assert np.isin(stream.X[:, :12][~np.isnan(stream.X[:, :12])], X_missing).all()
    assert not np.isinf(stream.X).any()


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("step", [10, 45, 70])
def test_scenario_step_is_independent_of_later_rows(name, step):
    X = make_gaussian_matrix(100, 12)
    original = generate_stream(name, X)
    X[original.rows[step:]] += 1000
    np.testing.assert_array_equal(generate_stream(name, X).X[:step], original.X[:step])


@pytest.mark.parametrize(
    ("name", "shape", "reason"),
    [
        ("inheritance", (100, 2), "3 features"),
        ("inheritance", (9, 3), "10 rows"),
        ("cycles", (100, 4), "5 features"),
        ("evolvable", (23, 4), "24 rows"),
        ("evolvable", (100, 1), "2 features"),
        ("unpredictable", (43, 4), "44 rows"),
        ("trapezoidal", (9, 4), "10 rows"),
        ("haphazard", (9, 1), "2 features"),
    ],
)
def test_scenario_skips_small_matrix(name, shape, reason):
    with pytest.raises(Skip, match=reason):
        generate_stream(name, make_indexed_matrix(*shape))


@pytest.mark.parametrize(
    ("name", "parameter", "values"),
    [
        ("cycles", "cycles", [0, 1.5, True, "3"]),
        ("evolvable", "overlap", [0, 2.0, None]),
        ("unpredictable", "overlap", [1]),
        ("haphazard", "p", [0, 1.1, float("nan"), True, "0.5"]),
    ],
)
def test_scenario_rejects_invalid_parameter_before_skipping(name, parameter, values):
    for value in values:
        with pytest.raises(InputError, match=f"{parameter} must be"):
            generate_stream(name, make_indexed_matrix(1, 1), **{parameter: value})
