"""The page of `houghkit explain`."""

import functools
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from houghkit.components import Context
from houghkit.data import Dataset, load_image
from houghkit.data.arrays import Floats
from houghkit.data.detections import Detection
from houghkit.pipeline.detector import Detector, ImageSource
from houghkit.pipeline.explanation import Explanation, Trace, explain_image
from houghkit.report.crops import crop_uris
from houghkit.report.drawing import class_colour, displayable
from houghkit.report.pages import check_page_path, image_uri, write_page
from houghkit.report.training_crops import training_crops

#: A page holds at most so many detections, patches and examples of each, and crops in all.
DETECTIONS, PATCHES, EXAMPLES, CROPS = 1000, 300, 8, 1000
PICTURE_SIDE, CROP_SIDE = 2400, 96

#: Red, green, blue and opacity, from no votes to a class's most.
_HEAT = np.array(
    [
        (8, 6, 30, 130),
        (90, 20, 120, 160),
        (215, 65, 75, 195),
        (250, 160, 20, 220),
        (255, 255, 200, 240),
    ]
)


def explain(
    detector: Detector,
    image: ImageSource,
    path: str | PathLike[str],
    min_score: float | None = None,
    jobs: int | None = None,
    *,
    scale: float = 1.0,
    data: Dataset | None = None,
) -> Explanation:
    """Write an HTML page that shows why the detector finds what it does in an image.

    Args:
        image, min_score, jobs, scale: as in `Detector.detect`.
        data: the training data, to show the examples that voted as pictures. A model holds
            only their names.
    """
    file = Path(image) if isinstance(image, str | PathLike) else None
    check_page_path(Path(path), filter(None, [file]))
    sources = {} if data is None else training_crops(detector.model, data)
    context = Context(jobs=jobs)
    explanation = explain_image(detector, image, min_score, context, scale)
    shown = list(explanation.detections[:DETECTIONS])
    traces = [explanation.trace(index) for index in range(len(shown))]
    voters = [(one.image, one.place) for trace in traces for one in list(trace.examples)[:EXAMPLES]]
    pictured = [key for key in dict.fromkeys(voters) if key in sources][:CROPS]
    crops = [sources[key] for key in pictured]
    describe = functools.partial(_describe, detector, {key: i for i, key in enumerate(pictured)})

    picture = displayable(load_image(file) if file else np.asarray(image))
    size = picture.size
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    write_page(
        Path(path),
        "explanation.html",
        f"Explanation: {file.name}" if file else "Explanation",
        size=size,
        picture=image_uri(picture),
        maps={
            label: {"uri": _heat_uri(votes), "most": float(votes.max())}
            for label, votes in explanation.vote_maps.items()
        },
        total=len(explanation.detections),
        min_score=min_score,
        pictured=data is not None,
        has_potentials=bool(detector.config.potentials),
        detections=list(map(describe, shown, traces)),
        crops=[] if data is None else crop_uris(crops, data, CROP_SIDE, 0.05, context),
    )
    return explanation


def _describe(
    detector: Detector, crops: dict[tuple[int, int], int], found: Detection, trace: Trace
) -> dict[str, Any]:
    """One detection, as the page's script takes it."""
    voted = detector.classes.index(trace.label)
    learned = detector.model.classes[voted]
    name = dict(enumerate(learned.record.get("names", ()))).get(trace.group)
    patches = found.support[np.argsort(-found.support["weight"], kind="stable")[:PATCHES]]
    gates = ["all votes", *(f"after {one.name}" for one in detector.config.potentials)]
    return {
        "label": found.label,
        "colour": "rgb({} {} {})".format(*class_colour(found.label, detector.classes)),
        "score": found.score,
        "threshold": detector.thresholds[found.label],
        "xyxy": _rounded(found.xyxy),
        "map": voted,
        "group": f"{trace.group}{f' ({name})' if name else ''}",
        "groups": len(learned.latent),
        "supporters": len(found.support),
        "patches": [
            [*_rounded(place), round(weight / float(patches["weight"][0]), 2)]
            for *place, weight in patches.tolist()
        ],
        "votes": [*zip(gates, trace.gated, strict=False), ("left by better peaks", trace.votes)],
        "voters": len({(one.image, one.place) for one in trace.examples}),
        "examples": [
            {
                "file": one.file,
                "number": one.place + 1,
                "mirrored": one.mirrored,
                "share": f"{share:.1%}",
                "crop": crops.get((one.image, one.place)),
            }
            for one, share in list(trace.examples.items())[:EXAMPLES]
        ],
        "steps": [step._replace(xyxy=_rounded(step.xyxy))._asdict() for step in trace.steps],
    }


def _rounded(values: Sequence[float]) -> tuple[float, ...]:
    return tuple(round(value, 1) for value in values)


def _heat_uri(votes: Floats) -> str:
    shares = np.linspace(0, 1, 64)
    palette = [np.interp(shares, np.linspace(0, 1, len(_HEAT)), part) for part in _HEAT.T]
    steps = np.rint(votes * (len(shares) - 1) / (votes.max() or 1))
    picture = Image.fromarray(steps.astype(np.uint8))
    picture.putpalette(np.column_stack(palette).astype(np.uint8).tobytes(), "RGBA")
    return image_uri(picture, "png")
