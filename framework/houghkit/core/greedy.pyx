"""The greedy loop: take the best peak, find its support, remove those votes, repeat."""

cimport cython
from cpython.object cimport PyObject
from libcpp.pair cimport pair
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from houghkit.core.accumulator cimport Accumulator, Peak, Span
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
        """Weaken the voters, on every level, whose centres lie in some cells of this side."""
        cdef vector[Span] runs, spans
        cdef Cell cell
        cdef Span run
        cdef int y, low = cells[0].x, high = low
        for cell in cells:
            if runs.empty() or runs.back().y != cell.y or runs.back().right != cell.x:
                runs.push_back(Span(cell.y, cell.x, cell.x))
            runs[runs.size() - 1].right += 1  # Cython would change a copy of back()
            low, high = min(low, cell.x), max(high, cell.x)
        cdef int top = cells[0].y, left, right
        cdef vector[int] rows, columns
        cdef PyObject* level
        cdef double ratio
        for level in self.levels:
            ratio = (<Accumulator>level).cell / side
            _find_edges(rows, top, cells.back().y + 1, ratio, (<Accumulator>level).rows)
            _find_edges(columns, low, high + 1, ratio, (<Accumulator>level).columns)
            spans.clear()
            for run in runs:
                left, right = columns[run.left - low], columns[run.right - low]
                for y in range(rows[run.y - top], rows[run.y + 1 - top] if left < right else 0):
                    spans.push_back(Span(y, left, right))
            (<Accumulator>level).weaken(spans.data(), spans.size(), self.keep)
        return 0


cdef int _find_edges(
    vector[int]& edges, int first, int last, double ratio, int size
) except -1 nogil:
    """For each line first..last of a grid, how many of `size` cells have their centres before it.

    A cell's side is `ratio` times the grid's.
    """
    cdef int line, count = <int>min(first / ratio, <double>size)
    edges.clear()
    for line in range(first, last + 1):
        while count < size and (count + 0.5) * ratio < line:
            count += 1
        edges.push_back(count)
    return 0
