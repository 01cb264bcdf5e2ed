"""A small neural network on a grid of pooled features, trained by Adam in NumPy.

One layer reads every block of the grid. A hidden layer reads its results and a few extra numbers,
and the outputs read that. A network's arrays are, in order: the block layer and its bias; the
hidden layer's weights for blocks and for extras, and its bias; the output layer and its bias.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import attrs
import numpy as np

from houghkit.components import Context
from houghkit.data.arrays import Floats, Ints

#: From a batch's samples and its outputs to the loss's gradient by the outputs.
Gradient: TypeAlias = Callable[[Ints, Floats], Floats]

BATCH = 64
PEAK_RATE = 0.003
WEIGHT_DECAY = 0.1


@attrs.frozen
class Plan:
    """The widths of a network's layers, and how it is trained."""

    filters: int
    hidden: int
    outputs: int
    steps: int
    dropout: float
    noise: float


def forward(
    weights: Sequence[Floats], blocks: Floats, extras: Floats, mask: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """The outputs for (n, blocks, values) inputs, and the two layers' activations."""
    block, block_bias, hidden, extra, hidden_bias, output, output_bias = weights
    first = (blocks.reshape(-1, len(block)) @ block).reshape(len(blocks), len(hidden))
    first += np.tile(block_bias, blocks.shape[1])
    np.maximum(first, 0, out=first)
    if mask is not None:
        first *= mask
    second = np.maximum(first @ hidden + extras @ extra + hidden_bias, 0)
    return second @ output + output_bias, first, second


def gradients(
    weights: Sequence[Floats],
    blocks: Floats,
    extras: Floats,
    mask: Floats,
    by_outputs: Callable[[Floats], Floats],
) -> list[Floats]:
    """The loss's gradient by each array, given a function for its gradient by the outputs."""
    block, _, hidden, _, _, output, _ = weights
    outputs, first, second = forward(weights, blocks, extras, mask)
    slope = by_outputs(outputs).astype(outputs.dtype)
    by_second = slope @ output.T * (second > 0)
    by_first = by_second @ hidden.T
    by_first *= mask
    by_first *= first > 0
    return [
        blocks.reshape(-1, len(block)).T @ by_first.reshape(-1, block.shape[1]),
        by_first.sum(axis=0).reshape(-1, block.shape[1]).sum(axis=0),
        first.T @ by_second,
        extras.T @ by_second,
        by_second.sum(axis=0),
        second.T @ slope,
        slope.sum(axis=0),
    ]


def train(
    inputs: Callable[[Ints], tuple[Floats, Floats]],
    samples: Ints,
    gradient: Gradient,
    plan: Plan,
    context: Context,
) -> list[Floats]:
    """A network fitted to some samples; `inputs` gives a batch's standardised blocks and extras."""
    rng = context.rng()
    optimiser = _Adam(_initial(*inputs(samples[:1]), plan, rng))
    epochs = math.ceil(plan.steps * BATCH / len(samples))
    order = np.concatenate([rng.permutation(samples) for _ in range(epochs)])
    # Drawing a new dropout mask for every batch would take longer than the batch itself.
    kept = rng.random((8 * BATCH, len(optimiser.weights[2]))) >= plan.dropout
    masks = kept / np.float32(1 - plan.dropout)
    for step, batch in enumerate(order[: plan.steps * BATCH].reshape(-1, BATCH), 1):
        context.check()
        blocks, extras = inputs(batch)
        blocks += plan.noise * rng.standard_normal((BATCH, 1, blocks.shape[2]), np.float32)
        mask = masks[rng.integers(7 * BATCH) :][:BATCH]
        slopes = gradients(optimiser.weights, blocks, extras, mask, partial(gradient, batch))
        progress = step / (plan.steps + 1)
        optimiser.step(slopes, PEAK_RATE * min(progress / 0.1, (1 - progress) / 0.9))
    return optimiser.weights


def _initial(blocks: Floats, extras: Floats, plan: Plan, rng: np.random.Generator) -> list[Floats]:
    def layer(inputs: int, width: int, gain: float = 1) -> Floats:
        return rng.normal(0, gain / math.sqrt(inputs), (inputs, width))

    return [
        layer(blocks.shape[2], plan.filters),
        np.zeros(plan.filters),
        layer(blocks.shape[1] * plan.filters, plan.hidden),
        layer(extras.shape[1], plan.hidden, 0.1),
        np.zeros(plan.hidden),
        layer(plan.hidden, plan.outputs, 0.1),
        np.zeros(plan.outputs),
    ]


class _Adam:
    """Adam with decoupled weight decay. The weights are views of one array, updated at once."""

    def __init__(self, initial: Sequence[Floats]) -> None:
        self._flat = np.concatenate(initial, axis=None, dtype=np.float32)
        parts = np.split(self._flat, np.cumsum([array.size for array in initial[:-1]]))
        self.weights = [part.reshape(a.shape) for part, a in zip(parts, initial, strict=True)]
        self._sum, self._squares = np.zeros((2, len(self._flat)), np.float32)
        self._steps = 0

    def step(self, slopes: Sequence[Floats], rate: float) -> None:
        self._steps += 1
        work = np.concatenate(slopes, axis=None)
        work += 1e-12  # keeps the running sums of idle weights from going denormal, which is slow
        self._sum *= 0.9
        self._sum += work
        work *= work
        work += 1e-12
        self._squares *= 0.99
        self._squares += work
        np.divide(self._sum, np.sqrt(self._squares, out=work), out=work)
        work *= rate * math.sqrt(1 - 0.99**self._steps) / (1 - 0.9**self._steps)
        self._flat *= 1 - rate * WEIGHT_DECAY
        self._flat -= work
