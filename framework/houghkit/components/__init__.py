"""The plugin API: one interface per kind of component, and the registry that finds them."""

from houghkit.components.base import API_VERSION, Component, Fitted, Learner, State
from houghkit.components.codebook import (
    BACKGROUND,
    Codebook,
    FittedCodebook,
    Matches,
    Patches,
    TrainingPatches,
)
from houghkit.components.context import Context
from houghkit.components.evaluator import Curve, Evaluation, Evaluator
from houghkit.components.features import Features
from houghkit.components.format import Format
from houghkit.components.hooks import hookimpl
from houghkit.components.hypotheses import Hypotheses
from houghkit.components.latent import Grouping, Instances, LabelledHypotheses, Latent
from houghkit.components.potential import Assignments, Gate, Observations, Potential
from houghkit.components.refiner import FittedRefiner, Refiner, Scene, Truth
from houghkit.components.registry import register
from houghkit.components.structuring import bounded

__all__ = [
    "API_VERSION",
    "BACKGROUND",
    "Assignments",
    "Codebook",
    "Component",
    "Context",
    "Curve",
    "Evaluation",
    "Evaluator",
    "Features",
    "Fitted",
    "FittedCodebook",
    "FittedRefiner",
    "Format",
    "Gate",
    "Grouping",
    "Hypotheses",
    "Instances",
    "LabelledHypotheses",
    "Latent",
    "Learner",
    "Matches",
    "Observations",
    "Patches",
    "Potential",
    "Refiner",
    "Scene",
    "State",
    "TrainingPatches",
    "Truth",
    "bounded",
    "hookimpl",
    "register",
]
