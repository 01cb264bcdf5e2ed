from libc.stdint cimport int32_t

from houghkit.core.table cimport VoteTable

cdef enum:
    FULL = 256  # the strength of a voter that nothing has weakened
    STRENGTH_BITS = 8

cdef struct Voter:
    int32_t entry  # has casts in the table
    int32_t strength  # 0..FULL


cdef class Voters:
    cdef readonly VoteTable table
    cdef readonly int rows, columns
    cdef double share  # of a position's vote that a voter at full strength has

    # Position p = row × columns + column has voters[starts[p]] up to voters[starts[p + 1]].
    cdef int32_t[::1] starts
    cdef int32_t[:, ::1] storage
    cdef Voter* voters
