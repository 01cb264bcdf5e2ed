"""The codebook stage: a first fit, then rounds that learn from the model's own mistakes."""

import attrs
import numpy as np

from houghkit.components import Hypotheses, Truth
from houghkit.data.arrays import Floats
from houghkit.data.matching import best_matches
from houghkit.pipeline.model import Model
from houghkit.pipeline.scene import ImageScene
from houghkit.pipeline.search import settle
from houghkit.pipeline.stages.course import Course
from houghkit.pipeline.stages.heads import NO_BOXES, fit_heads
from houghkit.pipeline.stages.trials import Trials

#: A hypothesis that overlaps no box of its class by this much is on no labelled object.
ASTRAY = 0.3
#: How often the model looks for unlabelled objects; each look leaves its background cleaner.
SUSPECT_ROUNDS = 2
#: A stray hypothesis is a suspect from this share of a labelled object's typical votes.
SUSPECT_VOTES = 0.5
#: Partly labelled images are searched for this many times the usual number of hypotheses.
SUSPECT_BUDGET = 4


def fit_codebooks(course: Course) -> Model:
    config = course.config
    model, suspects, false_alarms = fit_heads(course), NO_BOXES, NO_BOXES
    for _ in range(SUSPECT_ROUNDS if config.objects.partly_labelled else 0):
        strays, votes, typical = _strays(
            Trials(course, model), len(course.examples), SUSPECT_BUDGET
        )
        suspects = strays[votes > SUSPECT_VOTES * typical[strays[:, 1].astype(int)]]
        model = fit_heads(ignoring(course, suspects))
    course = ignoring(course, suspects)
    for _ in range(config.patches.hard_rounds):
        strays, votes, typical = _strays(Trials(course, model), config.refining_images, 1)
        worst = np.argsort(-votes / typical[strays[:, 1].astype(int)], kind="stable")
        wanted = config.patches.objects * config.codebook.partitions
        false_alarms = np.vstack([strays[worst[:wanted]], false_alarms])
        model = fit_heads(course, false_alarms)
    return attrs.evolve(model, suspects=suspects)


def ignoring(course: Course, suspects: Floats) -> Course:
    """The course with further boxes that are neither objects nor background."""
    examples = list(course.examples)
    for index in np.unique(suspects[:, 0]).astype(int):
        example, own = examples[index], suspects[suspects[:, 0] == index]
        extra = (
            own[:, 2:],
            own[:, 1].astype(np.int32),
            np.ones(len(own), bool),
            np.zeros(len(own), bool),
        )
        columns = zip(attrs.astuple(example.truth, recurse=False), extra, strict=True)
        examples[index] = attrs.evolve(example, truth=Truth(*map(np.concatenate, columns)))
    return attrs.evolve(course, examples=examples)


def overlaps(hypotheses: Hypotheses, truth: Truth) -> Floats:
    """Each hypothesis's greatest overlap with a box of its class."""
    result = np.zeros(len(hypotheses))
    for label in np.unique(truth.labels):
        own = hypotheses.labels == label
        _, result[own] = best_matches(hypotheses.xyxy[own], truth.xyxy[truth.labels == label])
    return result


def _strays(trials: Trials, images: int, budget: int) -> tuple[Floats, Floats, Floats]:
    """The hypotheses on no labelled object, their votes, and each class's median on an object."""

    def look(index: int, scene: ImageScene) -> Floats:
        truth = trials.course.examples[index].truth
        counts = {label: budget * count for label, count in trials.budget(truth).items()}
        found = settle(trials.search(index, scene, counts), trials.model, scene.image.shape, ASTRAY)
        examples = np.full(len(found), index)
        return np.column_stack(
            [examples, found.labels, found.xyxy, found.votes, overlaps(found, truth)]
        )

    seen = np.vstack(
        [rows for _, rows in trials.visit(trials.first(images), look, "Finding mistakes")]
    )
    hits = [
        seen[(seen[:, 1] == c) & (seen[:, 7] > 0.5), 6] for c in range(len(trials.model.classes))
    ]
    typical = np.array([np.median(votes) if len(votes) else np.inf for votes in hits])
    strays = seen[seen[:, 7] < ASTRAY]
    return strays[:, :6], strays[:, 6], typical
