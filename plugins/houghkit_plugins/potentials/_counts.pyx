"""Eq. 8 of the sparsity paper: how often a voter's entry occurs in the window around it.

A band of rows slides down the grid. For each entry met, a table holds one byte per column: its
count within the band. A window's count is then a run of bytes, summed eight at a time.
"""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

import numpy as np

#: The largest radius whose column counts fit in a byte.
MAX_RADIUS = 127


cdef inline uint64_t load(const uint8_t* source) noexcept nogil:
    cdef uint64_t word = 0
    memcpy(&word, source, 8)
    return word


cdef inline uint64_t add_pairs(uint64_t word) noexcept nogil:
    return (word & 0x00FF00FF00FF00FFULL) + ((word >> 8) & 0x00FF00FF00FF00FFULL)


cdef inline int sum_bytes(const uint8_t* run, int whole_words, uint64_t tail) noexcept nogil:
    cdef uint64_t lanes = add_pairs(load(run + 8 * whole_words) & tail)
    cdef int i
    for i in range(whole_words):
        lanes += add_pairs(load(run + 8 * i))
    return (lanes * 0x0001000100010001ULL) >> 48


cdef class _Counter:
    cdef const uint8_t[::1] voting
    cdef int radius
    cdef uint64_t tail  # masks the bytes of a run's last word
    cdef Py_ssize_t pitch  # of the table, whose rows are padded so that no window is clipped
    cdef int32_t[::1] slots  # entry -> its row of the table, or -1
    cdef vector[int32_t] met  # the entries that have a slot
    cdef vector[uint8_t] table  # all zero between sweeps
    # The voters with voting entries, by row: each one's place in the grid and its window's first
    # byte in the table.
    cdef Py_ssize_t[::1] row_starts, places, runs

    def __init__(self, voting, int radius, int planes, Py_ssize_t rows, Py_ssize_t columns):
        self.voting, self.radius, self.pitch = voting, radius, columns + radius
        self.tail = (255 * (np.arange(8) < (2 * radius + 1) % 8)).astype("u1").view("u8")[0]
        self.slots = np.full(len(voting), -1, np.int32)
        self.row_starts = np.zeros(rows + 1, np.intp)
        self.places, self.runs = np.empty((2, planes * rows * columns), np.intp)

    cdef int gather(self, const int32_t[:, :, ::1] entries) except -1 nogil:
        cdef Py_ssize_t rows = entries.shape[1], columns = entries.shape[2]
        cdef Py_ssize_t plane, row, line, place, first, i, n = 0, pitch = self.pitch
        cdef const int32_t* grid = &entries[0, 0, 0]
        cdef const uint8_t* voting = &self.voting[0]
        cdef Py_ssize_t* places = &self.places[0]
        cdef Py_ssize_t* runs = &self.runs[0]
        cdef int32_t* slots = &self.slots[0]
        cdef int32_t entry
        for entry in self.met:
            slots[entry] = -1
        self.met.clear()
        for row in range(rows):
            for plane in range(entries.shape[0]):
                line, first = (plane * rows + row) * columns, n
                for place in range(line, line + columns):
                    places[n] = place
                    n += voting[grid[place]] != 0
                for i in range(first, n):
                    entry = grid[places[i]]
                    if slots[entry] < 0:
                        slots[entry] = self.met.size()
                        self.met.push_back(entry)
                    runs[i] = slots[entry] * pitch + places[i] - line
            self.row_starts[row + 1] = n
        self.table.resize(max(self.table.size(), self.met.size() * pitch + self.radius + 8))
        return 0

    cdef void shift(self, Py_ssize_t row, uint8_t change) noexcept nogil:
        """Take a row into the band (1) or out of it (255)."""
        cdef uint8_t* centres = self.table.data() + self.radius
        cdef const Py_ssize_t* runs = &self.runs[0]
        cdef Py_ssize_t i
        if 0 <= row < self.row_starts.shape[0] - 1:
            for i in range(self.row_starts[row], self.row_starts[row + 1]):
                centres[runs[i]] += change

    cdef void sweep(self, float* counts) noexcept nogil:
        cdef Py_ssize_t row, i, rows = self.row_starts.shape[0] - 1
        cdef const uint8_t* table = self.table.data()
        cdef int words = (2 * self.radius + 1) // 8
        for row in range(-self.radius, rows + self.radius):
            self.shift(row + self.radius, 1)
            if 0 <= row < rows:
                for i in range(self.row_starts[row], self.row_starts[row + 1]):
                    counts[self.places[i]] = sum_bytes(table + self.runs[i], words, self.tail)
            self.shift(row - self.radius, 255)


def count_matches(const int32_t[:, :, ::1] entries, voting, int radius, bint pooled):
    """For each voter with a voting entry, that entry's count within `radius`; 0 for the rest.

    Each plane is counted apart unless `pooled`, where no position may hold an entry twice.
    """
    if not 0 <= radius <= MAX_RADIUS:
        raise ValueError(f"the radius must be between 0 and {MAX_RADIUS}, not {radius}")
    cdef Py_ssize_t k = entries.shape[0], rows = entries.shape[1], columns = entries.shape[2]
    result = np.zeros((k, rows, columns), np.float32)
    if result.size == 0:
        return result
    cdef float[:, :, ::1] counts = result
    cdef Py_ssize_t i, planes = k if pooled else 1
    flags = np.ascontiguousarray(voting, np.bool_).view(np.uint8)
    cdef _Counter counter = _Counter(flags, radius, planes, rows, columns)
    with nogil:
        for i in range(k // planes):
            counter.gather(entries[i:i + planes])
            counter.sweep(&counts[i, 0, 0])
    return result
