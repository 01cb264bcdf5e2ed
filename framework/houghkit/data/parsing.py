"""Annotation files as text, JSON, YAML and XML, within limits on size and nesting.

A `DataError` from here leaves the file's name to the caller, which may be collecting problems.
"""

import json
import re
import reprlib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree

from houghkit.errors import DataError

Value = TypeVar("Value")

MEGABYTE = 1 << 20
#: For a file that describes a whole dataset. COCO's largest has 450 MB.
MAX_DATASET_BYTES = 1024 * MEGABYTE
#: For the labels of one image, or a list of names.
MAX_FILE_BYTES = 64 * MEGABYTE
MAX_YAML_BYTES = MEGABYTE
MAX_NESTING = 100
MAX_NAME_LENGTH = 256

_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"
_FLAGS = {"": False, "0": False, "false": False, "no": False, "unspecified": False}
_FLAGS |= {"0.0": False, "1": True, "1.0": True, "true": True, "yes": True}


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Begin any `DataError` with the file or object that it is about."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from error


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise DataError("it is not an ordinary file")
        if path.stat().st_size > limit:
            raise DataError(f"it is larger than the limit of {limit // MEGABYTE} MB")
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"cannot read it: {error.strerror}") from error


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A UTF-8 file's text, with any byte-order mark dropped and lines ending in LF."""
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f"byte {error.start} is not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise DataError("it is not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are neither empty nor comments, with their numbers."""
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line and not re.match(r"#(\s|$)", line)]


def peek(path: Path, size: int = 1 << 16) -> str:
    """The ASCII in both ends of a file, by which to recognise it; empty if it is unreadable."""
    try:
        with path.open("rb") as file:
            ends = file.read(size)
            file.seek(max(len(ends), path.stat().st_size - size))
            ends += file.read(size)
        return ends.replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")
    except OSError:
        return ""


def read_json(path: Path, limit: int = MAX_DATASET_BYTES) -> Any:
    data = read_bytes(path, limit)
    try:
        return json.loads(data)
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    except ValueError as error:
        raise DataError(f"it is not valid JSON: {error}") from error


def read_yaml(path: Path) -> Any:
    """YAML with every scalar as text, so that a class `no` or `007` keeps its name."""
    import yaml

    try:
        return yaml.load(read_bytes(path, MAX_YAML_BYTES), yaml.BaseLoader)
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    except yaml.YAMLError as error:
        raise DataError(f"it is not valid YAML: {' '.join(str(error).split())}") from error


class _ShallowTree(ElementTree.TreeBuilder):
    """Lower-case tags without namespaces, and no document type to define entities in."""

    depth = 0

    def start(self, tag: str, attributes: dict[str, str], /) -> Any:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise DataError(_TOO_DEEP)
        return super().start(tag.rpartition("}")[2].lower(), attributes)

    def end(self, tag: str, /) -> Any:
        self.depth -= 1
        return super().end(tag)


def read_xml(path: Path) -> ElementTree.Element:
    data = read_bytes(path).lstrip()
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise DataError("it defines XML entities, which annotations may not")
    try:
        return ElementTree.fromstring(data, ElementTree.XMLParser(target=_ShallowTree()))
    except DataError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise DataError(f"it is not valid XML: {error}") from error


def shown(value: object) -> str:
    """A value from a file, short enough for a message."""
    return reprlib.repr(value)


def expect(value: object, kind: type[Value], what: str) -> Value:
    """A JSON or YAML value that must be a list, a dict or text."""
    if not isinstance(value, kind):
        wanted = {list: "a list", dict: "a table of keys", str: "text"}[kind]  # type: ignore[index]
        fault = "is missing" if value is None else f"must be {wanted}, not {shown(value)}"
        raise DataError(f"{what} {fault}")
    return value


def as_number(value: object, what: str) -> float:
    """A finite number, from a number or its text. A comma may stand for the decimal point."""
    if value is None or value == "":
        raise DataError(f"{what} is missing")
    written = value
    if isinstance(value, str):
        if "," in value and re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", value):
            raise DataError(f"{what} is {value!r}: is that comma a decimal point? Use '.', or none")
        value = value.replace(",", ".").replace("_", "?").replace("−", "-")
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if abs(number := float(value)) < 1e18:  # leaves room for arithmetic; NaN fails too
                return number
    raise DataError(f"{what} must be a number, not {shown(written)}")


def as_flag(value: object, what: str) -> bool:
    flag = False if value is None else _FLAGS.get(str(value).strip().lower())
    if flag is None:
        raise DataError(f"{what} must be 0 or 1, not {shown(value)}")
    return flag


def as_name(value: object, what: str = "the class name") -> str:
    """A class or view name, without the spaces around it, and with its accents composed."""
    text = str(value) if type(value) is int else expect(value, str, what)
    name = unicodedata.normalize("NFC", text).strip()
    if not name:
        raise DataError(f"{what} is missing")
    if len(name) > MAX_NAME_LENGTH or re.search("[\0-\x1f\ud800-\udfff]", name):
        raise DataError(f"{what} must be one line of at most {MAX_NAME_LENGTH} characters")
    return name


def as_view(value: object) -> str:
    """A view such as "Left", or "" where none is given."""
    given = isinstance(value, str | int) and str(value).strip().lower() not in ("", "unspecified")
    return as_name(value, "the view") if given else ""


def as_size(width: object, height: object) -> tuple[int, int] | None:
    """A declared image size; None for one that is absent, zero or no number."""
    try:
        size = round(as_number(width, "width")), round(as_number(height, "height"))
    except DataError:
        return None
    return size if min(size) > 0 else None


def as_id(value: object, what: str) -> int | str:
    """An id in the form in which it is compared: 7, 7.0 and "7" are the same."""
    if isinstance(value, str) and value.strip():
        return int(value) if re.fullmatch(r"\s*-?(0|[1-9]\d{0,17})\s*", value) else value
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    fault = "is missing" if value is None else f"must be a whole number or text, not {shown(value)}"
    raise DataError(f"{what} {fault}")


def coco_corners(bbox: object) -> tuple[float, float, float, float]:
    values = expect(bbox, list, "'bbox'")
    if len(values) != 4:
        raise DataError(f"'bbox' must be [x, y, width, height], not {shown(bbox)}")
    x, y, width, height = (as_number(value, "a value of 'bbox'") for value in values)
    return x, y, x + width, y + height
