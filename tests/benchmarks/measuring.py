"""Clocks for the benchmarks."""

import json
import subprocess
import sys
import time

import attrs

# A child's peak memory starts at its parent's, so the command runs under a small go-between.
_GO_BETWEEN = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss]))
"""


@attrs.frozen
class Cost:
    wall: float
    cpu: float
    megabytes: float


def cpu_seconds(work, *arguments, **options):
    """The CPU time of a call, over all threads, and its result."""
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def best_seconds(work, *arguments, repeats=5, clock=time.process_time, **options):
    times = []
    for _ in range(repeats):
        start = clock()
        work(*arguments, **options)
        times.append(clock() - start)
    return min(times)


def command(*arguments):
    """What a whole `houghkit` process costs. It needs Linux."""
    line = [
        sys.executable,
        "-c",
        _GO_BETWEEN,
        sys.executable,
        "-m",
        "houghkit",
        *map(str, arguments),
    ]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    wall, cpu, kilobytes = json.loads(done.stdout)
    return Cost(wall, cpu, kilobytes / 1000)
