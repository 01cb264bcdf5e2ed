"""`detect_images`, in batches on a Dask cluster."""

from collections.abc import Iterator, Sequence
from functools import partial

import attrs

from houghkit.components import Context
from houghkit.data import Sample
from houghkit.pipeline.batch import Outcome, Request, Source, detect_images
from houghkit.pipeline.detector import Detector
from houghkit.studies.execution import Cluster
from houghkit.studies.fingerprints import code_version, components_in, require_same_code

BATCH = 8


def detect_on_cluster(
    address: str, detector: Detector, images: Sequence[Source], request: Request, jobs: int | None
) -> Iterator[tuple[int, Outcome]]:
    """Each image's index and outcome. The workers are sent the model, and read the images."""
    starts, code = range(0, len(images), BATCH), _code(detector)
    batches = ([_absolute(image) for image in images[at : at + BATCH]] for at in starts)
    tasks = (partial(_detect_batch, batch, request, jobs, code) for batch in batches)
    bar = Context(progress=None).bar("Detecting", len(images))
    with Cluster.connect(address) as cluster, bar as advance:
        for start, outcomes in zip(starts, cluster.run(tasks, detector), strict=True):
            for index, outcome in outcomes:
                advance()
                yield start + index, outcome


def _detect_batch(
    images: Sequence[Source], request: Request, jobs: int | None, code: str, detector: Detector
) -> list[tuple[int, Outcome]]:
    require_same_code(code, _code(detector))
    return list(detect_images(detector, images, request, Context(jobs=jobs)))


def _code(detector: Detector) -> str:
    return code_version(components_in(detector.config, attrs.fields_dict(type(detector.config))))


def _absolute(image: Source) -> Source:
    if isinstance(image, Sample):
        return attrs.evolve(image, path=image.path.absolute())
    return image.absolute()
