from libc.stdint cimport int32_t

from houghkit.core.table cimport Cast, VoteTable

cdef enum:
    CAPACITY = 1024

# One voter's votes, to be added at a strength. Its negative takes exactly those back.
cdef struct Change:
    int32_t entry
    int32_t centre  # the voter's own cell, counted in `lanes` from `cells`
    int32_t strength

# Changes wait here, so that their casts can be fetched from memory well before they are needed.
cdef struct Queue:
    int32_t* cells  # the origin, less the table's reach_x cells
    int pitch
    int lanes
    const int32_t* starts
    const Cast* casts
    const float* lane_shares
    const float* weights
    float unit
    Py_ssize_t count
    Change changes[CAPACITY]


cdef void start(Queue* queue, VoteTable table, int32_t* origin, int pitch) noexcept nogil
cdef void flush(Queue* queue) noexcept nogil


cdef inline void push(Queue* queue, Change change) noexcept nogil:
    queue.changes[queue.count] = change
    queue.count += change.strength != 0
    if queue.count == CAPACITY:
        flush(queue)
