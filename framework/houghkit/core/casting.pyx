"""Adds voters' votes to an accumulator's cells.

Entries differ in their number of casts, so a loop over each would end on a mispredicted branch.
The casts are instead listed a whole `BATCH` at a time, the next entry's writing over any excess,
and the list is added in one long loop.
"""

from libc.string cimport memcpy

from houghkit.core.table cimport BATCH, column_of, line_of
from houghkit.core.vector cimport in_i32, out_f32, out_i32, prefetch, vectorised
from houghkit.core.voters cimport FULL

cdef enum:
    LISTED = 256  # casts are added once so many are listed; a multiple of BATCH
    AHEAD = 24  # changes between asking for memory and using it

# With one lane a cell gains its value. With more it gains the lane shares there, times a factor.
cdef struct Additions:
    int32_t cells[2 * LISTED]
    int32_t values[2 * LISTED]
    float factors[2 * LISTED]


cdef void start(Queue* queue, VoteTable table, int32_t* origin, int pitch) noexcept nogil:
    queue.cells = origin - table.reach_x * table.lanes
    queue.pitch, queue.lanes, queue.count = pitch, table.lanes, 0
    queue.starts, queue.casts = table.cast_starts.data(), table.casts.data()
    queue.lane_shares = table.lane_shares.data()
    queue.weights, queue.unit = &table.weights[0], table.unit


cdef void flush(Queue* queue) noexcept nogil:
    _apply(queue)
    queue.count = 0


cdef vectorised _apply(const Queue* queue) noexcept nogil:
    cdef Additions pending
    cdef Change change
    cdef Py_ssize_t i, first, stop, count, listed = 0, last = queue.count - 1
    cdef const Cast* casts
    for i in range(queue.count):
        prefetch(queue.starts + queue.changes[min(i + 2 * AHEAD, last)].entry)
        change = queue.changes[min(i + AHEAD, last)]
        casts = queue.casts + queue.starts[change.entry]
        prefetch(casts)
        prefetch(casts + BATCH // 2)
        prefetch(casts + BATCH - 1)
        if queue.lanes > 1:
            prefetch(queue.weights + change.entry)
        change = queue.changes[i]
        first, stop = queue.starts[change.entry], queue.starts[change.entry + 1]
        while first < stop:
            count = min(stop - first, LISTED)
            _list(
                queue, change, <in_i32>(queue.casts + first), count,
                &pending.cells[listed], &pending.values[listed], &pending.factors[listed],
            )
            first, listed = first + count, listed + count
            if listed >= LISTED:
                _add(queue, &pending, listed)
                listed = 0
    _add(queue, &pending, listed)


cdef inline int32_t _distance(int32_t place, int pitch) noexcept nogil:
    return line_of(place) * pitch + column_of(place)


cdef inline void _list(
    const Queue* queue, Change change, in_i32 casts, size_t count,
    out_i32 cells, out_i32 values, out_f32 factors,
) noexcept nogil:
    """Both kinds of value round towards zero, so that opposite strengths cancel.

    The casts come as pairs of integers, which the compiler can read in vectors.
    """
    cdef size_t i, rounded = (count + BATCH - 1) // BATCH * BATCH
    cdef int pitch = queue.pitch
    cdef float factor
    if queue.lanes == 1:
        for i in range(rounded):
            cells[i] = change.centre + _distance(casts[2 * i], pitch)
            values[i] = casts[2 * i + 1] * change.strength // <int>FULL
        return
    factor = queue.weights[change.entry] * queue.unit / FULL * change.strength
    for i in range(rounded):
        cells[i] = change.centre + _distance(casts[2 * i], pitch)
        values[i], factors[i] = casts[2 * i + 1], factor


cdef inline void _add(const Queue* queue, const Additions* pending, int count) noexcept nogil:
    cdef Py_ssize_t i, part, lanes = queue.lanes
    cdef int32_t* cells = queue.cells
    cdef const float* rows = queue.lane_shares
    cdef const float* shares
    cdef int32_t* cell
    if lanes == 1:
        for i in range(count):
            cells[pending.cells[i]] += pending.values[i]
    elif lanes == 4:  # only a constant length becomes one instruction
        for i in range(count):
            cell, shares = cells + pending.cells[i] * lanes, rows + pending.values[i]
            _add_lanes(cell, shares, 4, pending.factors[i])
    else:
        for i in range(count):
            cell, shares = cells + pending.cells[i] * lanes, rows + pending.values[i]
            for part in range(lanes >> 3):
                _add_lanes(cell + 8 * part, shares + 8 * part, 8, pending.factors[i])


cdef inline void _add_lanes(
    int32_t* cell, const float* shares, int count, float factor
) noexcept nogil:
    cdef int32_t sums[8]
    cdef int lane
    for lane in range(count):
        sums[lane] = cell[lane] + <int32_t>(shares[lane] * factor)
    memcpy(cell, sums, count * sizeof(int32_t))
