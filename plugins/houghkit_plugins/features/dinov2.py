"""Pretrained features: the patch tokens of a frozen DINOv2."""

import functools
import itertools
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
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
#: The settings that are read from a model's config.json. Others can name code or pickles to load.
ARCHITECTURE = (
    *("hidden_size", "num_hidden_layers", "num_attention_heads", "mlp_ratio", "hidden_act"),
    *("layer_norm_eps", "image_size", "patch_size", "qkv_bias", "use_swiglu_ffn", "use_mask_token"),
)

_loading, _counting = threading.Lock(), threading.Lock()
#: PyTorch's usual number of threads, once for each call that has set it to one.
_usual_threads: list[int] = []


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
        from transformers import logging
    except ImportError as error:
        raise ConfigError(
            "the dinov2 features need PyTorch and Transformers: in houghkit's folder, run "
            'pip install ".[deep]"'
        ) from error
    bars: Any = logging  # its functions have no annotations
    had_bars = bars.is_progress_bar_enabled()
    bars.disable_progress_bar()
    try:
        network = _read(model)
    except Exception as error:  # each library that reads a part has errors of its own
        raise ConfigError(f"features.model: cannot load '{model}': {error}") from error
    finally:
        if had_bars:
            bars.enable_progress_bar()
    return network.eval().float().to("cuda" if torch.cuda.is_available() else "cpu")


def _read(model: str) -> Any:
    """A model file names this model, so it supplies only its layers' sizes and safetensors."""
    from transformers import Dinov2Config, Dinov2Model

    given, _ = Dinov2Config.get_config_dict(model)
    if given.get("model_type") != "dinov2" or given.get("patch_size") != TOKEN:
        raise ValueError(f"it has no config.json of a DINOv2 with patches of {TOKEN} pixels")
    config = Dinov2Config(**{key: given[key] for key in ARCHITECTURE if key in given})
    loaded: Any = Dinov2Model.from_pretrained(
        model, config=config, use_safetensors=True, output_loading_info=True
    )
    network, report = loaded
    if report["missing_keys"]:  # Transformers fills them with random numbers
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    return network


@contextmanager
def _single_threaded() -> Iterator[None]:
    """Levels and images already run side by side, and sums must not depend on the threads."""
    import torch

    with _counting:
        # A new thread inherits the number last set, so only the first caller sees the user's.
        own = torch.get_num_threads()
        _usual_threads.append(_usual_threads[0] if _usual_threads else own)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _counting:
            torch.set_num_threads(_usual_threads.pop())


def _tokens(network: Any, image: Bytes) -> Floats:
    import torch

    colours: Any = image
    if image.shape[2] not in (1, 3):
        bands = np.repeat(np.arange(image.shape[2]), 3).reshape(3, -1)
        colours = image[..., bands].mean(axis=3, dtype=np.float32)
    pixels = torch.from_numpy((colours - MEAN) / SPREAD).permute(2, 0, 1)[None]
    # Where the CPU has bfloat16, it saves over a third of the time, and moves a token by 2%.
    abilities = torch.cpu.get_capabilities()
    halved = bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
    with _single_threaded(), torch.inference_mode(), torch.autocast("cpu", enabled=halved):
        states = network(pixel_values=pixels.to(network.device)).last_hidden_state
    tokens: Floats = states[0, 1:].float().cpu().numpy()
    return tokens.reshape(image.shape[0] // TOKEN, image.shape[1] // TOKEN, -1)
