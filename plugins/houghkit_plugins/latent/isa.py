"""Algorithm 1 of the latent paper: interacting simulated annealing.

A particle is only its matrix. Particles stay in the order of their family tree, so neighbours
differ in few elements, and each thread carries one set of scores from particle to particle.
"""

import math
from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Context, Grouping, LabelledHypotheses, bounded
from houghkit.components.latent_tools import FULL, as_weights, epoch_record, objective
from houghkit.data.arrays import Array, Bytes, Floats, Ints
from houghkit_plugins.latent._objective import Objective
from houghkit_plugins.latent.ranking import RankingLearner


@attrs.frozen
class ISA(RankingLearner):
    """Learns the groups that maximise average precision, by interacting simulated annealing.

    Of each epoch's best particle, it returns the best on all hypotheses. `record["ap_by_epoch"]`
    has their APs on all hypotheses, and `weights_by_epoch` reads their matrices from the record.

    Attributes:
        groups: how many groups to learn, if there are that many instances.
        generalised: whether weights range over 0..1; otherwise each instance is in one group.
        particles: how many matrices are searched at once.
        epochs: how many samples of the hypotheses are drawn.
        steps: rounds of perturbation and selection in an epoch.
        perturbations: the most elements that a step changes; divided by the root of the epoch.
        cooling: how much β, the sharpness of selection, grows with each step.
        survival: ε, the chance that the best particle stays without being drawn again.
        negative_share: the share of the negatives in an epoch's sample, which has all positives.
        min_negatives: the fewest negatives in a sample, if there are that many.
    """

    name: ClassVar[str] = "isa"

    generalised: bool = True
    particles: int = bounded(500, 1)
    epochs: int = bounded(40, 1)
    steps: int = bounded(40, 1)
    perturbations: int = bounded(10, 1)
    cooling: float = bounded(20.0, 0)
    survival: float = bounded(0.6, 0, 1)
    negative_share: float = bounded(0.05, 0, 1)
    min_negatives: int = bounded(2000, 1)

    def search(self, hypotheses: LabelledHypotheses, groups: int, context: Context) -> Grouping:
        rng = context.rng(self.name)
        particles = self.initialise(groups, hypotheses.votes.shape[1], rng)
        scale = vote_scale(hypotheses)
        n_positive = int(hypotheses.positive.sum())
        history, precisions = [], []
        with context.bar("Learning groups", self.epochs) as advance:
            for epoch in range(1, self.epochs + 1):
                votes = quantise(hypotheses, self.sample(hypotheses, rng), scale)
                threads = min(context.jobs, self.particles)
                objectives = [Objective(votes, n_positive, groups) for _ in range(threads)]
                for step in range(1, self.steps + 1):
                    self.perturb(particles, epoch, rng)
                    values = evaluate(objectives, particles, context)
                    best = particles[values.argmax()].copy()
                    beta = self.cooling * (epoch * self.steps + step)
                    particles = particles[self.select(values, beta, rng)]
                history.append(best)
                precisions.append(objective(as_weights(best), hypotheses))
                advance()
        record = epoch_record(np.stack(history), precisions)
        return Grouping(as_weights(history[np.argmax(precisions)]), record)

    def initialise(self, groups: int, instances: int, rng: np.random.Generator) -> Bytes:
        """Random (particles, groups, instances) matrices."""
        if self.generalised:
            return rng.integers(FULL + 1, size=(self.particles, groups, instances), dtype=np.uint8)
        labels = rng.integers(groups, size=(self.particles, 1, instances))
        particles: Bytes = (labels == np.arange(groups)[:, None]) * np.uint8(FULL)
        return particles

    def sample(self, hypotheses: LabelledHypotheses, rng: np.random.Generator) -> Ints:
        """The rows of an epoch's hypotheses, the positives first."""
        negatives = np.flatnonzero(~hypotheses.positive)
        wanted = max(round(self.negative_share * len(negatives)), self.min_negatives)
        chosen = np.sort(rng.permutation(negatives)[:wanted])
        return np.concatenate([np.flatnonzero(hypotheses.positive), chosen])

    def perturb(self, particles: Bytes, epoch: int, rng: np.random.Generator) -> None:
        """Give a few of each particle's elements a random weight, or instances a random group."""
        most = math.ceil(self.perturbations / math.sqrt(epoch))
        changes = rng.integers(1, most + 1, len(particles))
        for done in range(most):
            which = np.flatnonzero(changes > done)
            groups, instances = (rng.integers(n, size=len(which)) for n in particles.shape[1:])
            if self.generalised:
                particles[which, groups, instances] = rng.integers(FULL + 1, size=len(which))
            else:
                particles[which, :, instances] = 0
                particles[which, groups, instances] = FULL

    def select(self, values: Floats, beta: float, rng: np.random.Generator) -> Ints:
        """The next particles' parents, sorted so that relatives stay side by side."""
        fitness = np.exp(beta * (values - values.max()))
        stays = rng.random(len(values)) < self.survival * fitness
        drawn = rng.choice(len(values), len(values), p=fitness / fitness.sum())
        return np.sort(np.where(stays, np.arange(len(values)), drawn))


def vote_scale(hypotheses: LabelledHypotheses) -> float:
    """The largest power of two that keeps a vote within 16 bits and a score within 31."""
    votes = hypotheses.votes
    room = 2**23 - votes.shape[1]  # rounding adds up to a half for each instance
    limit = min(65535 / float(votes.max()), room / float(votes.sum(axis=1).max()))
    return 2.0 ** math.floor(math.log2(limit))


def quantise(hypotheses: LabelledHypotheses, rows: Ints, scale: float) -> Array:
    """Some hypotheses' votes as a dense uint16 array, (instances, rows)."""
    dense = np.empty((hypotheses.votes.shape[1], len(rows)), np.uint16)
    for first in range(0, len(rows), 512):
        block = slice(first, first + 512)
        dense[:, block] = np.rint(hypotheses.votes[rows[block]].toarray() * scale).T
    return dense


def evaluate(objectives: list[Objective], particles: Bytes, context: Context) -> Floats:
    """Each particle's objective. Every thread takes one run of relatives."""

    def run(task: tuple[Objective, Bytes]) -> Floats:
        measure, family = task
        values = []
        for first in range(0, len(family), 64):
            context.check()
            values.append(measure(family[first : first + 64]))
        return np.concatenate(values)

    families = np.array_split(particles, len(objectives))
    return np.concatenate(context.map(run, list(zip(objectives, families, strict=True))))
