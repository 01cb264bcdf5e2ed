"""Results on disk by key. A file that is missing, cut short or altered counts as absent."""

import hashlib
import io
import json
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np

from houghkit.data.files import atomic_write
from houghkit.errors import OutputError

#: Arrays and JSON values, by name.
Entry: TypeAlias = dict[str, Any]

_VALUES = "$json"
_CHECKSUM_BYTES = 32


@attrs.frozen
class Cache:
    """Each file is a checksum and an .npz archive. Several processes may share the folder."""

    folder: Path

    def __contains__(self, key: str) -> bool:
        return self._content(key) is not None

    def get(self, key: str) -> Entry | None:
        if (content := self._content(key)) is None:
            return None
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            entry = dict(archive)
        values: Entry = json.loads(entry.pop(_VALUES).tobytes())
        return values | entry

    def require(self, key: str) -> Entry:
        """What an earlier step of the same study has put here."""
        if (entry := self.get(key)) is None:
            raise OutputError(
                f"{self.folder / key} has vanished; run the study again, with an output folder "
                "that any workers share"
            )
        return entry

    def put(self, key: str, entry: Entry) -> None:
        arrays: Entry = {name: v for name, v in entry.items() if isinstance(v, np.ndarray)}
        values = json.dumps({name: v for name, v in entry.items() if name not in arrays})
        arrays[_VALUES] = np.frombuffer(values.encode(), np.uint8)
        np.savez(archive := io.BytesIO(), **arrays)
        with atomic_write(self.folder / key) as file:
            file.write(_checksum(key, archive.getbuffer()))
            file.write(archive.getbuffer())

    def _content(self, key: str) -> bytes | None:
        try:
            with (self.folder / key).open("rb") as file:
                checksum, content = file.read(_CHECKSUM_BYTES), file.read()
        except OSError:
            return None
        return content if checksum == _checksum(key, content) else None


def _checksum(key: str, content: bytes | memoryview) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(content)
    return checksum.digest()
