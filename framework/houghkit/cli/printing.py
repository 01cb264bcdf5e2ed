"""Results on stdout, and warnings on stderr. Names from users' files stay plain text."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

#: Control characters, those that reverse the direction of text, and undecodable bytes.
_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-\d.%]*")


def printable(text: object, lines: bool = False) -> str:
    """Text with whatever a terminal would obey spelt out; `lines` lets it keep its line breaks."""
    parts = str(text).split("\n") if lines else [str(text)]
    return "\n".join(_UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], p) for p in parts)


def say(text: object = "") -> None:
    click.echo(printable(text, lines=True))


def note(text: object) -> None:
    click.echo(printable(text, lines=True), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, with numbers to the right. Nothing is cut or wrapped."""
    columns = []
    for column in zip(header, *rows, strict=True):
        cells = list(map(printable, column))
        align = str.rjust if all(map(_NUMBER.fullmatch, cells[1:])) else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    click.echo("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"Warning: {record.getMessage()}")


@contextmanager
def warnings_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("houghkit"), _Warnings(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
