import pytest

from bench_core.plugin_api.specs import format_spec, parse_spec


@pytest.mark.parametrize("params", [{}, {"C": 1e-05, "scale": False}, {"groups": [2, 3], "test": "fisher-z", "a": "1"}])
def test_spec_round_trips(params):
    assert parse_spec(format_spec("name", params)) == ("name", params)
