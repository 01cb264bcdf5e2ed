"""Box regression."""

from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Context, Fitted, Hypotheses, Scene, Truth, bounded
from houghkit.data.arrays import Floats, Ints
from houghkit.errors import DataError
from houghkit_plugins.refiners.boxes import balanced, closest, jittered, moved, moves_between
from houghkit_plugins.refiners.ensemble import Ensemble, NetworkRefiner
from houghkit_plugins.refiners.looks import Looks

#: Boxes that overlap an object by less than this are not taught to reach it.
REACH = 0.35
#: The size of a usual move, in which the networks' outputs are counted.
UNIT = 0.15


@attrs.frozen(eq=False)
class FittedRegression(Ensemble):
    rounds: int = bounded(1, 1, 16)

    def refine(self, hypotheses: Hypotheses, scene: Scene) -> Hypotheses:
        xyxy = hypotheses.xyxy
        for _ in range(self.rounds):
            xyxy = moved(xyxy, (UNIT * self.predict(scene, xyxy, hypotheses.labels)).clip(-1, 1))
        return attrs.evolve(hypotheses, xyxy=xyxy)


@attrs.frozen
class BoxRegression(NetworkRefiner):
    """Moves each box onto its object, from the features in and around it.

    Attributes:
        rounds: how many times a box is looked at and moved.
    """

    name: ClassVar[str] = "box-regression"
    fitted: ClassVar[type[Fitted]] = FittedRegression
    reads_votes: ClassVar[bool] = False

    rounds: int = bounded(2, 1, 16)

    def observe(
        self, hypotheses: Hypotheses, scene: Scene, truth: Truth, context: Context
    ) -> tuple[Looks, Floats]:
        rng = context.rng()
        near, classes = jittered(truth, self.jitters, self.per_image, self.spread, rng)
        xyxy, labels = np.vstack([hypotheses.xyxy, near]), np.append(hypotheses.labels, classes)
        places, overlaps = closest(xyxy, labels, truth)
        chosen = np.flatnonzero(overlaps > REACH)
        chosen = chosen[~truth.ignore[places[chosen]]]
        chosen = chosen[balanced(labels[chosen], self.per_image, rng)]
        moves = moves_between(xyxy[chosen], truth.xyxy[places[chosen]])
        return self.view.record(scene, xyxy[chosen], labels[chosen]), moves / UNIT

    def fit(
        self, observations: Sequence[tuple[Looks, Floats]], n_classes: int, context: Context
    ) -> FittedRegression:
        looks, moves = zip(*observations, strict=True)
        targets = np.concatenate(moves)
        if not len(targets):
            raise DataError(f"{self} got no box near an object: raise its 'jitters'")

        def huber(samples: Ints, outputs: Floats) -> Floats:
            slope: Floats = (outputs - targets[samples]).clip(-0.5, 0.5)
            return slope

        fields = self.train(Looks.join(looks), n_classes, 4, huber, context)
        return FittedRegression(**fields, rounds=self.rounds)
