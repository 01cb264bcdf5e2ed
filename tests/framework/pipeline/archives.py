"""Opens a model file's archive for editing, and writes it again with valid checksums."""

import json
from contextlib import contextmanager

import numpy as np

from houghkit.pipeline.model_file import MANIFEST


@contextmanager
def edited(source, target):
    """Yields the manifest and the arrays by name."""
    with np.load(source) as archive:
        arrays = dict(archive)
    manifest = json.loads(arrays.pop(MANIFEST).tobytes())
    yield manifest, arrays
    with target.open("wb") as file:
        np.savez(file, **arrays, **{MANIFEST: np.frombuffer(json.dumps(manifest).encode(), "u1")})
