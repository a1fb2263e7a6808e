"""Upgrades stores of released formats. Each step handles plain dictionaries, since the manifest classes change."""

import sqlite3
from typing import Any

import msgspec
import numpy as np

from bench_core.storage.schema import (
    CREATE_RESULTS,
    FORMAT_VERSION,
    CellResult,
    encode_json,
    hash_record,
    insert_result,
)

# The metrics that format 1 had built in: name, title, higher_is_better, input, and the tracks that have them.
_FORMAT_1_METRICS = [
    ("accuracy", "Accuracy", True, "labels", None),
    ("balanced_accuracy", "Balanced accuracy", True, "labels", None),
    ("f_score", "F-Score", True, "labels", None),
    ("g_mean", "G-Mean", True, "labels", None),
    ("auroc", "AUROC", True, "scores", "evolving"),
    ("auprc", "AUPRC", True, "scores", "evolving"),
    ("tie", "TIE", False, "hierarchy", "hierarchical"),
    ("h_f1", "H-F1", True, "hierarchy", "hierarchical"),
    ("lca_f1", "LCA-F1", True, "hierarchy", "hierarchical"),
]
_FORMAT_1_SELECTOR_METRICS = ("n_selected", "seconds", "recovery_precision", "recovery_recall")

# The ids of a format-1 cell in format 2: that of its method result, and that of each classifier's result.
type _ResultIds = tuple[str, dict[str, str]]


def migrate_store(connection: sqlite3.Connection, version: int) -> None:
    """Upgrade to the current format in one transaction, so that an interruption leaves the store unchanged."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if version == 1:
            _migrate_format_1(connection)
        # Format 2 is valid as format 3, which adds fields with defaults to DatasetInfo, and an encoding of ranges.
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _migrate_format_1(connection: sqlite3.Connection) -> None:
    """Format 1 identified a cell by row id, and stored its selector and classifiers in one row."""
    connection.execute(CREATE_RESULTS)
    metric_keys = hash_record({})
    connection.execute("INSERT OR IGNORE INTO records VALUES (?, '{}')", (metric_keys,))
    rows = connection.execute(
        "SELECT id, setting || '/' || variant || '/' || repeat, origin, status, reason, traceback, route, scores, "
        "arrays FROM cells LEFT JOIN details ON cell = id ORDER BY id"
    )
    ids_by_cell: dict[int, _ResultIds] = {}
    for cell, key, provenance, status, reason, traceback, route, scores, arrays in rows:
        method_result = CellResult(status, reason, traceback, route)
        classifier_results: dict[str, CellResult] = {}
        if arrays:
            method_result, classifier_results = _split_cell(method_result, scores, arrays)
        ids_by_cell[cell] = (
            insert_result(connection, key, provenance, metric_keys, method_result),
            {
                name: insert_result(connection, f"{key}-{hash_record(name)}", provenance, metric_keys, result)
                for name, result in classifier_results.items()
            },
        )
    for run_id, encoded in connection.execute("SELECT id, manifest FROM runs").fetchall():
        manifest = msgspec.msgpack.decode(encoded)
        for track in manifest["tracks"]:
            _convert_track(track, ids_by_cell)
        for failure in manifest["failures"]:
            failure["result_id"] = ids_by_cell[failure.pop("cell")][0]
        connection.execute("UPDATE runs SET manifest = ? WHERE id = ?", (msgspec.msgpack.encode(manifest), run_id))
    connection.execute("DROP TABLE cells")
    connection.execute("DROP TABLE details")


def _split_cell(result: CellResult, scores_json: str, packed: bytes) -> tuple[CellResult, dict[str, CellResult]]:
    """Return the method's result and each classifier's. An array is the triple (dtype, shape, bytes)."""
    scores_by_classifier, arrays = msgspec.json.decode(scores_json), msgspec.msgpack.decode(packed)
    y_true, (dtype, shape, predictions) = arrays.pop("truth"), arrays.pop("predictions")
    n_rows, first_scores = shape[-1], next(iter(scores_by_classifier.values()))

    def build_result(base: CellResult, scores: dict[str, Any], **artifacts: Any) -> CellResult:
        return base._replace(scores=encode_json(scores, sort_keys=False), artifacts=msgspec.msgpack.encode(artifacts))

    if "folds" not in arrays:
        predictions = dtype, [1, n_rows], predictions
        return build_result(result, first_scores, y_true=y_true, predictions=predictions, **arrays), {}

    classifier_results, row_size = {}, len(predictions) // len(scores_by_classifier)
    for index, (classifier, scores) in enumerate(scores_by_classifier.items()):
        prefix = f"fold_scores/{classifier}/"
        classifier_results[classifier] = build_result(
            CellResult(result.status),
            {name: value for name, value in scores.items() if name not in _FORMAT_1_SELECTOR_METRICS},
            y_true=y_true,
            predictions=(dtype, [1, n_rows], predictions[index * row_size : (index + 1) * row_size]),
            folds=arrays["folds"],
            fold_scores={name: arrays[prefix + name] for name in scores if prefix + name in arrays},
        )
    selector_scores = {name: value for name, value in first_scores.items() if name in _FORMAT_1_SELECTOR_METRICS}
    selections = _split_selections(arrays["selected"], arrays["n_selected"])
    return build_result(result, selector_scores, folds=arrays["folds"], selections=[selections]), classifier_results


def _split_selections(concatenated: Any, sizes: Any) -> list[Any]:
    columns, ends = np.frombuffer(concatenated[2], concatenated[0]), np.frombuffer(sizes[2], sizes[0]).cumsum()
    return [(part.dtype.str, part.shape, part.tobytes()) for part in np.split(columns, ends[:-1])]


def _is_tuned(method: dict[str, Any], track: dict[str, Any]) -> bool:
    """Format 1 did not record this. A tuned row is the only one of its grid, and its parameters include a point's."""
    rows = [other for other in track["methods"] if other["grid_id"] == method["grid_id"] and not other["is_oracle"]]
    points = [series["params"] for series in track["grid_series"] if series["method"] == method["grid_id"]]
    used_params = [series["params"] for series in track["series"] if series["method"] == method["label"]]
    return rows == [method] and bool(points) and any(points[0].keys() <= params.keys() for params in used_params)


def _convert_track(track: dict[str, Any], ids_by_cell: dict[int, _ResultIds]) -> None:
    track["n_folds"] = track.pop("folds") or None
    track["grid_series"] = track.pop("sweeps")
    track["metrics"] = [
        {"name": name, "title": title, "higher_is_better": higher_is_better, "input": metric_input}
        for name, title, higher_is_better, metric_input, only_track in _FORMAT_1_METRICS
        if only_track in (None, track["name"])
    ]
    for dataset in track["datasets"]:
        dataset["has_hierarchy"] = dataset.pop("has_tree")
    for method in track["methods"]:
        method["is_oracle"], method["grid_id"] = method.pop("oracle"), method.pop("family")
    for method in track["methods"]:
        method["is_tuned"] = _is_tuned(method, track)
    for series in track["series"] + track["grid_series"]:
        series["cells"] = [
            {name: (method_id, classifier_ids.get(name, ""), {}) for name in track["classifiers"]}
            for method_id, classifier_ids in map(ids_by_cell.__getitem__, series["cells"])
        ]
