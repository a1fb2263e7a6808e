"""OFS-Density: dependency (gamma) in neighbourhoods that end where the density first decreases."""

from functools import reduce
from operator import add

import numpy as np

from bench_core import SelectorContext
from bench_plugins.parameters import validate_probability
from bench_plugins.selectors.neighbourhood.rules import DENSITY
from bench_plugins.selectors.neighbourhood.selector import NeighbourhoodSelector


class OFSDensity(NeighbourhoodSelector):
    """Select a column if it increases gamma, or decreases it within `tolerance`, in which case prune the selection.

    Pruning follows the order of arrival; the authors' code uses an unseeded random order.

    Parameters
    ----------
    context : SelectorContext
        The training labels.
    tolerance : float, default=0.05
        Largest accepted relative decrease in gamma (the paper's lambda), in (0, 1).
    self_neighbour : bool, default=False
        Whether a row with duplicates can be its own neighbour, as in the authors' code.
    """

    rule = DENSITY

    def __init__(self, context: SelectorContext, tolerance: float = 0.05, self_neighbour: bool = False) -> None:
        super().__init__(context, self_neighbour)
        self._tolerance = validate_probability("tolerance", tolerance)
        self._mean_univariate_gamma = 0.0

    def process_candidate(self, feature: int, column: np.ndarray, univariate_gamma: float) -> None:
        if univariate_gamma < self._mean_univariate_gamma:
            return
        joint_gamma = self.compute_gamma_with(column, univariate_gamma, self.best_gamma * (1 - self._tolerance))
        if joint_gamma > self.best_gamma:
            self.accept_candidate(feature, univariate_gamma)
        elif self.best_gamma > 0 and (self.best_gamma - joint_gamma) / self.best_gamma <= self._tolerance:
            self.accept_candidate(feature, univariate_gamma)
            snapshot = self.create_snapshot()
            for selected_feature in self.features[:-1]:
                pruned_gamma = self.compute_gamma_without(selected_feature, joint_gamma)
                if pruned_gamma >= joint_gamma:
                    self.remove_feature(selected_feature)
                    joint_gamma = pruned_gamma
            if joint_gamma < self.best_gamma:
                # As in the authors' code, the pruning is undone but the candidate stays selected.
                self.restore_snapshot(snapshot)
                return
        else:
            return
        self.best_gamma = joint_gamma
        # Summed sequentially, as in the authors' code; the built-in `sum` uses compensated summation.
        self._mean_univariate_gamma = reduce(add, self.univariate_gammas) / len(self.univariate_gammas)
