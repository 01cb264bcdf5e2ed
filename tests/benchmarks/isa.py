"""Time ISA at the latent paper's size: `python -m tests.benchmarks.isa`."""

import time

import click
import numpy as np

from houghkit.components import Context
from houghkit.components.latent_tools import objective
from houghkit_plugins.latent.gradient import Gradient
from houghkit_plugins.latent.isa import ISA
from tests.plugins.latent.planted import make_instances, planted_hypotheses

INSTANCES, GROUPS, POSITIVES, NEGATIVES = 600, 3, 2_000, 25_000


@click.command()
@click.option("--epochs", default=40, show_default=True)
@click.option("--jobs", default=2, show_default=True)
@click.option("--disjoint", is_flag=True, help="Put each instance in one group.")
def main(epochs, jobs, disjoint):
    """Time ISA, and the gradient learner beside it, on votes with planted groups."""
    views = np.arange(INSTANCES) % GROUPS
    # Each epoch samples half of the negatives.
    training = planted_hypotheses(views, POSITIVES, 2 * NEGATIVES, seed=0)
    held_out = planted_hypotheses(views, POSITIVES, 2 * NEGATIVES, seed=1)
    instances = make_instances(INSTANCES, hypotheses=training)
    isa = ISA(GROUPS, generalised=not disjoint, epochs=epochs, negative_share=0.5)
    print(f"ISA evaluates {isa.particles * isa.epochs * isa.steps:,} matrices, on {jobs} jobs")
    print(f"marginal: held-out AP {objective(np.ones((1, INSTANCES)), held_out):.3f}")
    for learner in (isa, Gradient(GROUPS)):
        start = time.perf_counter()
        weights = learner.fit(instances, Context(jobs=jobs)).weights
        seconds = time.perf_counter() - start
        print(f"{learner.name}: held-out AP {objective(weights, held_out):.3f} in {seconds:.1f} s")


if __name__ == "__main__":
    main()
