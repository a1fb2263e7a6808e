"""The sentences that accompany tables: what the statistics show, and their limits."""

from collections.abc import Sequence

import numpy as np

from bench_core.analysis.friedman import count_required_datasets
from bench_core.analysis.leaderboard import Leaderboard
from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import ScenarioResults
from bench_core.evaluation.tracks import TRACKS
from bench_core.storage.manifest import MethodEntry, TrackEntry
from bench_core.storage.schema import NOT_APPLICABLE

BASIS_SYMBOLS = {"reconstruction": "†", "ours, unpublished": "‡", "guess": "§", "batch": "¶"}
BASIS_DESCRIPTIONS = {
    "reconstruction": "our reconstruction",
    "ours, unpublished": "ours, unpublished",
    "guess": "a guess, not the published method",
    "batch": "a batch method, which sees all columns at once",
}


def format_method_label(entry: MethodEntry) -> str:
    is_unmarked = entry.is_tuned and not entry.label.endswith("(tuned)")
    return entry.label + (" (tuned)" if is_unmarked else "") + BASIS_SYMBOLS.get(entry.basis, "")


def format_symbol_legend(methods: Sequence[MethodEntry]) -> str:
    bases = {entry.basis for entry in methods}
    parts = [f"{BASIS_SYMBOLS[basis]} {text}" for basis, text in BASIS_DESCRIPTIONS.items() if basis in bases]
    return "; ".join(parts) + "." if parts else ""


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def summarize_test(full_leaderboard: Leaderboard) -> str:
    leaderboard = full_leaderboard.ranked
    test, labels = leaderboard.test, [entry.label for entry in leaderboard.methods]
    if leaderboard.datasets and not labels:
        return "No method applies to every data set, so nothing is ranked."
    if test is None:
        return "No method has a score, so nothing is ranked."
    if len(labels) == 1:
        subject = (
            "There is one method" if leaderboard is full_leaderboard else "Only one method applies to every data set"
        )
        return f"{subject}, so nothing is compared."
    first, *others = leaderboard.order
    leaders = [labels[index] for index in leaderboard.order if test.mean_ranks[index] == test.mean_ranks[first]]
    if len(leaders) == len(labels):
        opening = "All methods have the same mean rank."
    else:
        opening = f"{' and '.join(leaders)} {'share' if len(leaders) > 1 else 'has'} the best mean rank."
    if test.n < (n_required := count_required_datasets(len(labels))):
        limit = (
            "One data set allows no test across data sets"
            if test.n == 1
            else f"With {test.n} data sets no difference can be significant"
        )
        requirement = f"{len(labels)} methods require at least {n_required} data sets"
        return f"{opening} {limit}, so this order may not hold elsewhere; {requirement}."
    evidence = f"{test.test} over {test.n} data sets, {format_p_value(test.p_value)}"
    if test.p_value >= test.alpha:
        return f"{opening} The test finds no difference ({evidence}), which does not show that the methods are equal."
    if len(others) == 1:
        return f"{opening} The difference is significant ({evidence})."
    opening += f" The methods differ ({evidence}; Nemenyi's critical difference {test.cd:.2f})."
    if not (not_separated := [labels[index] for index in others if not test.are_different(first, index)]):
        return f"{opening} {labels[first]} is significantly ahead of all the others."
    return (
        f"{opening} The test cannot tell {labels[first]} from {', '.join(not_separated)}, "
        "which does not show that they are equal."
    )


