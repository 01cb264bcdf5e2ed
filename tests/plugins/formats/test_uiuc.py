import pytest

from houghkit.errors import DataError
from houghkit.pipeline.datasets import load_dataset
from tests.plugins.formats.labelled import (
    objects_of,
    said,
    write,
    write_image,
)


def test_crops_and_windows_that_stick_out(tmp_path):
    for name in ("pos-0", "neg-0"):
        write_image(tmp_path / "TrainImages" / f"{name}.png", (100, 40))
    for folder in ("TestImages", "TestImages_Scale"):
        write_image(tmp_path / folder / "test-0.png")
    write(tmp_path / "trueLocations.txt", "0: (70,-5) (1, 2)\n")
    write(tmp_path / "trueLocations_Scale.txt", "0: (67,-1,150)\n1: (2,3\n")
    with pytest.raises(DataError, match="test, test-scale, train"):
        load_dataset(tmp_path)
    train, test, scaled = (load_dataset(tmp_path, s) for s in ("train", "test", "test-scale"))
    assert objects_of(train) == {"neg-0.png": [], "pos-0.png": [("car", 0, 0, 100, 40)]}
    assert test[0].boxes.xyxy.tolist() == [[-5, 70, 95, 110], [2, 1, 102, 41]]
    assert scaled[0].boxes.xyxy.tolist() == [[-1, 67, 149, 127]]
    assert "line 2" in said(scaled, "error")
