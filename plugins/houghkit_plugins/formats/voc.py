"""PASCAL VOC: an XML file per image."""

import re
from pathlib import Path
from typing import ClassVar
from xml.etree.ElementTree import Element

import attrs

from houghkit.data import Annotation, Dataset, DatasetBuilder, ImageFinder, parsing
from houghkit.data.folders import IMAGE_SUFFIXES, as_posix, bare_name, child, children, fold, walk
from houghkit.data.splits import choose_split
from houghkit.errors import DataError
from houghkit_plugins.formats.base import (
    PhotoFormat,
    any_fits,
    files_of_split,
    home_of,
    image_name,
    label_files,
)


@attrs.frozen
class Voc(PhotoFormat):
    """PASCAL VOC XML files, as LabelImg writes them."""

    name: ClassVar[str] = "voc"

    def recognises(self, path: Path) -> bool:
        return any_fits(path, {".xml"}, _is_annotation, depth=2)

    def read(self, path: Path, split: str | None, images: Path | None) -> Dataset:
        builder = DatasetBuilder(self.orientation)
        path = _root(path, split)
        folder = child(path, "Annotations") or path
        lists = _split_lists(path)
        if listed := bool(lists) and (split != "all" or split in lists):
            files = _listed_files(choose_split(lists, split, path), folder, builder)
        else:
            files = files_of_split(folder, label_files(folder, {".xml"}, depth=4), split)
        finder = ImageFinder(home_of(path), images, split)
        for file in files:
            with builder.reading(file):
                _read_file(file, image_name(file, folder), finder, builder)
        if not listed and path.is_dir():
            builder.name_unlabelled_images()
        return builder.build()


def _is_annotation(file: Path) -> bool:
    return re.search(r"<annotation[\s>]", parsing.peek(file), re.IGNORECASE) is not None


def _root(path: Path, split: str | None) -> Path:
    """The folder with the split lists, where `path` is VOCdevkit above it or Annotations in it."""
    if child(path, "ImageSets", "Annotations"):
        return path
    if split and fold(path.name) == "annotations" and child(path.parent, "ImageSets"):
        return path.parent
    roots = [Path(e) for e in children(path) if e.is_dir() and child(Path(e), "ImageSets")]
    if len(roots) > 1:
        raise DataError(f"{path} holds several datasets; give one: {', '.join(map(str, roots))}")
    return roots[0] if roots else path


def _split_lists(root: Path) -> dict[str, Path]:
    sets = child(root, "ImageSets")
    lists = (
        {file.stem: file for file in walk(child(sets, "Main") or sets, {".txt"})} if sets else {}
    )
    # `car_test.txt` flags the cars among the images of `test.txt`, and is no further split.
    return {
        name: file
        for name, file in lists.items()
        if name.rpartition("_")[2] not in lists.keys() - {name}
        or not re.match(r"\S+\s+-?[01]\s", parsing.peek(file, 256))
    }


def _listed_files(listing: Path, folder: Path, builder: DatasetBuilder) -> list[Path]:
    present = {
        fold(file.relative_to(folder).as_posix())[:-4]: file
        for file in walk(folder, {".xml"}, depth=3)
    }
    files = []
    with parsing.naming(listing):
        lines = parsing.read_lines(listing)
    for number, line in lines:
        with builder.reading(listing, f"line {number}"):
            written = as_posix(line.strip('"'))
            keys = (bare_name(name).removesuffix(".xml") for name in (str(written), written.name))
            if not (file := next((present[key] for key in keys if key in present), None)):
                raise DataError(f"{folder} has no XML file for {parsing.shown(line)}")
            files.append(file)
    return list(dict.fromkeys(files))


def _read_file(file: Path, own_name: str, finder: ImageFinder, builder: DatasetBuilder) -> None:
    root = parsing.read_xml(file)
    if root.tag != "annotation":
        raise DataError(f"it holds <{root.tag}>, not a VOC <annotation>")
    objects = []
    # Not `findall`: some tools wrap the objects. A <part> is no <object>, and so is left out.
    for number, element in enumerate(root.iter("object"), 1):
        with builder.reading(file, f"object {number}"):
            objects.append(_read_object(element, f"object {number}"))
    # <filename> goes stale when files are renamed or copied, so the XML file's name comes first.
    named = root.findtext("filename", "")
    suffix = as_posix(named).suffix if fold(as_posix(named).stem) == fold(file.stem) else ""
    own_name += suffix if suffix.lower() in IMAGE_SUFFIXES else ""
    image = finder.find(own_name, named, beside=file.parent)
    size = parsing.as_size(root.findtext("size/width"), root.findtext("size/height"))
    builder.add(file, image, objects, size)


def _read_object(element: Element, place: str) -> Annotation:
    box = element.find("bndbox")
    if box is None:
        raise DataError("<bndbox> is missing")
    x1, y1, x2, y2 = (
        parsing.as_number(box.findtext(tag), f"<{tag}>") for tag in ("xmin", "ymin", "xmax", "ymax")
    )
    return Annotation(
        place,
        (x1 - 1, y1 - 1, x2, y2),  # corners count from 1, and both lie inside the box
        parsing.as_name(element.findtext("name"), "<name>"),
        ignore=parsing.as_flag(element.findtext("difficult"), "<difficult>"),
        view=parsing.as_view(element.findtext("pose")),
    )
