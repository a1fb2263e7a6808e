import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from bench_core import InputError, Method, adapters, prequential, select
from bench_core.cli.file_selection import select_from_file
from bench_core.plugin_api.registry import Registry

X, Y = load_wine(return_X_y=True)


@pytest.mark.parametrize("convert_table", [np.ndarray.tolist, pd.DataFrame, np.asfortranarray])
@pytest.mark.parametrize("names", [["a", "b", "c"], [-1.5, 0.0, 7.0], [(0, "a"), (0, "b"), (1, "a")]])
def test_output_is_independent_of_input_types(convert_table, names):
    labels = [names[code] for code in Y]
    assert select("saola", convert_table(X), labels).tolist() == select("saola", X, Y).tolist()
    assert select("saola", convert_table(X), labels, class_coding="ordinal").tolist() == [3, 6, 10, 11, 12]
    assert prequential("pa-2", convert_table(X), labels).tolist() == [names[code] for code in prequential("pa-2", X, Y)]


@pytest.mark.parametrize(("function", "name"), [(select, "saola"), (prequential, "pa")])
@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (X[:, 0], Y, "two dimensions"),
        (X, Y[1:], "178 rows but y has 177"),
        (X[:0], Y[:0], "no rows"),
        (X, 0 * Y, "single class"),
        (np.where(X[5, 12] == X, np.inf, X), Y, "infinite value in row 5, feature 12"),
        (pd.DataFrame({"a": ["x", "y"]}), [0, 1], "column 'a' is not numeric"),
    ],
)
def test_invalid_input_error_names_cause(function, name, table, labels, message):
    with pytest.raises(InputError, match=message):
        function(name, table, labels)


def test_missing_value_error_names_column():
    with pytest.raises(InputError, match=r"NaN\) in column 1 \('b'\)"):
        select("saola", pd.DataFrame({"a": [1, 2], "b": [3, None]}), [0, 1])


class GroupEndSelector:
    """Select the last column of each group."""

    def __init__(self, context):
        self.group_ends = []

    def add(self, feature, column):
        self.last_feature = feature

    def end_group(self):
        self.group_ends.append(self.last_feature)

    def selected(self):
        return self.group_ends


GROUP_ENDS = Method("group-ends", "selector", lambda context: GroupEndSelector(context))
TABLE_FORMS = pytest.mark.parametrize("convert_table", [np.asarray, lambda X: iter(X.T)], ids=["matrix", "iterator"])


@TABLE_FORMS
@pytest.mark.parametrize(("groups", "expected"), [([4, 9], [3, 12]), (np.array([12, 1]), [11, 12]), (1, [12])])
def test_groups_end_at_their_sizes(convert_table, groups, expected):
    assert select(GROUP_ENDS, convert_table(X), Y, groups=groups).tolist() == expected


@TABLE_FORMS
def test_group_sizes_may_be_an_iterator(convert_table):
    assert select(GROUP_ENDS, convert_table(X), Y, groups=iter([4, 9])).tolist() == [3, 12]


@TABLE_FORMS
@pytest.mark.parametrize("method", [GROUP_ENDS, "saola"], ids=["groups", "no groups"])
@pytest.mark.parametrize(
    "groups", [[4, 8], [4, 10], [13, 1], [13, 0], [], 0, -1, 2.5, [6.5, 6.5], "13", None, True, {13}]
)
def test_invalid_groups_are_rejected(convert_table, method, groups):
    with pytest.raises(InputError, match="groups"):
        select(method, convert_table(X), Y, groups=groups)


def test_group_count_is_rejected_for_iterator():
    with pytest.raises(InputError, match="must be a list of sizes"):
        select(GROUP_ENDS, iter(X.T), Y, groups=3)


@pytest.mark.parametrize(
    ("column", "message"), [(["a"] * len(Y), "not numeric"), (np.ma.masked_all(len(Y)), "missing value")]
)
def test_invalid_iterator_column_is_rejected(column, message):
    with pytest.raises(InputError, match=message):
        select("saola", iter([X[:, 0], column]), Y)


RESERVED_NAMES = ["seed", "groups", "hierarchy", "method", "X", "y", "params"]
PARAMETER_PLUGIN = """
from bench_core import Method, hookimpl
class Selector:
    def __init__(self, context, **params): self.columns = list(params.values())
    def add(self, feature, column): pass
    def selected(self): return self.columns
@hookimpl
def bench_methods(): return [Method("by-parameter", "selector", Selector)]
"""


class ParameterEcho:
    """A selector and learner whose output is its only parameter."""

    def __init__(self, context, **params):
        (self.value,) = params.values()

    def add(self, feature, column):
        pass

    def selected(self):
        return [self.value]

    def predict(self, features, values):
        return self.value


@pytest.mark.parametrize("name", RESERVED_NAMES)
def test_select_command_passes_reserved_name(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / f"echo_{name}.py").write_text(PARAMETER_PLUGIN)
    (tmp_path / "table.csv").write_text("a,b,c,label\n1.5,2,3,x\n0.5,1,7,z\n")
    registry = Registry([tmp_path / f"echo_{name}.py"])
    assert select_from_file(str(tmp_path / "table.csv"), f"by-parameter:{name}=2", registry, 0, {})[0] == ["c"]


@pytest.mark.parametrize("name", RESERVED_NAMES)
def test_estimator_adapters_pass_reserved_name(name):
    selector = adapters.SklearnSelector(Method("echo", "selector", ParameterEcho), params={name: 2})
    classifier = adapters.RiverClassifier(Method("echo", "learner", ParameterEcho), classes="abc", params={name: 2})
    assert selector.fit(X, Y).get_support(indices=True).tolist() == [2]
    assert classifier.clone().predict_one({"a": 1}) == "c"
