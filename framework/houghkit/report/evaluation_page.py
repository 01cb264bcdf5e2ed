"""The page of `evaluate --report`."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from houghkit.components import Context, Evaluation
from houghkit.data import Dataset, Detections
from houghkit.pipeline import mistakes
from houghkit.report.crops import Crop, crop_uris
from houghkit.report.pages import write_page
from houghkit.report.plots import COLOURS, plot_uri, precision_recall_plot

#: The classes share so many crops of false alarms, and as many of missed objects,
CROPS = 240
#: but no class has more than this.
CROPS_PER_CLASS = 24
CROP_SIDE = 128
DETECTION_COLOUR, OBJECT_COLOUR = "#ff4d4d", "#19e6a1"


def write_evaluation_page(
    path: Path,
    title: str,
    verdicts: Mapping[str, Evaluation],
    found: Sequence[Detections],
    data: Dataset,
    thresholds: Mapping[str, float] | None,
    context: Context,
) -> None:
    """The verdicts on `found`, and its mistakes at the thresholds, or else at the best F1."""
    wrong = mistakes.find_mistakes(found, data, thresholds)
    count = min(max(CROPS // len(wrong), 1), CROPS_PER_CLASS)
    galleries = {
        label: [[_exhibit(row, data) for row in rows[:count]] for rows in (own.alarms, own.missed)]
        for label, own in wrong.items()
    }
    crops = [one["crop"] for pair in galleries.values() for shown in pair for one in shown]
    write_page(
        path,
        "evaluation.html",
        title,
        images=len(data),
        verdicts=verdicts,
        plots=[plot for name, verdict in verdicts.items() for plot in _plots(name, verdict)],
        wrong=wrong,
        kinds=mistakes.KINDS,
        overlap=mistakes.OVERLAP,
        touch=mistakes.TOUCH,
        learned=thresholds is not None,
        galleries=galleries,
        uris=dict(zip(crops, crop_uris(crops, data, CROP_SIDE, 0.25, context), strict=True)),
        colours={"detection": DETECTION_COLOUR, "object": OBJECT_COLOUR},
    )


def _exhibit(mistake: Any, data: Dataset) -> dict[str, Any]:
    image, kind, xyxy, score, place = mistake.item()
    sample, outlines, caption = data[int(image)], {}, mistakes.KINDS[kind]
    if place >= 0:
        outlines[OBJECT_COLOUR] = sample.boxes.xyxy[place]
    if kind == mistakes.MISSED:
        caption = f"scored only {score:.2f}" if math.isfinite(score) else "never found"
    else:
        outlines[DETECTION_COLOUR] = xyxy
        other = f": {sample.boxes.labels[place]}" if kind == mistakes.OTHER_CLASS else ""
        caption = f"{score:.2f} {caption}{other}"
    return {"crop": Crop(image, xyxy, outlines), "caption": caption, "file": sample.path.name}


def _plots(evaluator: str, verdict: Evaluation) -> list[dict[str, Any]]:
    """As many plots as it takes for no two curves in one to share a colour."""
    labels, plots = list(verdict.curves), []
    for start in range(0, len(labels), len(COLOURS)):
        own = labels[start : start + len(COLOURS)]
        axes = precision_recall_plot(dict(enumerate(verdict.curves[label] for label in own)))
        key = dict(zip(own, COLOURS, strict=False))
        plots.append({"evaluator": evaluator, "uri": plot_uri(axes), "key": key})
    return plots
