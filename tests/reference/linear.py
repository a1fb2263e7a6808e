"""Reference implementations of the first-order learners in NumPy.

In `X`, NaN marks an absent feature, and the columns are in order of first appearance; in `labels`, -1 marks a withheld
label. Each learner returns the scores of its one-versus-rest models.
"""

import numpy as np
from scipy.special import expit

from reference.other_learners import count_models, encode_binary_targets, standardize_online


def compute_pa_step(hinge_loss, squared_norm, variant, C):
    if squared_norm == 0:
        return 0.0
    uncapped = hinge_loss / squared_norm
    return [uncapped, min(C, uncapped), hinge_loss / (squared_norm + 1 / (2 * C))][variant]


def compute_sketch(rows, sketch_size):
    """Return the Frequent Directions sketch of `rows`."""
    sketch = rows[:0]
    for row in rows:
        sketch = np.vstack([sketch, row])
        if len(sketch) == 2 * sketch_size:
            _, singular_values, directions = np.linalg.svd(sketch, full_matrices=False)
            shrinkage = singular_values[sketch_size - 1] ** 2 if len(singular_values) >= sketch_size else 0
            sketch = (np.sqrt(np.maximum(singular_values**2 - shrinkage, 0))[:, None] * directions)[: sketch_size - 1]
    return sketch


def predict_ridge(inputs, targets, ridge, query):
    gram = inputs @ inputs.T + ridge * np.eye(len(inputs))
    return targets.T @ np.linalg.pinv(gram, rcond=1e-10, hermitian=True) @ inputs @ query


def complete_rows(Z, sketch_size=40, rho=1.0):
    """Return the rows that OFID passes to PA."""
    covered, buffered_rows, completed = np.zeros(Z.shape[1], bool), [], np.nan_to_num(Z)
    for row, completed_row in zip(Z, completed, strict=True):
        present = ~np.isnan(row)
        if (present & ~covered).any():
            covered, buffered_rows = present, []
        if (present == covered).all():
            buffered_rows.append(row[covered])
        else:
            sketch, is_input = compute_sketch(np.array(buffered_rows), sketch_size), present[covered]
            inputs, targets, ridge = sketch[:, is_input], sketch[:, ~is_input], rho * (sketch**2).sum() / covered.sum()
            completed_row[covered & ~present] = predict_ridge(inputs, targets, ridge, row[present])
    return completed


def add_intercept(rows):
    return np.column_stack([np.ones(len(rows)), rows])


def run_olsf(X, labels, n_classes, variant=1, C=0.1, radius=30, beta=1, C_bar=None, scale=True, rows=None):
    """Run OLSF, or OLVF if `C_bar` is given. `rows` replaces the preprocessed `X`."""
    rows = add_intercept(np.nan_to_num(standardize_online(X) if scale else X) if rows is None else rows)
    all_weights, all_space_weights = np.zeros((2, count_models(n_classes), rows.shape[1]))
    seen, scores = np.arange(rows.shape[1]) == 0, []
    for row, present, label in zip(rows, add_intercept(~np.isnan(X)) > 0, labels, strict=True):
        scores.append(all_weights @ row)
        seen_before, seen = seen, seen | present
        if label < 0:
            continue
        models = zip(all_weights, all_space_weights, encode_binary_targets(label, n_classes), scores[-1], strict=True)
        for weights, space_weights, target, score in models:
            update = target * compute_pa_step(max(0, 1 - target * score), row @ row, variant, C) * row
            if C_bar:
                space_target = 1 if (score > 0) == (target > 0) else -1
                margin = space_target * space_weights[present].sum()
                slope = expit(-margin)
                space_step = min(C_bar, np.logaddexp(0, -margin) / (slope * slope * present.sum()))
                space_weights[present] += space_target * slope * space_step
                update *= expit(np.where(seen_before, space_weights[seen_before].sum(), space_weights[present].sum()))
            weights += update
            l1_norm = np.abs(weights * space_weights if C_bar else weights).sum()
            weights *= min(1, radius / l1_norm) if l1_norm else 1
            if beta < 1:
                weights[np.argsort(-np.abs(weights), kind="stable")[max(1, int(beta * seen.sum())) :]] = 0
    return np.array(scores)


def run_pa(X, labels, n_classes, variant=2, C=0.01, rows=None):
    return run_olsf(X, labels, n_classes, variant, C, radius=np.inf, rows=rows)


def run_ofid(X, labels, n_classes, variant=2, C=0.01, sketch_size=40, rho=1.0):
    return run_pa(X, labels, n_classes, variant, C, rows=complete_rows(standardize_online(X), sketch_size, rho))


class ExponentialWeights:
    def __init__(self):
        self.weights, self.losses = np.ones(2) / 2, np.zeros(2)

    def update(self, losses, step_count):
        self.losses += losses[:2]
        weights = np.exp(-np.sqrt(8 * np.log(2) / (step_count + 1)) * (self.losses - self.losses.min()))
        self.weights = weights / weights.sum()


