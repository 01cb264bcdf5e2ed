"""What is wrong with a dataset, by file and object."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import attrs


@attrs.frozen
class Problem:
    """One finding. An error stops training and scoring; a warning says what was done instead.

    Attributes:
        object: where in the file, such as "object 3" or "line 12"; empty for the whole file.
    """

    file: Path
    object: str
    message: str
    severity: Literal["error", "warning"]

    def __str__(self) -> str:
        return f"{self.file}{', ' if self.object else ''}{self.object}: {self.message}"

    def as_json(self) -> dict[str, str]:
        return attrs.asdict(self) | {"file": str(self.file)}


def list_problems(problems: Sequence[Problem], most: int = 20) -> str:
    """The first problems as indented lines, to end a message."""
    rest = f"\n  and {len(problems) - most} more" if len(problems) > most else ""
    return "".join(f"\n  {problem}" for problem in problems[:most]) + rest


def some_of(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
