import base64
import functools
import io
import json
import re
from pathlib import Path

import attrs
import numpy as np
import pytest
from PIL import Image

import houghkit
from houghkit.components import Context
from houghkit.errors import DataError
from houghkit.report import evaluation_page, explanation_page
from houghkit.report.evaluation_page import write_evaluation_page
from tests.browser import probe
from tests.support import tiny_detector, tiny_scenes, train_tiny, unseen_image

LABEL, FILE = "</script><b>$^$ &amp;", "<!--<script><img src=x>\"'"

SELECTING = """
const story = () => ({
  heading: texts("#heading")[0],
  row: document.querySelector("#list").selectedIndex,
  box: texts("#boxes .selected"),
  map: texts("#class :checked")[0],
  shown: all("#maps image").findIndex(map => map.getAttribute("display") !== "none"),
  dots: all("#patches circle").length,
  examples: texts("#examples figcaption"),
  mirrored: all("#examples img").map(img => getComputedStyle(img).transform !== "none"),
  votes: rows("#votes").map(row => row[0]),
  steps: rows("#steps").map(row => row.slice(0, 3)),
});
const stories = [story()], list = document.querySelector("#list");
const second = all("#boxes rect").find(rect => rect.textContent.startsWith("2."));
const { x, y, width, height } = second.getBoundingClientRect();
document.elementFromPoint(x + width / 2, y + height / 2).dispatchEvent(new MouseEvent("click"));
stories.push(story());
document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true }));
stories.push(story());
list.selectedIndex = list.length - 1;
list.dispatchEvent(new Event("change"));
return [[...stories, story()], all("b, img[src=x]").length];
"""


@functools.cache
def oddly_named(seed):
    def renamed(sample):
        labels = np.where(sample.boxes.labels == "car", LABEL, sample.boxes.labels)
        boxes = attrs.evolve(sample.boxes, labels=labels)
        return attrs.evolve(sample, path=Path(FILE + sample.path.name), boxes=boxes)

    return houghkit.Dataset(tuple(map(renamed, tiny_scenes(seed=seed))), ("fish", LABEL, "owl"))


def constant(page, name):
    return json.loads(re.search(f"const {name} = (.*);", page.read_text(encoding="utf-8"))[1])


def test_a_reader_selects_detections_in_a_browser(tmp_path):
    data, page = oddly_named(0), tmp_path / "why.html"
    detector = train_tiny({"potentials": ["entropy"]}, data)
    sample = next(s for s in data if LABEL in s.boxes.labels and len(s.boxes) == 3)
    why = houghkit.explain(detector, sample.image(), page, data=data)
    found = list(why.detections)
    assert LABEL in why.detections.labels
    stories, injected = probe(page, SELECTING)
    assert injected == 0
    for story, index in zip(stories, [0, 1, 0, 2], strict=True):
        one, trace = found[index], why.trace(index)
        name, examples = f"{index + 1}. {one.label}, {one.score:.2f}", list(trace.examples)[:8]
        assert story == {
            "heading": name,
            "row": index,
            "box": [name],
            "map": one.label,
            "shown": detector.classes.index(one.label),
            "dots": min(len(one.support), explanation_page.PATCHES),
            "examples": [
                f"{trace.examples[e]:.1%}\n{e.file}\nobject {e.place + 1}"
                + ", mirrored" * e.mirrored
                for e in examples
            ],
            "mirrored": [example.mirrored for example in examples],
            "votes": ["all votes", "after entropy", "left by better peaks"],
            "steps": [
                ["voting", one.label, f"{np.log(trace.votes):.2f}"],
                ["calibration", one.label, f"{one.score:.2f}"],
            ],
        }


def test_a_page_without_detections_still_shows_the_votes(tmp_path):
    houghkit.explain(tiny_detector(), unseen_image(), tmp_path / "why.html", min_score=1)
    script = 'return [texts("h2"), all("#maps image[display=inline]").length]'
    assert probe(tmp_path / "why.html", script) == [["No detections"], 1]


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (60, 80, 3)])
def test_any_blank_image_gets_a_page(tmp_path, shape):
    why = houghkit.explain(tiny_detector(), np.zeros(shape, np.uint16), tmp_path / "why.html", 0)
    assert len(constant(tmp_path / "why.html", "detections")) == len(why.detections)


def test_crops_show_the_right_objects_of_some_classes_in_any_order(tmp_path):
    data, page = tiny_scenes(), tmp_path / "why.html"
    detector = train_tiny(data=data.select_classes("owl"))

    def painted(sample):
        pixels = np.zeros_like(sample.image())
        for x1, y1, x2, y2 in sample.boxes.xyxy[sample.boxes.labels == "owl"].astype(int):
            pixels[y1:y2, x1:x2] = 255
        return attrs.evolve(sample, pixels=pixels)

    others = attrs.evolve(data, samples=tuple(map(painted, data[::-1])))
    houghkit.explain(detector, unseen_image(), page, 0, data=others)
    crops = constant(page, "crops")
    assert len(crops) > 2
    for uri in crops:
        assert np.mean(Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))) > 180


def test_other_data_than_the_training_data_is_refused(tmp_path):
    data = tiny_scenes()

    def with_boxes(change):
        return attrs.evolve(
            data, samples=tuple(attrs.evolve(s, boxes=change(s.boxes)) for s in data)
        )

    for message, other in {
        "no image named": data[1:],
        "several images named": data[[5, 4, 3, 2, 1, 0, 0]],
        "object . of scene.* is no '": with_boxes(lambda boxes: boxes[:1]),
        "shapes": with_boxes(lambda boxes: attrs.evolve(boxes, xyxy=boxes.xyxy * [1, 0.9, 1, 0.9])),
    }.items():
        with pytest.raises(DataError, match=message):
            houghkit.explain(tiny_detector(), unseen_image(), tmp_path / "why.html", data=other)


def test_the_evaluation_shows_a_bounded_number_of_mistakes(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation_page, "CROPS", 6)
    data, page = oddly_named(1), tmp_path / "report.html"
    strays = [[0, 0, 0, 0], [-1e12, -5, 1e12, -1], [900, 900, 950, 950]]
    found = []
    for boxes in (sample.boxes for sample in data):
        own = boxes[boxes.labels != "owl"]
        found.append(
            houghkit.Detections(
                [*strays, *own.xyxy],
                [0.9, 0.8, 0.7] + [0.6] * len(own),
                [LABEL] * 3 + [*own.labels],
            )
        )
    verdicts = {"voc12": houghkit.evaluate(found, data)}
    write_evaluation_page(page, FILE, verdicts, found, data, None, Context(jobs=1))
    figures, errors, captions, title = probe(
        page, 'return [rows("#figures"), rows("#errors"), texts(".crops figcaption"), texts("h1")]'
    )
    assert [row[0] for row in figures] == ["class", "fish", LABEL, "owl", "(all)"]
    assert (figures[1][1], figures[3][1], title) == ("100.0%", "0.0%", [FILE])
    owls = str(sum(np.sum(sample.boxes.labels == "owl") for sample in data))
    assert errors[2][4:9] == ["0", "0", "0", "18", "0"]
    assert errors[3][2:9] == [owls, "0", "0", "0", "0", "0", owls]
    assert [caption.split(FILE)[0] for caption in captions] == (
        ["0.90 background"] * 2 + ["never found"] * 2
    )
