import threading

import pytest

from houghkit.components import Context
from houghkit.components.context import Cancelled
from houghkit.errors import ConfigError

PATIENCE = 30  # seconds; only a broken pool waits so long


def test_results_keep_their_order_when_the_last_finishes_first():
    done = [threading.Event() for _ in range(3)]

    def task(i):
        assert i == 2 or done[i + 1].wait(PATIENCE)
        done[i].set()
        return i

    assert Context(jobs=3).map(task, range(3)) == [0, 1, 2]


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_nested_work_stays_on_its_thread(jobs):
    context = Context(jobs=jobs)

    def outer(_):
        inner = context.child("inner").map(lambda _: threading.get_ident(), range(4))
        assert set(inner) == {threading.get_ident()}
        return inner[0]

    assert 1 <= len(set(context.map(outer, range(40)))) <= jobs


def test_a_stream_works_only_a_little_ahead_and_can_be_dropped():
    context, started, threads = Context(jobs=2), [], threading.active_count()
    stream = context.stream(started.append, range(1000))
    next(stream)
    stream.close()
    assert len(started) < 20
    assert threading.active_count() == threads
    assert context.map(abs, [-1, -2]) == [1, 2]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_failure_cancels_running_tasks_and_children_but_not_the_parent(error):
    parent, running, cancelled = Context(jobs=2), threading.Event(), []
    context = parent.child("work")

    def task(i):
        if i == 0:
            running.wait(PATIENCE)
            raise error
        running.set()
        try:
            for _ in range(100 * PATIENCE):
                context.child(i).check()
                threading.Event().wait(0.01)
        except Cancelled:
            cancelled.append(i)

    with pytest.raises(error):
        context.map(task, range(1000))
    assert 1 <= len(cancelled) < 20
    assert parent.map(abs, [-1, -2]) == [1, 2]


def test_randomness_depends_on_the_seed_and_keys_alone():
    keys = [(), (0,), (0, 0), (1,), ("a",), ("b",), ("a", 1), (1, "a")]

    def draws(context):
        plain = [context.rng(*key).random() for key in keys]
        return plain + [context.child(*key).rng().random() for key in keys]

    assert draws(Context(3, jobs=1)) == draws(Context(3, jobs=4))
    assert len({*draws(Context(3)), *draws(Context(4))}) == 4 * len(keys)


@pytest.mark.parametrize("jobs", [0, -1])
def test_too_few_jobs_are_refused(jobs):
    with pytest.raises(ConfigError, match="jobs"):
        Context(jobs=jobs)


@pytest.mark.parametrize("progress", [False, True])
def test_progress_goes_to_stderr(capsys, progress):
    Context(jobs=1, progress=progress).map(abs, range(3), "Counting [b]")
    out, err = capsys.readouterr()
    assert not out
    assert ("Counting [b]" in err) == progress
