"""The kernels run without bounds checks, so each must refuse what would lead it astray."""

import numpy as np
import pytest

from houghkit.core.accumulator import MAX_SIGMA, Accumulator
from houghkit.core.greedy import GreedyLoop
from houghkit.core.pooling import pool
from houghkit.core.resample import halve, resample
from houghkit.core.suppression import survivors
from houghkit.core.table import VoteTable
from houghkit.core.voters import Voters
from tests.framework.core.equations import random_table

NAN, INF = np.nan, np.inf
ARRAYS = random_table(np.random.default_rng(0))
TABLE = VoteTable(**ARRAYS)
ENTRIES = np.arange(48, dtype=np.int32).reshape(2, 4, 6) % 12
ONES, BOUNDS = np.ones(ENTRIES.shape, np.float32), np.ones(12, np.float32)
IMAGE, BOXES = np.zeros((4, 6, 3), np.uint8), np.array([[0.0, 0, 2, 2], [1, 1, 3, 3]])


def level(table=TABLE):
    return Accumulator(Voters(table, ENTRIES), 1, 1)


def misshapen(array):
    return [None, array[None], array.astype(np.complex64), np.repeat(array, 2, -1)[..., ::2]]


def filled(array, *values):
    return [np.full_like(array, value) for value in values]


def cut(array):
    return [array[:0], np.ascontiguousarray(array[..., :-1])]


def emptied(image):
    return [image[:0], image[:, :0].copy(), image[..., :0].copy()]


def wrong_columns(name, *values):
    return [*misshapen(ARRAYS[name]), *cut(ARRAYS[name]), *filled(ARRAYS[name], *values)]


STEPPING_BACK = ARRAYS["starts"][[0, 9, *range(2, 13)]]

#: For each kernel and argument, a good value and some bad ones.
CALLS = {
    VoteTable: [
        (ARRAYS["starts"], [*wrong_columns("starts", -1, 0, 10**6), STEPPING_BACK]),
        (ARRAYS["offsets"], wrong_columns("offsets", 32767, -32768)),
        (ARRAYS["instances"], wrong_columns("instances", -1, 5)),
        (ARRAYS["weights"], wrong_columns("weights", -1, 2, NAN)),
        (ARRAYS["latent"], wrong_columns("latent", -1, 2, NAN)),
        (ARRAYS["sizes"], [None, *cut(ARRAYS["sizes"]), *filled(ARRAYS["sizes"], 0, INF, NAN)]),
        (2, [0, -1]),
    ],
    Voters: [
        (TABLE, [None, ARRAYS]),
        (ENTRIES, [*misshapen(ENTRIES), *emptied(ENTRIES), *filled(ENTRIES, -1, 12), ENTRIES[:1]]),
        (ONES, [*misshapen(ONES)[1:], *cut(ONES), *filled(ONES, -1, 2, NAN)]),
        (
            [(ONES, BOUNDS, BOUNDS, 0)],
            [
                *([(bad, BOUNDS, BOUNDS, 0)] for bad in misshapen(ONES) + cut(ONES)),
                *([(ONES, bad, BOUNDS, 0)] for bad in misshapen(BOUNDS) + cut(BOUNDS)),
                *([(ONES, BOUNDS, bad, 0)] for bad in misshapen(BOUNDS) + cut(BOUNDS)),
                *([(ONES, BOUNDS, BOUNDS, bad)] for bad in (-1, 2, NAN)),
                [(ONES, BOUNDS)],
                [[]],
            ],
        ),
        (1, [0, -1, NAN, INF]),
    ],
    Accumulator: [
        (Voters(TABLE, ENTRIES), [None, TABLE]),
        (1, [0, -1, NAN, INF]),
        (1, [0, -1, NAN, MAX_SIGMA + 1]),
    ],
    GreedyLoop: [
        ([level()], [[], [None], [TABLE], [level(), level(VoteTable(**ARRAYS))]]),
        (1, []),
        (0, []),
        (0, []),
        (1, [-1, 2, NAN]),
    ],
    halve: [(IMAGE, misshapen(IMAGE) + emptied(IMAGE))],
    resample: [
        (IMAGE, misshapen(IMAGE) + emptied(IMAGE)),
        (1, [0.49, -1, NAN]),
        (0, [NAN, INF, -INF]),
        (0, [NAN, INF, -INF]),
        (3, [0, -1]),
        (3, [0, -1]),
    ],
    pool: [
        (IMAGE, misshapen(IMAGE) + emptied(IMAGE)),
        (
            BOXES,
            [*misshapen(BOXES), *filled(BOXES, NAN, INF), cut(BOXES)[1], (BOXES - 1.5) * 1.1e308],
        ),
        (2, [0, -1]),
    ],
    survivors: [
        (BOXES, misshapen(BOXES) + cut(BOXES) + filled(BOXES, NAN, INF)),
        (np.zeros(2, np.int32), [None, np.zeros(3, np.int32), np.zeros((2, 2), np.int32)]),
        (0.5, []),
    ],
}


@pytest.mark.parametrize("kernel", CALLS, ids=lambda kernel: kernel.__name__)
def test_malformed_arguments_are_refused(kernel):
    good, accepted = [value for value, _ in CALLS[kernel]], []
    kernel(*good)
    for place, (_, wrong) in enumerate(CALLS[kernel]):
        for number, value in enumerate(wrong):
            try:
                kernel(*good[:place], value, *good[place + 1 :])
            except (ValueError, TypeError, AttributeError, IndexError):
                continue
            accepted.append(f"bad value {number} of argument {place}")
    assert not accepted


def test_a_level_whose_cells_cannot_be_numbered_is_refused():
    table = VoteTable(**random_table(np.random.default_rng(0), groups=2000, reach=0))
    with pytest.raises(ValueError, match="too many cells"):
        Accumulator(Voters(table, np.zeros((2, 1100, 1000), np.int32)), 1, 1)
