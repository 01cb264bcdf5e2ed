import itertools
from typing import ClassVar

import attrs
import numpy as np
import pytest

import houghkit
from houghkit.components import Evaluator, Latent
from houghkit.components.registry import registry
from houghkit.data.matching import average_precision
from houghkit.pipeline import training
from houghkit.studies import running, store, tasks

pytestmark = pytest.mark.usefixtures("without_pictures")

LEARNERS = """
[variants.plain]
[variants.isa]
latent = { name = "isa", particles = 4, epochs = 2, steps = 2 }
[variants.gradient]
latent = { name = "gradient", steps = 3 }
"""


def test_stages_are_shared_and_give_what_training_alone_gives(study, calls, capsys):
    study.write(LEARNERS + "[grid]\npotentials = [[], ['l1-sparsity']]")
    assert study.run() == 0
    del calls["match_grid"]
    stages = {"fit_codebooks": 1, "fit_potentials": 2, "fit_latent": 6, "fit_scoring": 6}
    assert calls == stages | {"_collect_all": 2}
    assert "gradient, potentials=[l1-sparsity]" in capsys.readouterr().out

    rows = study.rows()
    assert len(rows) == 6 * 3
    train, test = (houghkit.load_dataset(study.data, split) for split in ("train", "test"))
    alone = houghkit.train(train, config=study.out / rows[-1]["config"], jobs=1)
    figures = houghkit.evaluate(alone, test, jobs=1).classes
    assert {row["class"]: float(row["voc12 ap"]) for row in rows[-3:]} == pytest.approx(
        {name: own["ap"] for name, own in figures.items()}, abs=1e-6
    )

    calls.clear()
    assert study.run() == 0
    assert not calls
    assert study.rows() == rows


def test_the_curves_of_the_chosen_classes_give_their_figures(study):
    study.write("[grid]\n'voting.count' = [5, 9]", top="classes = ['face']")
    assert study.run("--classes", "car") == 0
    assert [row["class"] for row in study.rows()] == ["car", "car"]
    for row in study.rows():
        points = [p for p in study.rows("curves.csv") if p["voting.count"] == row["voting.count"]]
        precision, recall = np.array([(p["precision"], p["recall"]) for p in points], float).T
        assert average_precision(precision, recall) == pytest.approx(
            float(row["voc12 ap"]), abs=1e-5
        )


def test_a_long_step_reports_its_progress_without_a_terminal(study, capsys, monkeypatch):
    monkeypatch.setattr(tasks, "CHUNK", 1)
    monkeypatch.setattr(running, "SILENCE", 0)
    study.write().run()
    assert "Detecting: 4 of 6 done" in capsys.readouterr().err


def test_variants_share_a_test_images_assignments(study, calls, monkeypatch):
    together, used = tasks.detect_together, []

    def detect(detectors, *arguments):
        before = calls["match_grid"]
        found = together(detectors, *arguments)
        used.append(
            (len(detectors), calls["match_grid"] - before <= len(detectors[0].model.scales))
        )
        return found

    monkeypatch.setattr(tasks, "detect_together", detect)
    study.write("[grid]\n'voting.count' = [5, 6, 7]").run()
    assert used == [(3, True)] * 6


def test_training_time_counts_shared_stages_in_full(study, monkeypatch):
    now = [0]
    monkeypatch.setattr(store, "time", type("Clock", (), {"perf_counter": lambda: now[0]}))

    def takes(owner, name, seconds):
        original = getattr(owner, name)

        def slow(*arguments):
            now[0] += seconds
            return original(*arguments)

        monkeypatch.setattr(owner, name, slow)

    takes(training, "fit_codebooks", 1000)
    takes(training.HypothesisSource, "_collect_all", 100)
    takes(training, "fit_latent", 10)
    takes(training, "fit_scoring", 1)
    study.write(LEARNERS + "[variants.last]\nlatent = 'aspect-ratio'").run()
    assert [float(row["train_seconds"]) for row in study.rows()[::3]] == [1011, 1111, 1111, 1011]


