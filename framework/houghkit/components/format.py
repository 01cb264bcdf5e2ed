"""The `format` kind: a path -> a dataset."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

import attrs

from houghkit.components.base import Component
from houghkit.data import Dataset


@attrs.frozen
class Format(Component, ABC):
    """Reads one kind of annotation files."""

    kind: ClassVar[str] = "format"

    @abstractmethod
    def recognises(self, path: Path) -> bool:
        """Whether the file or folder looks like this format. It should be quick."""

    @abstractmethod
    def read(self, path: Path, split: str | None, images: Path | None) -> Dataset:
        """The dataset at `path`; `images` is the images' folder, where the user named one."""
