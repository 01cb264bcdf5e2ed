"""One small dataset, written in each format."""

import json

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 200, 100
OBJECTS = {
    "a.png": [("cat", 10, 20, 60, 70), ("dög", 100, 10, 150, 90)],
    "b é.png": [("cat", 0, 0, 50, 25)],
    "empty.png": [],
}
CLASSES = ["cat", "dög"]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    path.write_bytes(text.encode())
    return path


def write_image(path, size=(WIDTH, HEIGHT), orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[274] = orientation
    Image.new("RGB", size, "grey").save(path, exif=exif)
    return path


def voc_object(label, *corners, extra=""):
    tags = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
    box = "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags)
    return f"<object>{extra}<name>{label}</name><bndbox>{box}</bndbox></object>\n"


def voc_file(name, *objects, size=(WIDTH, HEIGHT)):
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{name}</filename>\n{sides}\n{''.join(objects)}</annotation>"


def coco_content():
    rows = [(i, found) for i, objects in enumerate(OBJECTS.values(), 11) for found in objects]
    return {
        "images": [{"id": i, "file_name": name} for i, name in enumerate(OBJECTS, 11)],
        "categories": [{"id": 3, "name": "cat"}, {"id": 7, "name": "dög"}],
        "annotations": [
            {"image_id": i, "category_id": 3 if label == "cat" else 7, "bbox": [x, y, u - x, v - y]}
            for i, (label, x, y, u, v) in rows
        ],
    }


def write_dataset(root, format):
    """Write `OBJECTS` with its images, and return the file with the labels of a.png."""
    for name, objects in OBJECTS.items():
        stem = write_image(root / "images" / name).stem
        if format == "voc":
            parts = [voc_object(label, x + 1, y + 1, u, v) for label, x, y, u, v in objects]
            write(root / "Annotations" / f"{stem}.xml", voc_file(name, *parts))
        elif format == "labelme":
            shapes = [
                {"label": label, "points": [box[:2], box[2:]], "shape_type": "rectangle"}
                for label, *box in objects
            ]
            content = {"shapes": shapes, "imagePath": f"..\\images\\{name}"}
            write(root / "labels" / f"{stem}.json", content)
        elif format == "yolo":
            rows = [
                f"{CLASSES.index(label)} {(x + u) / 2 / WIDTH} {(y + v) / 2 / HEIGHT} "
                f"{(u - x) / WIDTH} {(v - y) / HEIGHT}\n"
                for label, x, y, u, v in objects
            ]
            write(root / "labels" / f"{stem}.txt", "".join(rows))
    if format == "coco":
        return write(root / "labels.json", coco_content())
    if format == "csv":
        rows = [(name, *row) for name, objects in OBJECTS.items() for row in objects or [[""] * 5]]
        lines = ["image,label,xmin,ymin,xmax,ymax", *(",".join(map(str, row)) for row in rows)]
        return write(root / "labels.csv", "\n".join(lines) + "\n")
    if format == "yolo":
        write(root / "data.yaml", "train: images\nnc: 2\nnames: [cat, dög]\n")
    return next(root.glob("[Al]*/a.*"))


def objects_of(data):
    return {
        sample.path.name: [
            (label, *box)
            for label, box in zip(
                sample.boxes.labels.tolist(), np.round(sample.boxes.xyxy, 3).tolist(), strict=True
            )
        ]
        for sample in data
    }


def said(data, severity):
    return "\n".join(str(problem) for problem in data.problems if problem.severity == severity)
