"""OFS-A3M: dependency (gamma) in neighbourhoods that end at the first large gap between sorted distances."""

import numpy as np

from bench_core import SelectorContext
from bench_plugins.selectors.neighbourhood.rules import GAP
from bench_plugins.selectors.neighbourhood.selector import NeighbourhoodSelector


class OFSA3M(NeighbourhoodSelector):
    """Select a column unless it decreases gamma, and prune the selection when gamma is unchanged.

    Pruning follows the order of arrival; the authors' code uses an unseeded random order.

    Parameters
    ----------
    context : SelectorContext
        The training labels.
    self_neighbour : bool, default=False
        Whether a row with duplicates can be its own neighbour, as in the authors' code.
    """

    rule = GAP

    def __init__(self, context: SelectorContext, self_neighbour: bool = False) -> None:
        super().__init__(context, self_neighbour)

    def process_candidate(self, feature: int, column: np.ndarray, univariate_gamma: float) -> None:
        if univariate_gamma <= self.best_gamma / max(len(self.features), 1):
            return
        joint_gamma = self.compute_gamma_with(column, univariate_gamma, self.best_gamma)
        if joint_gamma < self.best_gamma:
            return
        self.accept_candidate(feature, univariate_gamma)
        if joint_gamma == self.best_gamma:
            for selected_feature in self.features[:-1]:
                if self.compute_gamma_without(selected_feature, joint_gamma) == joint_gamma:
                    self.remove_feature(selected_feature)
        self.best_gamma = joint_gamma
