from libc.stdint cimport int16_t, int32_t, uint8_t
from libcpp.vector cimport vector


# From a voter to the centre that it votes for, in grid cells.
cdef struct Offset:
    int16_t x
    int16_t y

cdef enum:
    BATCH = 16  # casts are read so many at a time, even past the last

# All of one entry's votes for one cell. With one lane they are for one group, and the place's line
# is y × groups + group. With more, the line is y, and `weight` is where its `lane_shares` start.
# The column is x + reach_x.
cdef struct Cast:
    int32_t place
    int32_t weight

# The bounding box of an entry's offsets.
cdef struct Extent:
    Offset low
    Offset high


cdef inline int32_t place_of(int line, int column) noexcept nogil:
    return line * 0x10000 + column


cdef inline int line_of(int32_t place) noexcept nogil:
    return place >> 16


cdef inline int column_of(int32_t place) noexcept nogil:
    return place & 0xFFFF


cdef class VoteTable:
    cdef readonly int n_entries, n_instances, n_groups, slots
    cdef readonly int reach_x, reach_y  # no offset is longer
    cdef readonly double unit  # the integer weight of a whole vote

    # Votes one by one. Entry e has starts[e] up to starts[e + 1], in order of y.
    cdef const int32_t[::1] starts
    cdef const int16_t[:, ::1] offsets
    cdef const int32_t[::1] instances
    cdef const float[::1] weights  # of each vote of an entry; finite and not negative
    cdef const float[:, ::1] latent  # W, in 0..1
    cdef const float[:, ::1] log_sizes  # of each instance's box, in grid cells

    # The same votes, merged and in integers. `slots` voters at every position cannot overflow
    # an int32 cell, nor can a weight times FULL.
    cdef vector[int32_t] cast_starts
    cdef vector[Cast] casts
    cdef int lanes  # 1, or where groups share their instances, a whole vector of groups
    # Rows of W's columns summed over a cast's votes. Most casts have one vote and share their
    # instance's row, so that the rows stay in the cache.
    cdef vector[float] lane_shares
    cdef vector[Extent] extents
    cdef vector[uint8_t] votes  # whether an entry has any casts

    cdef int _measure(self) except -1 nogil
    cdef int _merge(self, vector[float]& merged) except -1 nogil
    cdef int _lane_row(self, int first, int stop) except -1 nogil
    cdef int _quantise(self, vector[float]& merged) except -1 nogil
