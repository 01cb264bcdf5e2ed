"""Logistic regression, for the refiners' last steps."""

from typing import Any

import numpy as np

from houghkit.data.arrays import Floats, Ints

#: Just enough to keep the bias of a class with no hit finite.
_BIAS_STIFFNESS = 0.01


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(logits / 2)) / 2
    return chances


def fit_logistic(
    columns: Any,
    labels: Ints,
    n_classes: int,
    targets: Floats,
    prior: Floats,
    stiffness: Floats | float,
    lowest: Floats | float | None = None,
) -> tuple[Floats, Floats]:
    """The weights of a dense or sparse array's columns, and a bias for each class.

    Targets are in 0..1, or NaN to be left out. Each weight is drawn to its `prior` by a spring of
    its `stiffness`, and is at least `lowest`.
    """
    from scipy.optimize import Bounds, minimize

    known, n = ~np.isnan(targets), len(prior)
    columns, labels, targets = columns[known], labels[known], targets[known]

    def with_biases(for_weights: Floats | float, for_biases: float) -> Floats:
        return np.append(np.broadcast_to(for_weights, n), np.full(n_classes, for_biases))

    rest, springs = with_biases(prior, 0), with_biases(stiffness, _BIAS_STIFFNESS)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, pull = columns @ weights[:n] + weights[n:][labels], springs * (weights - rest)
        value = np.sum(np.logaddexp(0, logits) - targets * logits) + pull @ (weights - rest) / 2
        errors = sigmoid(logits) - targets
        slope = np.append(columns.T @ errors, np.bincount(labels, errors, n_classes))
        return float(value), slope + pull

    bounds = None if lowest is None else Bounds(with_biases(lowest, -np.inf), np.inf)
    best = minimize(loss, rest, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 80})
    return best.x[:n], best.x[n:]
