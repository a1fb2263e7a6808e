import numpy as np
import pytest

from bench_core import InputError, Method
from bench_core.plugin_api.registry import Registry
from run_helpers import FAULTY_PLUGIN, plan_suite, write_file

# For each track: the methods, the data sets of each scenario, and the repeats of the first.
BUILT_IN_SUITES = {
    "quick": {"evolving": (9, [3], 1), "selection": (9, [3], 1), "hierarchical": (9, [2], 1)},
    "files": {"evolving": (9, [1], 1), "selection": (9, [1], 1), "hierarchical": (9, [1], 1)},
    "standard": {"evolving": (22, [12] * 6 + [2], 10), "selection": (14, [8], 5), "hierarchical": (14, [6], 2)},
    "held": {"evolving": (22, [8], 10), "selection": (14, [5], 5), "hierarchical": (14, [3], 2)},
    "paper-ofid": {"evolving": (18, [7], 20)},
    "paper-ofsc": {"selection": (13, [7, 7], 10)},
    "paper-oh-relieff": {"hierarchical": (10, [6], 2)},
}


def get_ranking_metrics(plan):
    return [scenario.entry.rank_by for track in plan.tracks for scenario in track.scenarios]


@pytest.mark.parametrize("name", Registry().suites.items)
def test_built_in_suite_has_expected_size(name):
    sizes = {
        track.track.name: (
            len(track.methods),
            [len(scenario.datasets) for scenario in track.scenarios],
            len(track.scenarios[0].repeats),
        )
        for track in plan_suite(name, data="mine.csv" if name == "files" else None).tracks
    }
    assert sizes == BUILT_IN_SUITES[name]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("repeat = 2", "unknown key 'repeat' in evolving.*nearest is 'repeats'"),
        ("repeats = 0", "evolving.repeats"),
        ('methods = ["ofdi"]', "nearest is 'ofid'"),
        ('methods = ["saola"]', "is a selector"),
        ('methods = ["pa-2:c=1"]', "unknown parameter 'c' of pa-2; the nearest is 'C'"),
        ('methods = [{name = "pa-2", grid = {C = [1, -1]}}]', "C must be a number above 0.*got C=-1"),
        ('methods = [{name = "pa-2", gird = {}}]', "nearest is 'grid'"),
        ('scenarios = ["haphazard:p=2"]', "p must be a number above 0 and at most 1"),
        ('scenarios = ["haphazard:unlabelled=1"]', "haphazard: unlabelled=1 is invalid"),
        ('rank_by = "tie"', "unknown rank_by 'tie' on the evolving track"),
        ('rank_by = "accuracy@25%"', "unknown rank_by"),
        ('[selection]\nrank_by = "auroc"', "unknown rank_by 'auroc' on the selection track"),
        ('[selection]\ndatasets = ["wien"]', "nearest is 'wine'"),
        ('[selection]\nclassifiers = ["knn:k=0"]', "n_neighbors"),
        ('[selection]\nclassifiers = ["rbf-svn"]', "nearest is 'rbf-svm'"),
        ('[selection]\nscenarios = ["file-order:groups=[2,0]"]', r"groups=\[2, 0\] is invalid"),
        ('[selection]\nscenarios = ["file-order:leak=1"]', "leak=1 is invalid"),
        ('[selection]\nsplitter = "stratify"', "nearest is 'stratified'"),
        ("[selection]\nfold = 3", "nearest is 'folds'"),
        ("[selecton]", "nearest is 'selection'"),
        ("[", "cannot be read"),
    ],
)
def test_invalid_suite_gives_one_line_error(line, message, tmp_path):
    with pytest.raises(InputError, match=message) as caught:
        plan_suite(write_file(tmp_path / "suite.toml", f'[evolving]\ndatasets = ["wine"]\n{line}'))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "jobs=0 is invalid"),
        ({"seed": -1}, "seed=-1 is invalid"),
        ({"repeats": 1.5}, "repeats=1.5 is invalid"),
        ({"timeout": np.nan}, "timeout=nan is invalid"),
        ({"rank_by": "aurco"}, "nearest is 'auroc'"),
        ({"rank_by": "auroc", "tracks": "selection"}, "rank_by='auroc' fits no track"),
    ],
)
def test_invalid_request_error_names_value(options, message):
    with pytest.raises(InputError, match=message):
        plan_suite(**options)


def test_natural_scenario_runs_once():
    (track,) = plan_suite("standard", tracks="evolving", repeats=3).tracks
    assert [len(scenario.repeats) for scenario in track.scenarios] == [3] * 6 + [1]


def test_plugin_methods_join_suite():
    (track,) = plan_suite("standard", tracks="evolving", plugins=FAULTY_PLUGIN).tracks
    assert [config.label for config in track.methods][-3:] == ["stack", "faulty", "peeks"]


def test_standard_ranks_real_streams_on_balanced_accuracy():
    assert get_ranking_metrics(plan_suite("standard")) == ["accuracy"] * 6 + ["balanced_accuracy", "f_score", "tie"]


@pytest.mark.parametrize(
    ("track_line", "scenario_field", "options", "expected"),
    [
        ("", "", {}, ["accuracy", "balanced_accuracy"]),
        ('rank_by = "mcc"', "", {}, ["mcc", "mcc"]),
        ('rank_by = "mcc"', ', rank_by = "kappa"', {}, ["mcc", "kappa"]),
        ('rank_by = "mcc"', ', rank_by = "kappa"', {"rank_by": "auroc"}, ["auroc", "auroc"]),
    ],
)
def test_rank_by_precedence(track_line, scenario_field, options, expected, tmp_path):
    scenarios = f'scenarios = ["inheritance", {{ name = "natural"{scenario_field} }}]'
    suite = write_file(
        tmp_path / "suite.toml", f'[evolving]\ndatasets = ["wine", "ozone-8h"]\n{scenarios}\n{track_line}'
    )
    assert get_ranking_metrics(plan_suite(suite, **options)) == expected


def test_rank_by_applies_only_to_tracks_with_metric():
    assert get_ranking_metrics(plan_suite(rank_by="h_f1")) == ["accuracy", "f_score", "h_f1"]


@pytest.mark.parametrize(
    ("kind", "expected_tracks"), [("selector", ["selection", "hierarchical"]), ("learner", ["evolving"])]
)
def test_overriding_method_gets_no_built_in_suite_parameters(kind, expected_tracks):
    plan = plan_suite(plugins=Method("top-f", kind, lambda context: None))
    entries = [
        (track.track.name, config.label) for track in plan.tracks for config in track.methods if "top-f" in config.label
    ]
    assert entries == [(track, "top-f") for track in expected_tracks]
