"""Takes a study's runs through training, detection and scoring, doing only what is missing."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import attrs

from houghkit.components import Context
from houghkit.pipeline.training import STAGES
from houghkit.studies import portraits, tasks
from houghkit.studies.execution import Workers
from houghkit.studies.plan import Plan
from houghkit.studies.portraits import Portrait
from houghkit.studies.runs import HYPOTHESES, Failure, Run
from houghkit.studies.scoring import Scorer, Scores, headline_evaluator

Task = Callable[[], list[Failure]]

#: Without bars, a step says how far it is after so many seconds of silence.
SILENCE = 60


@attrs.frozen(eq=False)
class Outcome:
    """A finished run.

    Attributes:
        stages: the seconds that each stage behind its model took.
        detection: seconds for one image.
    """

    scores: Scores
    stages: Mapping[str, float]
    detection: float

    @property
    def training(self) -> float:
        return sum(self.stages.values())


class Runner:
    """Hands a study's tasks to the workers, and keeps track of which runs have failed."""

    def __init__(
        self,
        plan: Plan,
        workers: Workers,
        jobs: int | None,
        progress: bool,
        say: Callable[[str], None],
    ) -> None:
        self.plan, self._workers, self._say = plan, workers, say
        self.bench = tasks.Bench(plan.cache, jobs, progress and workers.local)
        self._context = Context(progress=progress)
        self._scorer = Scorer(plan.test, headline_evaluator(plan.configs[0]), plan.resamples)
        self.failures: dict[Run, str] = {}

    def run(self) -> dict[Run, Outcome]:
        cache, scorer, timed = self.plan.cache, self._scorer, tasks.timed_chunk(self.plan.test)
        timing = partial(timed.timing_key, jobs=self.bench.jobs)
        try:
            self._train()
            self._detect()
            untimed = self._lacking(timing)
            work = (partial(tasks.time_detection, self.bench, run, timed) for run in untimed)
            self._do(work, "Timing", len(untimed))
        finally:
            tasks.detectors.cache_clear()
        unscored = self._lacking(scorer.key)
        work = (partial(scorer.score, self.bench, run, scorer.key(run)) for run in unscored)
        self._do(work, "Scoring", len(unscored))
        return {
            run: Outcome(Scores.of(cache.require(scorer.key(run))), **cache.require(timing(run)))
            for run in self._alive(self.plan.runs)
        }

    def portray(self) -> dict[Run, list[Portrait]]:
        """The latent groups of each variant's first finished run, where it has several."""
        plan, firsts = self.plan, dict[int, Run]()
        for run in self._alive(plan.runs):
            firsts.setdefault(run.variant, run)
        keys = {run: portraits.key(run, plan.test) for run in firsts.values()}
        siblings = defaultdict(list)
        for run, key in keys.items():
            if key not in plan.cache:
                siblings[run.keys[HYPOTHESES]].append(run)
        data = plan.train.data, plan.test
        work = (partial(portraits.portray, self.bench, runs, *data) for runs in siblings.values())
        for failure in self._do(work, "Picturing groups", len(siblings)):
            self._say(f"Warning: the report lacks some pictures of groups: {failure.reason}")
        return {run: (plan.cache.get(key) or {}).get("classes", []) for run, key in keys.items()}

    def _train(self) -> None:
        """Train in rounds. No two runs of a round lack the same stage, so none is fitted twice."""
        plan, waiting = self.plan, self._lacking(lambda run: run.model)
        data = plan.train.data, plan.validation.data if plan.validation else None
        total, started = len(waiting), 0
        kept: set[str] = set()

        def task(run: Run) -> Task:
            nonlocal started
            started += 1
            self._say(f"Training {started} of {total}: {run}")
            return partial(tasks.train, self.bench, run, *data)

        while waiting := self._alive(waiting):
            keys = {key for run in waiting for key in run.keys.values()}
            kept |= {key for key in keys - kept if key in plan.cache}
            claimed: set[str] = set()
            now, later = list[Run](), list[Run]()
            for run in waiting:
                if claimed.isdisjoint(needs := _missing_stages(run, kept)):
                    claimed |= needs
                    now.append(run)
                else:
                    later.append(run)
            self._do(map(task, now))
            waiting = later

    def _detect(self) -> None:
        families = defaultdict(list)
        for run in self._lacking(self._scorer.key):
            families[run.keys["codebook"]].append(run)
        pieces = [
            (lacking, chunk)
            for family in families.values()
            for chunk in tasks.chunks(self.plan.test)
            if (lacking := [run for run in family if chunk.key(run) not in self.plan.cache])
        ]

        def work() -> Iterator[Task]:
            for runs, chunk in pieces:
                distinct = {run.model: run for run in self._alive(runs)}
                if distinct:
                    yield partial(tasks.detect, self.bench, list(distinct.values()), chunk)

        self._do(work(), "Detecting", len(pieces))

    def _do(self, work: Iterable[Task], label: str = "", total: int = 0) -> list[Failure]:
        met, spoke = [], time.monotonic()
        if total and not self._context.progress:
            self._say(f"{label}: {total} to do")
        with self._context.bar(label if total else "", total) as advance:
            for done, failures in enumerate(self._workers.run(work), 1):
                for failure in failures:
                    self._fail(failure)
                met += failures
                advance()
                if total and not self._context.progress and time.monotonic() - spoke >= SILENCE:
                    self._say(f"{label}: {done} of {total} done")
                    spoke = time.monotonic()
        return met

    def _fail(self, failure: Failure) -> None:
        for run in self._alive(self.plan.runs):
            if failure.key in (self._scorer.key(run), *run.keys.values()):
                self.failures[run] = failure.reason
                self._say(f"Failed: {run}: {failure.reason}")

    def _alive(self, runs: Iterable[Run]) -> list[Run]:
        return [run for run in runs if run not in self.failures]

    def _lacking(self, key: Callable[[Run], str]) -> Sequence[Run]:
        """One run for each such key that is not in the cache."""
        distinct: dict[str, Run] = {}
        for run in self._alive(self.plan.runs):
            distinct.setdefault(key(run), run)
        return [run for name, run in distinct.items() if name not in self.plan.cache]


def _missing_stages(run: Run, kept: set[str]) -> set[str]:
    """The keys that training would fill: back to the last stage that is kept."""
    missing = set()
    for stage in reversed(STAGES):
        if run.keys[stage] in kept:
            break
        missing.add(run.keys[stage])
        if stage == "latent":
            missing.add(run.keys[HYPOTHESES])
    return missing - kept
