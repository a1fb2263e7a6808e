"""Declares the built-in metrics without importing them."""

from typing import Any

from bench_core import Metric, hookimpl


def _declare_metric(name: str, title: str, summary: str, **fields: Any) -> Metric:
    return Metric(name, f"bench_core.metrics:{name}", title=title, summary=summary, **fields)


@hookimpl
def bench_metrics() -> list[Metric]:
    of_scores = {"input": "scores", "params": {"encoded": True}}
    return [
        _declare_metric("accuracy", "Accuracy", "The fraction of correct predictions"),
        _declare_metric("balanced_accuracy", "Balanced accuracy", "The mean recall of the true classes"),
        _declare_metric("f_score", "F-Score", "The mean one-versus-rest F1"),
        _declare_metric("g_mean", "G-Mean", "The mean one-versus-rest sqrt(recall x specificity)"),
        _declare_metric("mcc", "MCC", "The Matthews correlation coefficient"),
        _declare_metric("kappa", "Kappa", "Cohen's kappa"),
        _declare_metric("auroc", "AUROC", "The mean one-versus-rest area under the ROC curve", **of_scores),
        _declare_metric("auprc", "AUPRC", "The mean one-versus-rest average precision", **of_scores),
        _declare_metric("tie", "TIE", "The mean distance in the class tree", input="hierarchy", higher_is_better=False),
        _declare_metric("h_f1", "H-F1", "The mean F1 of the paths from the root", input="hierarchy"),
        _declare_metric("lca_f1", "LCA-F1", "The mean F1 of the paths from the common ancestor", input="hierarchy"),
    ]
