"""Training and detection at the papers' dense setting."""

import attrs
import numpy as np

import houghkit
from houghkit.components import Context
from houghkit.data import load_image
from houghkit.pipeline.presets import resolve_config
from houghkit.pipeline.stages.heads import without_ledger
from houghkit.pipeline.training import fit_model
from houghkit_plugins.codebooks.forest import HoughForest
from tests.benchmarks.measuring import best_seconds, command, cpu_seconds

GROUPS = 14


class _KeptStages:
    def __init__(self):
        self.codebook = None

    def model(self, stage, settings, fit):
        if stage == "codebook":
            self.codebook = self.codebook or fit()
        return self.codebook if stage == "codebook" else fit()


def dense(bench):
    """15 trees of depth 20 from 100,000 patches each; every pixel of 18 levels; 40 boxes."""
    data, store, growing = bench.training_set("pennfudan"), _KeptStages(), []

    class TimedForest(HoughForest):
        def fit(self, draws, context):
            seconds, forest = cpu_seconds(HoughForest.fit, self, draws, context)
            growing.append(seconds / self.trees)
            return forest

    def trained(potentials):
        config = resolve_config("sparsity-paper", {"potentials": potentials})
        config = attrs.evolve(config, codebook=TimedForest(**attrs.asdict(config.codebook)))
        return without_ledger(fit_model(data, None, config, Context(jobs=1), store, "potentials"))

    def seconds(model):
        detector = houghkit.Detector(model)
        assert len(detector.detect(image, 0, jobs=1)) == 40
        return best_seconds(detector.detect, image, 0, jobs=1, repeats=3)

    image, plain = load_image(bench.photo), trained([])
    bench.row("Train a tree of 100,000 patches", bench.yardsticks(growing[0]), "32")
    base, path = seconds(plain), bench.scratch / "dense.hough"
    houghkit.Detector(plain).save(path)
    memory = command("detect", path, bench.photo, "--jobs", 1).megabytes
    bench.row("Dense detection", f"{bench.yardsticks(base)}, {memory:.0f} MB", "20, 400 MB")

    rng, instances = np.random.default_rng(0), plain.classes[0].latent.shape[1]
    matrices = {
        "disjoint": np.eye(GROUPS, dtype=np.float32)[:, np.arange(instances) % GROUPS],
        "real-valued": rng.random((GROUPS, instances), np.float32),
    }
    for kind, latent in matrices.items():
        grouped = seconds(plain.with_classes(latent=[np.ascontiguousarray(latent)]))
        bench.row(f"The same, {GROUPS} {kind} groups", bench.yardsticks(grouped), "40")
    for potential, target in ("l1-sparsity", "+30%"), ("entropy", "+100%"):
        bench.row(
            f"The same, with `{potential}`",
            f"{seconds(trained([potential])) / base - 1:+.0%}",
            target,
        )


def plain_forest(bench):
    """The accuracy of the forest that `dense` times."""
    detector = houghkit.load(bench.scratch / "dense.hough")
    _, ap = bench.tested("pennfudan", lambda image: detector.detect(image, 0))
    bench.row("That forest's AP on Penn-Fudan", f"{ap:.1f}", "77.5")
