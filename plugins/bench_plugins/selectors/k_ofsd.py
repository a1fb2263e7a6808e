"""K-OFSD and an approximation of OFS: dependency (gamma) among k neighbours, for the minority class."""

import math

import numpy as np

from bench_core import SelectorContext
from bench_plugins.parameters import validate_int, validate_probability
from bench_plugins.selectors.class_stats import partition_rows
from bench_plugins.selectors.neighbourhood.rules import K_NEAREST
from bench_plugins.selectors.neighbourhood.selector import NeighbourhoodSelector


class KOFSD(NeighbourhoodSelector):
    """Select a column if it increases the k-nearest-neighbour gamma of the smallest class against the rest.

    Among equally small classes, the minority is the one that appears first in the rows.
    If no column exceeds `beta`, the best sqrt(p) of the p columns so far are selected, as in the authors' code.

    Parameters
    ----------
    context : SelectorContext
        The training labels.
    k : int, default=7
        Number of neighbours, capped at n_rows - 1.
    beta : float, default=0.5
        The univariate gamma that a candidate must exceed, in (0, 1).
    self_neighbour : bool, default=False
        Whether a row with duplicates can be its own neighbour, as in the authors' code.
    """

    rule = K_NEAREST
    _prunes_on_tie = False

    def __init__(self, context: SelectorContext, k: int = 7, beta: float = 0.5, self_neighbour: bool = False) -> None:
        super().__init__(context, self_neighbour)
        self.k = min(validate_int("k", k), len(context.y) - 1)
        self._beta = validate_probability("beta", beta)
        partition = partition_rows(context.y)
        self.labels = (context.y == partition.classes[partition.class_sizes.argmin()]).astype(np.int64)
        self._rejected_gammas: list[np.ndarray] = []

    def add_block(self, first: int, columns: np.ndarray) -> None:
        if self.best_gamma < 1 or self._prunes_on_tie:  # No candidate can exceed a gamma of 1.
            gammas = self._compute_univariate_gammas(columns)
            self._process_candidates(first, columns, gammas)
            if not self.features:
                self._rejected_gammas.append(gammas)

    def process_candidate(self, feature: int, column: np.ndarray, univariate_gamma: float) -> None:
        if univariate_gamma <= self._beta:
            return
        if univariate_gamma > self.best_gamma:
            for selected_feature in self.features[::-1]:
                self.remove_feature(selected_feature)
        joint_gamma = self.compute_gamma_with(column, univariate_gamma, self.best_gamma)
        if joint_gamma > self.best_gamma:
            self.accept_candidate(feature, univariate_gamma)
            self.best_gamma = joint_gamma
        elif joint_gamma == self.best_gamma and self._prunes_on_tie:
            self.accept_candidate(feature, univariate_gamma)
            for selected_feature in self.features[::-1]:
                pruned_gamma = self.compute_gamma_without(selected_feature, self.best_gamma)
                if pruned_gamma >= self.best_gamma:
                    self.remove_feature(selected_feature)
                    self.best_gamma = pruned_gamma

    def selected(self) -> list[int]:
        if self.features or not self._rejected_gammas:
            return list(self.features)
        gammas = np.concatenate(self._rejected_gammas)
        top_features = np.argsort(-gammas, kind="stable")[: round(math.sqrt(len(gammas)))]
        return top_features[~np.isnan(gammas[top_features])].tolist()


class OFSReconstructed(KOFSD):
    """K-OFSD with weighted minority rows, and pruning when gamma ties. Only the outline follows the published OFS.

    Parameters
    ----------
    context, k, beta, self_neighbour
        See `KOFSD`.
    minority_weight : int, default=4
        Weight of a minority row in gamma. Other rows have weight 1.
    """

    _prunes_on_tie = True

    def __init__(
        self,
        context: SelectorContext,
        k: int = 7,
        beta: float = 0.5,
        minority_weight: int = 4,
        self_neighbour: bool = False,
    ) -> None:
        super().__init__(context, k, beta, self_neighbour)
        self.row_weights[self.labels == 1] = validate_int("minority_weight", minority_weight)
