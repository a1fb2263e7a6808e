import pytest

from bench_core import Hierarchy, InputError


def test_depths_are_independent_of_node_order():
    hierarchy = Hierarchy.from_parents({"leaf": "inner", "root": None, "inner": "root", "other": "root"})
    assert (hierarchy.parents.tolist(), hierarchy.depths.tolist()) == ([2, -1, 1, 1], [2, 0, 1, 1])


@pytest.mark.parametrize(
    ("parents", "message"),
    [
        ({0: None, 1: 2, 2: 1}, "cycle through [12]"),
        ({0: None, 1: 1}, "cycle through 1"),
        ({0: None, 1: None}, "2 roots"),
        ({0: None, 1: 7}, "not in the class tree"),
    ],
)
def test_invalid_tree_error_names_cause(parents, message):
    with pytest.raises(InputError, match=message):
        Hierarchy.from_parents(parents)
