cimport cython
from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from houghkit.core.voters cimport Voters

cdef enum:
    BLOCK = 16  # cells are smoothed and ranked in squares of this side

cdef struct Peak:
    float score
    int x
    int y
    int group

# The positions of a row from `left` up to `right`.
cdef struct Span:
    int y
    int left
    int right


@cython.final
cdef class Accumulator:
    cdef readonly Voters voters
    cdef readonly double cell  # a grid cell's side in image pixels
    cdef readonly double sigma  # in cells
    cdef readonly int radius  # of the smoothing kernel
    cdef int rows, columns, groups, block_rows, block_columns
    cdef vector[float] kernel  # by distance, 0..radius; its peak is 1

    # Cell (y, x) of a group is origin[y × line + x × lanes + group × pitch], where the table has
    # one lane; with more, the groups lie side by side. The margins take every vote that leaves
    # the grid, and those within `radius` of it land where no other does.
    cdef int32_t[::1] storage
    cdef int32_t* origin
    cdef Py_ssize_t line, lanes, pitch

    cdef vector[uint8_t] open  # by block, then cell: whether it may still be a peak
    cdef vector[float] bounds  # by block: no open cell scores higher
    cdef vector[float] scratch  # makes the methods below unfit for two threads at once

    cdef const float* smooth(self, int block, int group) noexcept nogil
    cdef float rescore(self, int block) noexcept nogil
    cdef Peak locate(self, int block) noexcept nogil
    cdef void retire(self, Peak peak) noexcept nogil
    cdef void weaken(self, const Span* spans, Py_ssize_t count, int keep) noexcept nogil
