"""Digests of data and code, from which the cache's keys are made."""

import functools
import hashlib
import json
import secrets
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from houghkit.components import Component, Context
from houghkit.data import Dataset, Sample
from houghkit.errors import DataError, HoughkitError
from houghkit.pipeline.config import Config

_CODE = {".py", ".pyx", ".pxd", ".so", ".pyd", ".dll", ".dylib"}
_LIBRARIES = ("numpy", "pillow", "scikit-image", "scikit-learn", "scipy")


def digest(*values: Any) -> str:
    """A key for some JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()[
        :32
    ]


@attrs.frozen(eq=False)
class KnownData:
    """A dataset, the digest of each image's content, and one key for those and the labels."""

    data: Dataset
    images: tuple[str, ...]
    key: str

    @classmethod
    def read(cls, data: Dataset, context: Context) -> "KnownData":
        images = tuple(context.map(_image_digest, data.samples))
        labels = [
            (s.path.name, [column.tolist() for column in attrs.astuple(s.boxes, recurse=False)])
            for s in data
        ]
        return cls(data, images, digest(images, labels, data.classes, data.clip))


def code_version(components: Iterable[Component] = ()) -> str:
    """A digest of houghkit, of the packages that define these components, and of libraries."""
    packages = {"houghkit"} | {
        base.__module__.partition(".")[0]
        for component in components
        for base in type(component).__mro__
    }
    packages -= sys.stdlib_module_names
    return digest([_package_digest(name) for name in sorted(packages)], _library_versions())


def components_in(config: Config, keys: Iterable[str]) -> list[Component]:
    values = [getattr(config, key, None) for key in keys]
    items = [item for value in values for item in (value if isinstance(value, tuple) else [value])]
    return [item for item in items if isinstance(item, Component)]


def require_same_code(expected: object, here: object) -> None:
    """Refuse to work where digests of the code differ from those of the process that asks."""
    if here != expected:
        raise HoughkitError(
            "a worker has another version of houghkit, a plugin or a library; install the same "
            "ones everywhere, and restart the workers"
        )


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _image_digest(sample: Sample) -> str:
    if sample.pixels is not None:
        content = hashlib.sha256(np.ascontiguousarray(sample.pixels).data).hexdigest()
        return digest(content, sample.pixels.shape, sample.pixels.dtype.str)
    if sample.content is not None:
        return hashlib.sha256(sample.content).hexdigest()
    try:
        return file_digest(sample.path)
    except OSError as error:
        raise DataError(f"cannot read {sample.path}: {error.strerror}") from error


@functools.cache  # a process keeps the code that it loaded, whatever is edited later
def _package_digest(name: str) -> str:
    module = sys.modules.get(name)
    if folders := list(getattr(module, "__path__", ())):
        return digest(
            [
                (path.relative_to(folder).as_posix(), file_digest(path))
                for folder in folders
                for path in sorted(Path(folder).rglob("*"))
                if path.suffix in _CODE and path.is_file()
            ]
        )
    path = Path(getattr(module, "__file__", None) or "")
    # A notebook's code cannot be read back, so nothing that it made is trusted in another process.
    return file_digest(path) if path.is_file() else secrets.token_hex()


@functools.cache
def _library_versions() -> list[str]:
    return [metadata.version(name) for name in _LIBRARIES]
