cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from houghkit.core.accumulator cimport Accumulator, Peak
from houghkit.core.voters cimport Voter

# A supporting patch, in image pixels.
cdef struct Support:
    float x
    float y
    float side
    float weight

cdef struct Share:
    int32_t index
    float weight

cdef struct Cell:
    int y
    int x

# A voter that may have a vote at a peak.
cdef struct Suspect:
    Voter voter
    Cell cell


@cython.final
cdef class Tally:
    cdef vector[float] sums  # all zero between hypotheses
    cdef vector[int32_t] touched
    cdef vector[Share] shares
    cdef vector[int64_t] starts

    cdef int add(self, int index, float weight) except -1 nogil
    cdef int close(self) except -1 nogil


@cython.final
cdef class Backprojector:
    cdef double patch  # a patch's side in grid cells
    cdef vector[Suspect] suspects
    cdef vector[Cell] cells  # where the latest hypothesis's supporting voters are
    cdef vector[double] boxes  # four to a hypothesis
    cdef vector[Support] support
    cdef vector[int64_t] support_starts
    cdef Tally by_instance, by_entry

    cdef int trace(self, Accumulator level, Peak peak, float threshold) except -1 nogil
