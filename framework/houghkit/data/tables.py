"""Tables of boxes: reading them as people save them, and writing them for spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from houghkit.data import parsing
from houghkit.data.files import atomic_write
from houghkit.errors import DataError

#: What a column holds -> its usual names, the surest first, in lower case without punctuation.
_COLUMNS = {
    "image": "filename imagepath filepath imagefile imagename image imgpath imgname img file path "
    "imageid frame photo name",
    "label": "classname labelname categoryname class label category species object type name "
    "classid categoryid labels",
    "xmin": "xmin x1 left minx xtl bboxxmin bboxleft",
    "ymin": "ymin y1 top miny ytl bboxymin bboxtop",
    "xmax": "xmax x2 right maxx xbr bboxxmax",
    "ymax": "ymax y2 bottom maxy ybr bboxymax",
    "x": "bboxx boxx x bx",
    "y": "bboxy boxy y by",
    "cx": "xcenter xcentre centerx centrex cx xc",
    "cy": "ycenter ycentre centery centrey cy yc",
    "w": "bboxwidth boxwidth bboxw boxw w width",
    "h": "bboxheight boxheight bboxh boxh h height",
    "image_width": "imagewidth imgwidth width",
    "image_height": "imageheight imgheight height",
    "score": "score confidence conf probability",
    "ignore": "ignore difficult",
    "crowd": "iscrowd crowd isgroupof",
    "view": "view pose",
    "split": "split subset set",
}
_LAYOUTS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("xmin", "ymin", "w", "h"),
    ("cx", "cy", "w", "h"),
    ("x", "y", "w", "h"),
)
_SEPARATORS = ",;\t| "
_TITLE_LINES = 50
#: What a spreadsheet would run as a formula, or rewrite as a number or date. Whole numbers
#: such as 12 come through unchanged.
_NOT_TEXT = re.compile(r"'*(\s*[=+\-@\t\r]|(?!(0|[1-9]\d{0,10})\Z)\d[\d .,:/%eE-]*\Z)")


@attrs.frozen
class Table:
    """A header, and the text below it.

    Attributes:
        columns: what a column holds (a key of `_COLUMNS`) -> its position.
        layout: the four columns that give a box.
    """

    header: list[str]
    columns: dict[str, int]
    layout: tuple[str, ...]
    separator: str
    header_line: int
    body: str = attrs.field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Table":
        lines = text.split("\n", _TITLE_LINES)
        for number, line in enumerate(lines[:_TITLE_LINES], 1):
            for separator in _SEPARATORS:
                cells: list[str] = next(_reader(line[:100_000], separator, strict=False), [])
                if found := _recognise(cells):
                    return cls(cells, *found, separator, number, "\n".join(lines[number:]))
        raise DataError(
            "no header names its columns; begin it with a row such as "
            "'image,label,xmin,ymin,xmax,ymax' or 'image,label,x,y,width,height'"
        )

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's place, such as "line 7", and cells; without empty rows and comments."""
        reader = _reader(self.body, self.separator, strict=True)
        line = self.header_line + 1
        try:
            for cells in reader:
                if "".join(cells).strip() and cells != self.header and cells[0][:2] != "# ":
                    yield f"line {line}", cells
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise DataError(f"line {line} is not valid CSV: {error}") from error

    def fields(self, cells: list[str]) -> dict[str, str]:
        """A row's text by what its column holds; empty where the table or row has none."""
        if any(map(str.strip, cells[len(self.header) :])):
            raise DataError(f"it has {len(cells)} cells, and the header {len(self.header)}")
        row = {key: cells[at].strip() for key, at in self.columns.items() if at < len(cells)}
        for key in row.keys() & {"image", "label", "view"}:
            if row[key].startswith("'") and _NOT_TEXT.match(row[key]):
                row[key] = row[key][1:]
        return dict.fromkeys(_COLUMNS, "") | row

    def corners(self, row: dict[str, str]) -> tuple[float, float, float, float]:
        x, y, third, fourth = (
            parsing.as_number(row[key], f"'{self.header[self.columns[key]].strip()}'")
            for key in self.layout
        )
        if "xmax" in self.layout:
            return x, y, third, fourth
        if "cx" in self.layout:
            x, y = x - third / 2, y - fourth / 2
        return x, y, x + third, y + fourth


def read_table(path: Path) -> Table:
    return Table.parse(parsing.read_text(path, parsing.MAX_DATASET_BYTES))


def write_table(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    """Write CSV in which text stays text: an apostrophe guards what a spreadsheet would change."""
    buffer = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a name.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in rows:
        writer.writerow(f"'{c}" if isinstance(c, str) and _NOT_TEXT.match(c) else c for c in row)
    text = buffer.getvalue()
    with atomic_write(path) as file:
        # Excel takes a file as UTF-8 only after a byte-order mark.
        file.write(text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace"))


def _reader(text: str, separator: str, strict: bool) -> Any:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _recognise(header: list[str]) -> tuple[dict[str, int], tuple[str, ...]] | None:
    names = [re.sub(r"\(.*?\)|[\W_]", "", cell[:100].lower()) for cell in header]
    if {"x0", "y0", "x1", "y1"} <= set(names) and "x2" not in names:
        renamed = {"x0": "xmin", "y0": "ymin", "x1": "xmax", "y1": "ymax"}
        names = [renamed.get(name, name) for name in names]
    for layout in _LAYOUTS:
        # A column serves once: `width` is the box's if the layout needs it, else the image's.
        columns: dict[str, int] = {}
        geometry = {key for other in _LAYOUTS for key in other}
        for key in (*layout, *(key for key in _COLUMNS if key not in geometry)):
            found = (names.index(name) for name in _COLUMNS[key].split() if name in names)
            if (at := next((at for at in found if at not in columns.values()), None)) is not None:
                columns[key] = at
        if columns.keys() >= {"image", *layout}:
            if twice := [header[at] for at in columns.values() if names.count(names[at]) > 1]:
                raise DataError(f"two columns are called '{twice[0]}'; rename one")
            return columns, layout
    return None