class FixedShare(ExponentialWeights):
    def update(self, losses, step_count):
        horizon = max(step_count + 1, 3)
        switch_rate = 1 / (horizon - 1)
        entropy = -switch_rate * np.log(switch_rate) - (1 - switch_rate) * np.log(1 - switch_rate)
        weights = self.weights * np.exp(-np.sqrt(8 / horizon * (2 * np.log(2) + entropy / switch_rate)) * losses[:2])
        self.weights = (switch_rate * weights.sum() / 2 + (1 - switch_rate) * weights) / weights.sum()


class AdaNormalHedge:
    def __init__(self):
        self.weights, self.regrets, self.absolute_regrets = np.ones(3) / 3, np.zeros(3), np.zeros(3)

    def update(self, losses, step_count):
        regrets = self.weights @ np.minimum(losses, 1) - np.minimum(losses, 1)
        self.regrets += regrets
        self.absolute_regrets += abs(regrets)
        upper, lower = (
            np.exp(np.maximum(self.regrets + shift, 0) ** 2 / (3 * self.absolute_regrets + 3)) for shift in (1, -1)
        )
        self.weights = (upper - lower) / (upper - lower).sum() if (upper > lower).any() else np.ones(3) / 3


def run_fesl(name, X, labels, n_classes, c=3, wiring="full", seed=0):
    """Run the learner `name` of the FESL family. `old`, `new`, `seen` and `present` are feature masks."""
    combiner_class = {"fesl-s": FixedShare, "pufe": AdaNormalHedge}.get(name, ExponentialWeights)
    uniform_samples = np.random.default_rng(seed).random(len(X))
    old_weights, new_weights, frozen_weights = np.zeros((3, count_models(n_classes), X.shape[1] + 1))
    old = seen = np.zeros(X.shape[1], bool)
    combiner, overlap, full_rows, rows_since_switch, step_count, scores = combiner_class(), [], [], None, 0, []
    for row, label, sample in zip(standardize_online(X), labels, uniform_samples, strict=True):
        present, row = ~np.isnan(row), np.nan_to_num(row)
        if not seen.any():
            old = present
        elif rows_since_switch is not None and (present & ~seen).any():
            old_weights, old, overlap, full_rows, rows_since_switch = new_weights, present & seen, [], [], None
        elif rows_since_switch is None and overlap and (old & ~present).any():
            new_weights, frozen_weights = np.zeros_like(old_weights), old_weights.copy()
            combiner, rows_since_switch, step_count = combiner_class(), 0, 0
        seen = seen | present
        targets, step_count = encode_binary_targets(label, n_classes), step_count + (label >= 0)
        if rows_since_switch is None:
            old_input = np.append(1, row * old)
            trained_models = [(old_weights, old_input)]
            scores.append(old_weights @ old_input)
            overlap = [*overlap, row][-200:] if (present & ~old).any() else overlap
            full_rows = [*full_rows, row[old]][-200:] if present[old].all() else full_rows
        else:
            new = present & ~old if wiring == "narrow" else present
            overlap_rows, recovered = np.array(overlap), row * old
            ridge = 0.3 * (overlap_rows[:, new] ** 2).sum() / max(new.sum(), 1)
            recovered[old & ~new] = predict_ridge(overlap_rows[:, new], overlap_rows[:, old & ~new], ridge, row[new])
            old_input, new_input = np.append(1, recovered), np.append(1, row * new)
            trained_models = [(old_weights, old_input), (new_weights, new_input)]
            member_scores = np.array([old_weights @ old_input, new_weights @ new_input, frozen_weights @ old_input])
            member = {"rogd-u": 0, "nogd": 1, "rogd-f": 2, "fesl-s": int(sample >= combiner.weights[0])}.get(name)
            if member is None:
                scores.append(combiner.weights @ member_scores[: len(combiner.weights)])
            else:
                scores.append(member_scores[member])
            if label >= 0:
                combiner.update(np.logaddexp(0, -targets * member_scores).mean(axis=1) / np.log(2), step_count)
            if name == "pufe" and rows_since_switch < 20 and (present & old).any():
                sketch = compute_sketch(np.array(full_rows).reshape(-1, old.sum()), 20)
                is_input, ridge = present[old], 0.3 * (sketch**2).sum() / old.sum()
                row[old & ~present] = predict_ridge(
                    sketch[:, is_input], sketch[:, ~is_input], ridge, row[old & present]
                )
                overlap = [*overlap, row][-200:]
            rows_since_switch += 1
        for weights, model_input in trained_models if label >= 0 else ():
            slopes = targets * expit(-targets * (weights @ model_input))
            weights += np.outer(slopes, model_input) / (c * np.sqrt(step_count) * np.log(2))
    return np.array(scores)
