"""Means, ranks and tests of one metric. Every table, sentence and figure takes its numbers from here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bench_core.analysis.friedman import FriedmanResult, compute_ranks, run_friedman_test
from bench_core.storage.manifest import MethodEntry
from bench_core.storage.schema import NOT_APPLICABLE


@dataclass(frozen=True, eq=False, kw_only=True)
class Leaderboard:
    """One metric, by [data set, method]. No method has a score on `omitted_datasets`.

    Only the methods that apply to every data set are ranked. Among them, a NaN mean ranks last.
    """

    methods: list[MethodEntry]
    datasets: list[str]
    means: np.ndarray
    deviations: np.ndarray
    statuses: np.ndarray
    higher_is_better: bool
    omitted_datasets: list[str]

    @classmethod
    def from_means(
        cls,
        methods: list[MethodEntry],
        datasets: list[str],
        means: np.ndarray,
        higher_is_better: bool,
        omitted_datasets: Sequence[str] = (),
    ) -> Leaderboard:
        """A method whose means are NaN is not applicable."""
        return cls(
            methods=methods,
            datasets=datasets,
            means=means,
            deviations=np.full(means.shape, np.nan),
            statuses=np.where(np.isnan(means), NOT_APPLICABLE, "ok"),
            higher_is_better=higher_is_better,
            omitted_datasets=list(omitted_datasets),
        )

    @cached_property
    def is_applicable(self) -> np.ndarray:
        return self.statuses != NOT_APPLICABLE

    @cached_property
    def ranked_indices(self) -> list[int]:
        return np.flatnonzero(self.is_applicable.all(axis=0)).tolist()

    @cached_property
    def ranked(self) -> Leaderboard:
        """The leaderboard of the ranked methods alone."""
        if len(indices := self.ranked_indices) == len(self.methods):
            return self
        arrays = {name: getattr(self, name)[:, indices] for name in ("means", "deviations", "statuses")}
        return replace(self, methods=[self.methods[index] for index in indices], **arrays)

    @cached_property
    def ranks(self) -> np.ndarray:
        """NaN for a method that is not ranked."""
        ranks = np.full(self.means.shape, np.nan)
        if self.ranked_indices:
            ranks[:, self.ranked_indices] = compute_ranks(self.ranked.means, self.higher_is_better)
        return ranks

    @cached_property
    def test(self) -> FriedmanResult | None:
        """The test of the ranked methods. Its indices are those of `ranked`."""
        return run_friedman_test(self.ranked.ranks) if self.datasets and self.ranked_indices else None

    @cached_property
    def mean_ranks(self) -> np.ndarray:
        return self.ranks.mean(axis=0) if self.datasets else np.full(len(self.methods), np.nan)

    @cached_property
    def order(self) -> list[int]:
        """The method indices by descending coverage, then by mean rank, then by mean score."""
        losses = -self.overall_means if self.higher_is_better else self.overall_means
        return np.lexsort((losses, self.mean_ranks.round(12), -self.is_applicable.sum(axis=0))).tolist()

    @cached_property
    def overall_means(self) -> np.ndarray:
        """The mean over data sets, which is NaN for a method that lacks a score on any."""
        return self.means.mean(axis=0) if self.datasets else np.full(len(self.methods), np.nan)
