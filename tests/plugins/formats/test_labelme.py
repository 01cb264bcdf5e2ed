import base64

from houghkit.pipeline.datasets import load_dataset
from tests.plugins.formats.labelled import (
    said,
    write,
    write_image,
)


def shape(kind, *points, **more):
    return {"label": "a", "shape_type": kind, "points": points, **more}


def test_shapes(tmp_path):
    write_image(tmp_path / "a.png")
    shapes = [
        shape("rectangle", (60, 20), (10, 70), flags={"difficult": True}),
        shape("circle", (50, 50), (53, 54)),
        shape("polygon", (1, 2), (9, 3), (5, 8), group_id=1),
        shape("point", (5, 5)),
        shape("polygon", (20, 20), (30, 20), (25, 40), group_id=1),
    ]
    data = load_dataset(write(tmp_path / "a.json", {"shapes": shapes, "imagePath": "gone.jpg"}))
    assert data[0].boxes.xyxy.tolist() == [[10, 20, 60, 70], [45, 45, 55, 55], [1, 2, 30, 40]]
    assert data[0].boxes.ignore.tolist() == [True, False, False]
    assert "shape 4" in said(data, "warning")


def test_an_embedded_image(tmp_path):
    image = write_image(tmp_path / "a.png")
    encoded = base64.b64encode(image.read_bytes()).decode()
    image.unlink()
    write(tmp_path / "a.json", {"shapes": [], "imagePath": "a.png", "imageData": encoded})
    assert load_dataset(tmp_path)[0].image().shape == (100, 200, 3)
