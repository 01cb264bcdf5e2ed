"""The greedy loop: take the best peak, find its support, remove those votes, repeat."""

cimport cython
from cpython.object cimport PyObject
from libc.math cimport ceil, floor
from libc.stdint cimport uint8_t
from libcpp.pair cimport pair
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from houghkit.core.accumulator cimport Accumulator, Peak
from houghkit.core.backprojection cimport Backprojector, Cell
from houghkit.core.voters cimport FULL

import numpy as np

# A block's bound, and its level and number. These are negated, so that ties go to the first.
ctypedef pair[int, int] Place
ctypedef pair[float, Place] Candidate


@cython.final
cdef class GreedyLoop:
    """Finds one class's hypotheses, best first, using up the accumulators of its levels.

    Args:
        patch: a patch's side in grid cells.
        support, relative_support: a position supports a peak if it adds more than `support`,
            and more than `relative_support` times the peak's score.
        removal: the share of its strength that a voter loses, on any level, if it lies in the
            grid cell of a supporting position.
    """

    cdef tuple owned
    cdef vector[PyObject*] levels
    cdef Backprojector backprojector
    cdef priority_queue[Candidate] candidates
    cdef vector[Peak] peaks
    cdef vector[uint8_t] mask
    cdef float support, relative_support
    cdef int keep

    def __cinit__(
        self, levels, double patch, float support, float relative_support, double removal
    ):
        self.owned = tuple(levels)
        cdef Accumulator level
        cdef int index, block
        tables = {(<Accumulator?>each).voters.table for each in self.owned}
        if len(tables) != 1 or not 0 <= removal <= 1:
            raise ValueError("the levels must share one vote table, and removal must be in 0..1")
        (table,) = tables
        self.backprojector = Backprojector(table.n_instances, table.n_entries, patch)
        self.support, self.relative_support = support, relative_support
        self.keep = round((1 - removal) * FULL)
        for index, level in enumerate(self.owned):
            self.levels.push_back(<PyObject*>level)
            for block in range(<int>level.bounds.size()):
                self.candidates.push(Candidate(level.bounds[block], Place(-index, -block)))

    def __len__(self):
        return self.peaks.size()

    def run(self, size_t count, float lowest):
        """Go on until there are `count` hypotheses, or no peak is above `lowest`."""
        cdef Candidate top
        cdef PyObject* level
        lowest = max(lowest, 0)
        with nogil:
            while self.peaks.size() < count and self.candidates.top().first > lowest:
                top = self.candidates.top()
                self.candidates.pop()
                level = self.levels[-top.second.first]
                # Removal only lowers scores, so a bound that still holds is the highest peak.
                if (<Accumulator>level).rescore(-top.second.second) == top.first:
                    self._take(<Accumulator>level, -top.second.second)
                top.first = (<Accumulator>level).bounds[-top.second.second]
                self.candidates.push(top)

    def result(self):
        """The scores, groups, boxes, support, votes by instance and votes by entry so far."""
        scores = np.array([peak.score for peak in self.peaks], np.float64)
        groups = np.array([peak.group for peak in self.peaks], np.int32)
        return scores, groups, *self.backprojector.result()

    cdef int _take(self, Accumulator level, int block) except -1 nogil:
        cdef Peak peak = level.locate(block)
        self.peaks.push_back(peak)
        self.backprojector.trace(level, peak, max(self.support, self.relative_support * peak.score))
        level.retire(peak)
        if self.keep < FULL and not self.backprojector.cells.empty():
            self._remove(self.backprojector.cells, level.cell)
        return 0

    cdef int _remove(self, vector[Cell]& cells, double side) except -1 nogil:
        cdef Cell cell, low = cells[0], high = cells.back()
        for cell in cells:
            low.x, high.x = min(low.x, cell.x), max(high.x, cell.x)
        cdef int width = high.x - low.x + 1
        self.mask.assign(width * (high.y - low.y + 1), 0)
        for cell in cells:
            self.mask[(cell.y - low.y) * width + cell.x - low.x] = 1
        cdef PyObject* level
        for level in self.levels:
            _weaken_under(<Accumulator>level, self.mask.data(), low, high, side, self.keep)
        return 0


cdef void _weaken_under(
    Accumulator level, const uint8_t* mask, Cell low, Cell high, double side, int keep
) noexcept nogil:
    """Weaken the voters whose centres lie under a mask of cells low..high of another level."""
    cdef double ratio = level.cell / side
    cdef int y, x, row, column, width = high.x - low.x + 1
    cdef int left = <int>min(floor(low.x / ratio), <double>level.columns)
    cdef int right = <int>min(ceil((high.x + 1) / ratio), <double>level.columns)
    cdef int top = <int>min(floor(low.y / ratio), <double>level.rows)
    cdef int bottom = <int>min(ceil((high.y + 1) / ratio), <double>level.rows)
    for y in range(top, bottom):
        row = <int>min((y + 0.5) * ratio, high.y + 1.0)
        if not low.y <= row <= high.y:
            continue
        for x in range(left, right):
            column = <int>min((x + 0.5) * ratio, high.x + 1.0)
            if low.x <= column <= high.x and mask[(row - low.y) * width + column - low.x]:
                level.weaken(y, x, keep)
