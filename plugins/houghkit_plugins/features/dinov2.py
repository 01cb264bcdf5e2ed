"""Pretrained features: the patch tokens of a frozen DINOv2."""

import functools
import itertools
import math
import threading
from typing import Any, ClassVar

import attrs
import numpy as np

from houghkit.components import Features, bounded
from houghkit.data.arrays import Bytes, Floats
from houghkit.errors import ConfigError

TOKEN = 14
#: The statistics of ImageNet, by which DINOv2's inputs were standardised.
MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255
#: Where windows meet, each sees this many tokens beyond its own.
OVERLAP = 2

_loading = threading.Lock()


@attrs.frozen
class Dinov2(Features):
    """The tokens of a frozen DINOv2 vision transformer, one for each 14×14 pixels.

    It needs the `deep` extra, and uses a CUDA GPU where there is one. An image that is neither
    grey nor RGB is seen as three means of neighbouring bands.

    Attributes:
        model: a name on Hugging Face, or a folder saved by `save_pretrained`.
        window: a larger level is cut into windows of about this many tokens a side, as the cost
            of attention grows with the square of their number.
    """

    name: ClassVar[str] = "dinov2"

    model: str = "facebook/dinov2-small"
    window: int = bounded(36, 4, 256)

    @property
    def stride(self) -> int:
        return TOKEN

    @property
    def margin(self) -> None:
        return None

    def compute(self, image: Bytes) -> Floats:
        with _loading:
            network = _load(self.model)
        rows, columns = image.shape[0] // TOKEN, image.shape[1] // TOKEN
        tokens = np.empty((rows, columns, network.config.hidden_size), np.float16)
        for down, across in itertools.product(self._cut(rows), self._cut(columns)):
            top, left = max(down.start - OVERLAP, 0), max(across.start - OVERLAP, 0)
            bottom, right = down.stop + OVERLAP, across.stop + OVERLAP
            seen = _tokens(
                network, image[top * TOKEN : bottom * TOKEN, left * TOKEN : right * TOKEN]
            )
            tokens[down, across] = seen[
                down.start - top : down.stop - top, across.start - left : across.stop - left
            ]
        return tokens

    def _cut(self, tokens: int) -> list[slice]:
        ends = np.linspace(0, tokens, math.ceil(tokens / self.window) + 1).astype(int)
        return list(itertools.starmap(slice, itertools.pairwise(ends)))


@functools.cache
def _load(model: str) -> Any:
    try:
        import torch
        from transformers import Dinov2Model
    except ImportError as error:
        raise ConfigError(
            "the dinov2 features need PyTorch and Transformers: in houghkit's folder, run "
            'pip install ".[deep]"'
        ) from error
    try:
        # Safetensors only: a model file names this model, and must not get a pickle loaded.
        network: Any = Dinov2Model.from_pretrained(model, use_safetensors=True)
    except (OSError, ValueError) as error:
        raise ConfigError(f"features.model: cannot load '{model}': {error}") from error
    if network.config.model_type != "dinov2" or network.config.patch_size != TOKEN:
        raise ConfigError(f"features.model: '{model}' is no DINOv2 with patches of {TOKEN} pixels")
    return network.eval().to("cuda" if torch.cuda.is_available() else "cpu")


def _tokens(network: Any, image: Bytes) -> Floats:
    import torch

    colours: Any = image
    if image.shape[2] not in (1, 3):
        bands = np.repeat(np.arange(image.shape[2]), 3).reshape(3, -1)
        colours = image[..., bands].mean(axis=3, dtype=np.float32)
    pixels = torch.from_numpy((colours - MEAN) / SPREAD).permute(2, 0, 1)[None]
    # Levels and images already run side by side, and sums must not depend on the threads.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            states = network(pixel_values=pixels.to(network.device)).last_hidden_state
    finally:
        torch.set_num_threads(threads)
    tokens: Floats = states[0, 1:].cpu().numpy()
    return tokens.reshape(image.shape[0] // TOKEN, image.shape[1] // TOKEN, -1)