def build_leaderboard_notes(leaderboard: Leaderboard, track: TrackEntry) -> list[str]:
    synthetic_names = {info.name for info in track.datasets if info.synthetic}
    names = [f"{name} (synthetic)" if name in synthetic_names else name for name in leaderboard.datasets]
    notes = [f"Data sets used: {', '.join(names)}."] if names else []
    if leaderboard.omitted_datasets:
        notes.append(f"Left out, since no method has a score there: {', '.join(leaderboard.omitted_datasets)}.")
    unscored = []
    for entry, statuses in zip(leaderboard.methods, leaderboard.statuses.T, strict=True):
        for status in sorted(set(statuses) - {"ok", NOT_APPLICABLE}):
            unscored.append(
                f"{entry.label} ({status}: {', '.join(np.array(leaderboard.datasets)[statuses == status])})"
            )
    if unscored:
        notes.append(f"Ranked last where they have no score, and given no mean: {'; '.join(unscored)}.")
    if len(leaderboard.ranked_indices) < len(leaderboard.methods):
        notes.append(
            "n/a: the method declares that it does not apply, which is not a loss. Only methods with full coverage are "
            "ranked and tested; two methods are compared on the data sets that both ran."
        )
    if any(entry.is_tuned for entry in leaderboard.methods):
        notes.append(
            "A tuned method's parameters were chosen on the suite's other data sets; the scenario's table of "
            "parameters, and the params column of results.csv, give the values."
        )
    if any(entry.is_oracle for entry in leaderboard.methods):
        notes.append("An oracle's parameters were chosen on the very data that scores it.")
    return notes


def build_scenario_notes(leaderboard: Leaderboard, scenario: ScenarioResults, *, shows_time: bool) -> list[str]:
    notes = build_leaderboard_notes(leaderboard, scenario.track)
    if scenario.scenario.leaks:
        notes.append("This setting leaks: columns were selected on all rows, test rows included.")
    designs = scenario.split_designs
    if splits := [f"{name} has {details}" for name, design in designs.items() if (details := design.format_details())]:
        others = f"; the others have {scenario.track.n_folds} folds" if len(splits) < len(designs) else ""
        notes.append(f"Splits: {'; '.join(splits)}{others}.")
    if shows_time and len(scenario.machines) > 1:
        notes.append(f"Times come from different machines and are not comparable: {'; '.join(scenario.machines)}.")
    return notes


def format_paired_tests(scenario: ScenarioResults) -> str:
    """Name the test within a data set. If the splits require several, each is followed by its data sets."""
    datasets_by_test: dict[str, list[str]] = {}
    for name, design in scenario.split_designs.items():
        datasets_by_test.setdefault(design.get_test_name(), []).append(name)
    if len(datasets_by_test) == 1:
        return next(iter(datasets_by_test))
    return ", or ".join(f"{test} ({', '.join(names)})" for test, names in datasets_by_test.items())


def compare_partial_methods(leaderboard: Leaderboard) -> list[str]:
    """Compare each method that applies to only some data sets with the first method, on those data sets."""
    first, parts = leaderboard.order[0], []
    for index in leaderboard.order[1:]:
        is_shared = leaderboard.is_applicable[:, index] & leaderboard.is_applicable[:, first]
        if index not in leaderboard.ranked_indices and is_shared.any():
            mean, first_mean = leaderboard.means[is_shared][:, [index, first]].mean(axis=0)
            if not np.isnan(mean + first_mean):
                label = leaderboard.methods[index].label
                parts.append(
                    f"{label} {mean:.3f} against {first_mean:.3f} on {format_count(is_shared.sum(), 'data set')}"
                )
    return [f"Against {leaderboard.methods[first].label}, where both ran: {'; '.join(parts)}."] if parts else []


def build_run_notes(results: Results) -> list[str]:
    """Return how files were read, why cells were skipped or not applicable, and the notes of the manifest."""
    tracks, table = results.manifest.tracks, results.table
    notes = [f"{info.name}: {note}." for track in tracks for info in track.datasets for note in info.notes]
    for track in (track for track in tracks if TRACKS[track.name].evaluator.sample_unit == "fold"):
        notes += [f"{info.name}: {note}." for info in track.datasets for note in info.fold_notes]
    for reason, rows in table[table["status"] == NOT_APPLICABLE].groupby("reason", sort=False):
        notes.append(f"n/a, {', '.join(rows['method'].unique())}: {reason}.")
    for (dataset, reason), rows in table[table["status"] == "skipped"].groupby(["dataset", "reason"], sort=False):
        n_methods = sum(len(track.methods) for track in tracks if track.name in set(rows["track"]))
        methods = rows.drop_duplicates(["track", "method"])["method"]
        subject = "every method" if len(methods) == n_methods > 1 else ", ".join(methods.unique())
        notes.append(f"Skipped on {dataset} ({', '.join(rows['scenario'].unique())}), {subject}: {reason}.")
    return list(dict.fromkeys([*notes, *results.manifest.notes]))
