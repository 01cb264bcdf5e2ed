"""A small neural network on a grid of pooled features, trained by Adam in NumPy."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from houghkit.components import Context
from houghkit.data.arrays import Floats, Ints

#: A network's arrays, in the order of `LAYERS`.
Weights: TypeAlias = Sequence[Floats]
#: From a batch's outputs and the indices of its samples to the loss's gradient by the outputs.
Gradient: TypeAlias = Callable[[Floats, Ints], Floats]

#: The same layer reads every block of cells; a hidden layer reads its results and some extra
#: numbers; the outputs read the hidden layer.
LAYERS = "block", "block_bias", "hidden", "extra", "hidden_bias", "output", "output_bias"


@attrs.frozen
class Schedule:
    """The size of a network, and how it is trained."""

    filters: int
    hidden: int
    steps: int
    batch: int = 64
    rate: float = 0.003
    decay: float = 0.1
    dropout: float = 0.0
    noise: float = 0.0


def initial(
    shape: tuple[int, int], extras: int, outputs: int, schedule: Schedule, rng: np.random.Generator
) -> list[Floats]:
    """Random weights for inputs of (blocks, values in a block)."""

    def layer(inputs: int, width: int, gain: float = 1) -> Floats:
        return (rng.standard_normal((inputs, width)) * gain / math.sqrt(inputs)).astype(np.float32)

    filters, hidden = schedule.filters, schedule.hidden
    biases = [np.zeros(n, np.float32) for n in (filters, hidden, outputs)]
    return [
        *(layer(shape[1], filters), biases[0]),
        *(layer(shape[0] * filters, hidden), layer(extras, hidden, 0.1), biases[1]),
        *(layer(hidden, outputs, 0.1), biases[2]),
    ]


def forward(
    weights: Weights, blocks: Floats, extras: Floats, keep: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """The outputs for (n, blocks, values) inputs, and the two layers' activations."""
    block, block_bias, hidden, extra, hidden_bias, output, output_bias = weights
    first = blocks.reshape(-1, len(block)) @ block
    first = first.reshape(len(blocks), len(hidden))
    first += np.tile(block_bias, blocks.shape[1])
    np.maximum(first, 0, out=first)
    if keep is not None:
        first *= keep
    second = np.maximum(first @ hidden + extras @ extra + hidden_bias, 0)
    return second @ output + output_bias, first, second


def backward(
    weights: Weights,
    blocks: Floats,
    extras: Floats,
    first: Floats,
    second: Floats,
    slope: Floats,
    gain: float = 1,
) -> list[Floats]:
    """The gradient by each array, from that by the outputs. `gain` is dropout's."""
    block, _, hidden, _, _, output, _ = weights
    by_second = slope @ output.T * (second > 0)
    by_first = (by_second * np.float32(gain)) @ hidden.T
    by_first *= first > 0
    by_block_bias = by_first.sum(axis=0).reshape(-1, block.shape[1]).sum(axis=0)
    by_block = blocks.reshape(-1, len(block)).T @ by_first.reshape(-1, block.shape[1])
    return [
        *(by_block, by_block_bias),
        *(first.T @ by_second, extras.T @ by_second, by_second.sum(axis=0)),
        *(second.T @ slope, slope.sum(axis=0)),
    ]


def train(
    inputs: Callable[[Ints], tuple[Floats, Floats]],
    samples: Ints,
    outputs: int,
    gradient: Gradient,
    schedule: Schedule,
    context: Context,
) -> list[Floats]:
    """A network fitted to some samples; `inputs` gives a batch's standardised blocks and extras."""
    rng, batch = context.rng(), schedule.batch
    blocks, extras = inputs(samples[:1])
    shapes = initial(blocks.shape[1:], extras.shape[1], outputs, schedule, rng)
    flat = np.concatenate([array.ravel() for array in shapes])
    ends = np.cumsum([array.size for array in shapes])
    weights = [
        flat[end - a.size : end].reshape(a.shape) for a, end in zip(shapes, ends, strict=True)
    ]
    mean, square = np.zeros_like(flat), np.zeros_like(flat)
    epochs = math.ceil(schedule.steps * batch / len(samples))
    order = np.concatenate([rng.permutation(samples) for _ in range(epochs)])
    # Drawing a new mask for every batch would take longer than the batch itself.
    gain = 1 / (1 - schedule.dropout)
    masks = (rng.random((8 * batch, len(weights[2]))) >= schedule.dropout) * np.float32(gain)
    for step in range(schedule.steps):
        context.check()
        chosen = order[step * batch : (step + 1) * batch]
        blocks, extras = inputs(chosen)
        if schedule.noise:
            blocks += schedule.noise * rng.standard_normal((batch, 1, blocks.shape[2]), np.float32)
        start = rng.integers(7 * batch)
        result, first, second = forward(weights, blocks, extras, masks[start : start + batch])
        slope = gradient(result, chosen).astype(np.float32) / batch
        slopes = backward(weights, blocks, extras, first, second, slope, gain)
        progress = (step + 1) / schedule.steps
        rate = schedule.rate * min(10 * progress, (1.001 - progress) / 0.9)
        _adam(
            flat,
            np.concatenate([s.ravel() for s in slopes]),
            mean,
            square,
            step + 1,
            rate,
            schedule.decay,
        )
    return weights


def _adam(
    weights: Floats,
    slope: Floats,
    mean: Floats,
    square: Floats,
    step: int,
    rate: float,
    decay: float,
) -> None:
    mean *= 0.9
    mean += slope
    slope *= slope
    slope += 1e-16  # also keeps the squares from becoming denormal, which is slow
    square *= 0.99
    square += slope
    np.sqrt(square, out=slope)
    np.divide(mean, slope, out=slope)
    slope *= rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
    weights *= 1 - rate * decay
    weights -= slope
