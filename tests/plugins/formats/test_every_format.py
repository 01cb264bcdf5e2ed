import functools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from houghkit.data import parsing, require_usable
from houghkit.errors import DataError
from houghkit.pipeline.datasets import load_dataset
from tests.plugins.formats.labelled import CLASSES, OBJECTS, objects_of, write, write_dataset

FORMATS = ["voc", "coco", "yolo", "csv", "labelme"]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A format -> its dataset's folder, a label file to spoil, and that file's bytes."""

    @functools.cache
    def make(format):
        root = tmp_path_factory.mktemp(format) / "data"
        file = write_dataset(root, format.removesuffix("-yaml"))
        file = root / "data.yaml" if format.endswith("yaml") else file
        return root, file, file.read_bytes()

    return make


def usable(root, format):
    """The dataset, or None after an error that names a file of it."""
    try:
        data = load_dataset(root, format=format.removesuffix("-yaml"))
        require_usable(data)
    except DataError as error:
        message = str(error)
    else:
        for sample in data:
            starts, ends = np.hsplit(sample.boxes.xyxy, 2)
            assert ((starts >= 0) & (starts < ends) & (ends <= sample.size)).all()
            assert set(sample.boxes.labels) <= set(data.classes)
        return data
    assert str(root) in message
    return None


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf\r\n"])
def test_each_format_is_recognised_and_gives_the_same(written, format, start):
    root, file, original = written(format)
    file.write_bytes(start + original.replace(b"\n", b" \r\n\r\n" if start else b"\n"))
    data = load_dataset(root)
    assert (objects_of(data), list(data.classes), data.problems) == (OBJECTS, CLASSES, ())


@pytest.mark.parametrize("format", [*FORMATS, "yolo-yaml"])
@settings(max_examples=80)
@given(st.data())
def test_damaged_bytes_give_valid_boxes_or_a_clear_error(written, format, drawn):
    root, file, original = written(format)
    start = drawn.draw(st.integers(0, len(original)))
    length = drawn.draw(st.sampled_from([0, 1, 5, 10_000]))
    junk = st.sampled_from(
        [b"nan", b"-", b"e999", b'"', b"\0", b",", b"\n", b"[", b"/", b"9" * 5000]
    )
    file.write_bytes(original[:start] + drawn.draw(junk | st.binary()) + original[start + length :])
    usable(root, format)


@pytest.mark.parametrize("format", ["voc", "coco", "labelme"])
@given(st.floats(0, 1, exclude_max=True))
def test_a_file_cut_short_is_an_error(written, format, share):
    root, file, original = written(format)
    file.write_bytes(original[: int(share * len(original))])
    assert usable(root, format) is None


@pytest.mark.parametrize("format", ["coco", "labelme"])
@settings(max_examples=150)
@given(st.data())
def test_a_json_value_of_any_type_gives_valid_boxes_or_a_clear_error(written, format, drawn):
    root, file, original = written(format)
    parent = content = json.loads(original)
    while True:
        key = drawn.draw(
            st.sampled_from(list(parent if type(parent) is dict else range(len(parent))))
        )
        if not isinstance(parent[key], dict | list) or drawn.draw(st.integers(0, 5)) == 5:
            break
        parent = parent[key]
    odd = st.sampled_from([None, True, [], {}, [[]], "", "\0", "\ud800", "x" * 999, 10**400])
    parent[key] = drawn.draw(odd | st.floats() | st.text())
    file.write_text(json.dumps(content))
    usable(root, format)


@pytest.mark.parametrize(
    ("format", "text", "cause"),
    [
        ("voc", "<annotation>" + "<a>" * 10**5, "nested"),
        ("voc", '<!DOCTYPE a [<!ENTITY e "x">]><annotation>&e;</annotation>', "entities"),
        ("coco", '{"images": ' + "[" * 10**5, "nested"),
        ("labelme", '{"shapes": ' + "[" * 10**5, "nested"),
        ("yolo-yaml", "names:\n" + "- " * 10**4, "nested"),
    ],
    ids=lambda value: value[:10],
)
def test_nesting_is_limited(written, format, text, cause):
    root, file, _ = written(format)
    write(file, text)
    with pytest.raises(DataError, match=cause):
        require_usable(load_dataset(root, format=format.removesuffix("-yaml")))


@pytest.mark.parametrize("format", FORMATS)
def test_size_is_limited(tmp_path, format):
    with write_dataset(tmp_path, format).open("ab") as file:
        file.truncate(parsing.MAX_DATASET_BYTES + 1)
    with pytest.raises(DataError, match="larger than the limit"):
        require_usable(load_dataset(tmp_path, format=format))


def test_the_four_copies_of_voc100_agree_to_a_pixel(real_data):
    root = real_data("voc100")
    first, *others = (load_dataset(root / name) for name in ("coco.json", "voc", "yolo", "labelme"))
    truth = objects_of(first)
    assert (len(truth), sum(map(len, truth.values()))) == (100, 273)
    for other in others:
        assert objects_of(other).keys() == truth.keys()
        for name, objects in objects_of(other).items():
            left = list(truth[name])
            for label, *box in objects:
                gaps = [np.abs(np.subtract(t[1:], box)).max() + 9 * (t[0] != label) for t in left]
                assert min(gaps) <= 1.001
                del left[np.argmin(gaps)]
            assert not left
