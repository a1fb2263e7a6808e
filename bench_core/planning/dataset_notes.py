"""The notes on a data set: how its values and splits are treated, and why it ran on some tracks only."""

from collections.abc import Iterator

import numpy as np

from bench_core.data.dataset import LoadedDataset
from bench_core.data.sparse import get_stored_values
from bench_core.planning.plan import Plan
from bench_core.storage.manifest import DatasetInfo


def build_value_notes(dataset: LoadedDataset, is_natural: bool) -> list[str]:
    notes = list(dataset.notes)
    if (n_missing := int(np.isnan(get_stored_values(dataset.X)).sum())) and not is_natural:
        notes.append(
            f"it has missing values ({n_missing:,} in total): learners receive them as absent features, and for "
            "selectors each is imputed with its column's median over the training fold"
        )
    return notes


def build_fold_notes(dataset: LoadedDataset) -> list[str]:
    duplicates, notes = dataset.duplicates, []
    if dataset.is_test is not None:
        copies = duplicates.row_groups
        n_leaked = 0 if copies is None else np.isin(copies[dataset.is_test], copies[~dataset.is_test]).sum()
        return [f"{n_leaked:,} test rows are copies of training rows, which may inflate the scores"] if n_leaked else []
    if duplicates.n_copied_rows:
        notes.append(
            f"{duplicates.n_copied_rows:,} rows have the same features as another row, which chance does not explain: "
            "each group of copies stays in one fold"
            + (", so groups that share a copy count as one" if dataset.n_declared_groups else "")
        )
    if duplicates.n_chance_rows and not dataset.n_declared_groups:
        notes.append(
            f"{duplicates.n_chance_rows:,} rows have the same features as another row, as expected by chance from "
            "columns with few levels or common values: these rows are assigned to folds individually"
        )
    return notes


def list_placement_notes(plan: Plan) -> list[str]:
    """Say what a data set's timestamp, sparsity, groups or test set mean for the tracks that it ran on."""
    return [f"{name}: {note}." for name, info in plan.resolver.infos.items() for note in _iter_placements(plan, info)]


def _iter_placements(plan: Plan, info: DatasetInfo) -> Iterator[str]:
    placements = [
        (track.track.evaluator.sample_unit == "fold", scenario.entry.natural)
        for track in plan.tracks
        for scenario in track.scenarios
        if info.name in scenario.datasets
    ]
    has_folds, is_in_order, is_shuffled = (
        placement in placements for placement in ((True, False), (False, True), (False, False))
    )
    if info.time_column and not plan.resolver[info.name].natural:
        cause = f"the timestamp {info.time_column!r} rises, so the rows are a real stream"
        if is_in_order and not is_shuffled:
            yield f"{cause}, and ran in their own order as `natural`. To shuffle them, give --scenario inheritance"
        if is_shuffled or (has_folds and not info.n_test_rows):
            yield f"{cause}, but they were shuffled as requested. To keep their order, give --scenario natural"
        elif is_in_order:
            yield "a real stream is cross-validated only with --track selection"
    if info.is_sparse and (is_shuffled or is_in_order):
        yield (
            "in sparse data a learner cannot tell a vanished feature from an unstored zero, so methods that differ "
            "only in how they recover vanished features may tie"
        )
    if info.n_declared_groups and (is_shuffled or is_in_order):
        yield "groups apply only to folds: a learner has seen the earlier rows of a group when it predicts the next"
    elif info.name in plan.resolver.requested_names and not (plan.request.tracks or plan.request.methods):
        if info.n_test_rows:
            yield "a fixed test set applies only to the selection tracks, so no learner ran on it"
        elif info.n_declared_groups:
            yield "a stream cannot keep groups apart, so learners run on it only with --track evolving"
