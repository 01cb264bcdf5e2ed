"""Logistic regression, for the refiners' last steps."""

from typing import Any

import numpy as np

from houghkit.data.arrays import Floats


def sigmoid(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2


def fit_logistic(
    inputs: Any, targets: Floats, prior: Floats, stiffness: Floats, lowest: Floats | None = None
) -> Floats:
    """The weights for a dense or sparse array of inputs, and targets in 0..1.

    Each weight is drawn to its `prior` by a spring of its `stiffness`, and is at least `lowest`.
    """
    from scipy.optimize import Bounds, minimize

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, pull = inputs @ weights, stiffness * (weights - prior)
        value = np.sum(np.logaddexp(0, logits) - targets * logits) + pull @ (weights - prior) / 2
        return float(value), inputs.T @ (sigmoid(logits) - targets) + pull

    bounds = None if lowest is None else Bounds(lowest, np.inf)
    result = minimize(
        loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}
    )
    weights: Floats = result.x
    return weights
