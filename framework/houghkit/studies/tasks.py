"""The pieces of a study's work. Each leaves its result in the cache, and returns its failures."""

import functools
import time
from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.components import Context
from houghkit.data import Dataset, Detections, Sample
from houghkit.pipeline.detector import Detector, detect_together
from houghkit.pipeline.stages.heads import without_ledger
from houghkit.pipeline.training import fit_model
from houghkit.studies.cache import Cache
from houghkit.studies.fingerprints import KnownData, digest
from houghkit.studies.runs import HYPOTHESES, Failure, Run
from houghkit.studies.store import CachedStages, kept_model

#: An interruption loses the detections of at most so many test images.
CHUNK = 32
#: Detection is timed on so many of the test images.
TIMED_IMAGES = 5

_COLUMNS = ("xyxy", "scores", "labels", "groups")


@attrs.frozen(eq=False)
class Chunk:
    """Some test images, and the digest of their contents."""

    samples: Sequence[Sample]
    content: str

    @classmethod
    def of(cls, test: KnownData, rows: slice) -> "Chunk":
        return cls(test.data.samples[rows], digest(test.images[rows]))

    def key(self, run: Run) -> str:
        return f"detections-{digest(run.model, self.content)}"

    def timing_key(self, run: Run, jobs: int | None) -> str:
        return f"timing-{digest(run.model, self.content, jobs)}"


@attrs.frozen
class Bench:
    """What every task needs, wherever it runs. `jobs` of None is every core there."""

    cache: Cache
    jobs: int | None
    progress: bool

    def context(self, seed: int = 0) -> Context:
        return Context(seed, self.jobs, self.progress)


def chunks(test: KnownData) -> list[Chunk]:
    return [Chunk.of(test, slice(at, at + CHUNK)) for at in range(0, len(test.data), CHUNK)]


def timed_chunk(test: KnownData) -> Chunk:
    return Chunk.of(test, slice(None, None, -(-len(test.data) // TIMED_IMAGES)))


def train(bench: Bench, run: Run, data: Dataset, validation: Dataset | None) -> list[Failure]:
    import scipy.linalg  # noqa: F401 - or the first run's time would include loading it

    store = CachedStages(bench.cache, run)
    try:
        run.require_same_code()
        fit_model(data, validation, run.config, bench.context(run.seed), store)
    except Exception as error:
        # Hypotheses are not to blame for other runs, whose learners may need none.
        stages = [key for key in store.fitting if key != run.keys[HYPOTHESES]]
        return [Failure.of(stages[-1] if stages else run.model, error)]
    return []


def detect(bench: Bench, runs: Sequence[Run], chunk: Chunk) -> list[Failure]:
    """Detect with runs that share a codebook. If that fails, find which of them is at fault."""
    context = bench.context()
    try:
        for run in runs:
            run.require_same_code()
        together = detectors(bench.cache, tuple(run.model for run in runs))

        def look(sample: Sample) -> list[Detections]:
            found = detect_together(together, sample.image(), 0, context)
            return [Detections(f.xyxy, f.scores, f.labels, f.groups) for f in found]

        by_run = zip(*context.map(look, chunk.samples), strict=True)
    except Exception as error:
        if len(runs) == 1:
            return [Failure.of(runs[0].model, error)]
        return [failure for run in runs for failure in detect(bench, [run], chunk)]
    for run, found in zip(runs, by_run, strict=True):
        columns = {name: np.concatenate([getattr(f, name) for f in found]) for name in _COLUMNS}
        bench.cache.put(chunk.key(run), columns | {"counts": [len(f) for f in found]})
    return []


def kept_detections(cache: Cache, run: Run, test: KnownData) -> list[Detections]:
    found: list[Detections] = []
    for chunk in chunks(test):
        entry = cache.require(chunk.key(run))
        cuts = np.cumsum(entry["counts"])[:-1]
        found += map(Detections, *(np.split(entry[name], cuts) for name in _COLUMNS))
    return found


def time_detection(bench: Bench, run: Run, chunk: Chunk) -> list[Failure]:
    """Time one detector with nothing shared, on decoded images, after a first call."""
    try:
        (detector,) = detectors(bench.cache, (run.model,))
        seconds = []
        for sample in (chunk.samples[0], *chunk.samples):
            image, start = sample.image(), time.perf_counter()
            detector.detect(image, 0, bench.jobs)
            seconds.append(time.perf_counter() - start)
        entry = {
            "detection": float(np.mean(seconds[1:])),
            "stages": bench.cache.require(run.model)["seconds"],
        }
    except Exception as error:
        return [Failure.of(run.model, error)]
    bench.cache.put(chunk.timing_key(run, bench.jobs), entry)
    return []


@functools.lru_cache(maxsize=1)  # consecutive chunks need the same ones
def detectors(cache: Cache, keys: tuple[str, ...]) -> list[Detector]:
    return [Detector(without_ledger(kept_model(cache, key))) for key in keys]