def test_it_resumes_within_the_test_set_and_mends_a_damaged_cache(study, calls, monkeypatch):
    monkeypatch.setattr(tasks, "CHUNK", 2)
    together, images = tasks.detect_together, itertools.count(1)

    def detect(*arguments):
        if next(images) == 4:
            raise KeyboardInterrupt
        return together(*arguments)

    monkeypatch.setattr(tasks, "detect_together", detect)
    with pytest.raises(RuntimeError):  # click's Abort
        study.write().run()
    assert study.run() == 0
    assert next(images) == 4 + 4 + 1  # the first chunk was kept
    assert calls["fit_scoring"] == 1

    figures = study.figures()
    for index, path in enumerate(sorted((study.out / "cache").iterdir())):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content if index % 2 else content[:20])
    assert study.run() == 0
    assert calls["fit_codebooks"] == 2
    assert study.figures() == figures


@attrs.frozen
class Broken(Latent):
    name: ClassVar[str] = "broken"

    def fit(self, instances, context):
        raise ZeroDivisionError("no groups today")


@attrs.frozen
class Blind(Evaluator):
    name: ClassVar[str] = "blind"

    def evaluate(self, found, data):
        raise KeyError("no figures today")


def test_failing_variants_are_reported_and_the_others_finish(study, calls, monkeypatch, capsys):
    for component in (Broken, Blind):
        monkeypatch.setitem(registry().claims, (component.kind, component.name), {"": component})
    together = tasks.detect_together

    def detect(detectors, *arguments):
        if any(detector.config.voting.count == 13 for detector in detectors):
            raise MemoryError("too many")
        return together(detectors, *arguments)

    monkeypatch.setattr(tasks, "detect_together", detect)
    study.write(
        "[variants.a]\nlatent = 'broken'\n[variants.b]\nlatent = 'broken'\ncalibration_images = 3\n"
        "[variants.c]\nvoting.count = 13\n[variants.d]\nevaluators = ['blind']\n[variants.'=1+1']"
    )
    assert study.run() == 1
    assert calls["fit_latent"] == 3  # a stage that failed is not tried again for another variant
    rows = study.rows()[::3]
    reasons = ["no groups today", "no groups today", "too many", "no figures today"]
    assert all(reason in row["error"] for reason, row in zip(reasons, rows, strict=False))
    assert (rows[4]["variant"], rows[4]["error"]) == ("'=1+1", "")
    assert float(rows[4]["voc12 ap"]) > 0
    printed = capsys.readouterr()
    assert printed.out.count("failed") == 4
    assert "Failed: a (seed 0): latent 'broken' failed" in printed.err


def test_the_summary_has_the_spread_over_seeds_and_paired_intervals(study):
    study.write(
        "[variants.few]\nvoting = { count = 1, stop = 'count' }\n"
        "[variants.same]\nvoting = { count = 1, stop = 'count' }\nevaluators = ['voc07']\n"
        "[variants.many]",
        top="seeds = [0, 1]\nclasses = ['owl']",
    )
    assert study.run() == 0
    aps = [float(row["voc12 ap"]) for row in study.rows()]
    assert [bool(row["voc07 ap"]) for row in study.rows()[::2]] == [False, True, False]
    few, same, many = study.rows("summary.csv")[::2]
    assert float(many["mean"]) == pytest.approx(sum(aps[4:]) / 2, abs=1e-5)
    assert float(many["spread"]) == pytest.approx(abs(aps[4] - aps[5]) / 2**0.5, abs=1e-5)
    assert few["difference"] == ""
    assert float(same["low"]) < float(same["high"])
    assert (same["difference_low"], same["difference_high"]) == ("0.0", "0.0")
    gain = float(many["mean"]) - float(few["mean"])
    assert float(many["difference"]) == pytest.approx(gain, abs=1e-5)
    assert float(many["difference_low"]) < gain < float(many["difference_high"])
