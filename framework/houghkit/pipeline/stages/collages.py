"""Scenes pasted together from a set of crops, which by themselves give nothing to search."""

import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import attrs
import numpy as np
from PIL import Image

from houghkit.components import Truth
from houghkit.data import Boxes, Dataset, Sample
from houghkit.data.arrays import Bytes, Floats
from houghkit.pipeline.stages.course import FOLDS, Course, are_crops
from houghkit.pipeline.stages.examples import Example, originals

#: A collage has this many places each way, and this many objects.
PLACES, OBJECTS = 4, 6
#: A crop is mirrored outward by this share of its sides and fades out there, to leave no seam.
FADE = 0.25
#: Each crop's size varies by up to this factor.
VARIETY = 1.25
#: Whole collages vary between these, so that no refiner takes the crops' size for the usual one.
ZOOMS = 0.6, 2.2


def searchable(course: Course) -> Course:
    """The course itself, or for a set of crops a course of collages, each from one fold."""
    crops = [example for example in course.examples if example.is_original]
    if course.folds is None or not are_crops(crops):
        return course
    objects = [crop for crop in crops if len(crop.truth.labels)]
    backgrounds = [crop for crop in crops if not len(crop.truth.labels)]
    place = np.median([crop.size for crop in objects], axis=0)
    place *= min(1, 2 * course.config.objects.size / math.sqrt(place.prod()))
    plans = []
    for fold in range(FOLDS):
        own, others = (
            [c for c in part if course.folds[c.image] == fold] for part in (objects, backgrounds)
        )
        for turn, start in enumerate(range(0, len(own), OBJECTS)):
            plans.append(
                (
                    turn,
                    fold,
                    own[start : start + OBJECTS],
                    others[turn :: math.ceil(len(own) / OBJECTS)][: 2 * OBJECTS] or backgrounds[:1],
                )
            )
    plans = sorted(plans, key=lambda plan: plan[:2])[: course.config.refining_images]
    read = functools.lru_cache(64)(course.read)

    def paste(index: int) -> Sample:
        _, _, shown, behind = plans[index]
        rng = course.context.rng("collage", index)
        zoom = math.exp(rng.uniform(*np.log(ZOOMS)))
        pixels, truth = _collage(shown, behind, place * zoom, read, rng)
        boxes = Boxes(truth.xyxy, np.array(course.classes)[truth.labels], truth.ignore, truth.crowd)
        return Sample(Path("collage"), boxes, (pixels.shape[1], pixels.shape[0]), pixels=pixels)

    data = Dataset(tuple(course.context.map(paste, range(len(plans)))), course.classes)
    examples, augment = originals(data, course.classes), course.config.augment
    mirrors = [
        example.mirror().retouched(augment, course.context.rng("retouch-collage", example.image))
        for example in examples
        if augment.mirror
    ]
    return attrs.evolve(
        course,
        data=data,
        examples=examples + mirrors,
        folds={index: plan[1] for index, plan in enumerate(plans)},
        sources=[[crop.image for crop in plan[2] + plan[3]] for plan in plans],
    )


def _collage(
    objects: Sequence[Example],
    backgrounds: Sequence[Example],
    place: Floats,
    read: Callable[[int], Bytes],
    rng: np.random.Generator,
) -> tuple[Bytes, Truth]:
    """Each object's crop at about the size `place`, among parts of the backgrounds."""
    pitch = place * (1 + 2 * FADE)
    width, height = np.ceil(pitch * PLACES).astype(int)
    first = read(objects[0].image)
    canvas = np.full((height, width, first.shape[2]), first.mean(), np.float32)
    across = math.ceil(PLACES * (1 + 2 * FADE))
    for spot in rng.permutation(across**2):
        pixels = read(backgrounds[int(rng.integers(len(backgrounds)))].image)
        size = place * VARIETY ** rng.uniform(0, 2)
        scale = max(2 ** rng.uniform(-1, 1), *(size / pixels.shape[1::-1]))
        sides = np.minimum(np.ceil(size / scale), pixels.shape[1::-1]).astype(int)
        left, top = rng.integers(pixels.shape[1::-1] - sides + 1)
        centre = (np.array(divmod(spot, across)) + 0.5) * place
        _paste(canvas, pixels[top : top + sides[1], left : left + sides[0]], centre, scale)
    boxes = []
    for example, spot in zip(objects, rng.permutation(PLACES**2), strict=False):
        scale = (place / example.size).min() * VARIETY ** rng.uniform(-1, 1)
        centre = (np.array(divmod(spot, PLACES)) + rng.uniform(0.42, 0.58, 2)) * pitch
        corner = _paste(canvas, read(example.image), centre, scale)
        boxes.append(example.truth.xyxy * scale + np.tile(corner, 2))
    columns = (
        np.concatenate([getattr(e.truth, name) for e in objects])
        for name in ("labels", "ignore", "crowd")
    )
    return np.rint(canvas).astype(np.uint8), Truth(np.vstack(boxes), *columns)


def _paste(canvas: Floats, crop: Bytes, centre: Floats, scale: float) -> Floats:
    """Blend a scaled crop into the canvas, and return where its corner went."""
    width, height = np.maximum(np.rint(np.array(crop.shape[1::-1]) * scale), 1).astype(int)
    bands = [Image.fromarray(band).resize((width, height)) for band in crop.transpose(2, 0, 1)]
    rim_x, rim_y = math.ceil(FADE * width), math.ceil(FADE * height)
    pixels = np.pad(
        np.dstack([np.asarray(band) for band in bands]),
        ((rim_y, rim_y), (rim_x, rim_x), (0, 0)),
        "symmetric",
    )
    ramps = (np.pad(np.ones(n), rim, "linear_ramp") for n, rim in ((height, rim_y), (width, rim_x)))
    alpha = np.outer(*ramps)[..., None]
    left, top = np.rint(centre - np.array(pixels.shape[1::-1]) / 2).astype(int)
    target = canvas[max(top, 0) : top + len(pixels), max(left, 0) : left + pixels.shape[1]]
    shown = np.s_[max(-top, 0) :, max(-left, 0) :]
    pixels, alpha = (part[shown][: len(target), : target.shape[1]] for part in (pixels, alpha))
    target += alpha * (pixels - target)
    return np.array([left + rim_x, top + rim_y], np.float64)
