"""The votes of one class on one pyramid level, over all latent groups."""

cimport cython
from libc.math cimport ceil, exp
from libc.stdint cimport INT32_MAX
from libc.string cimport memcpy

from houghkit.core.casting cimport Change, Queue, flush, push, start
from houghkit.core.table cimport VoteTable
from houghkit.core.vector cimport in_f32, in_i32, in_u8, out_f32, prefetch, vectorised
from houghkit.core.voters cimport STRENGTH_BITS, Voter

import numpy as np

MAX_SIGMA = 16

cdef enum:
    STRIP = 32  # votes are cast from so many columns at a time, whose cells stay in the cache


@cython.final
cdef class Accumulator:
    """Casts the voters' votes, in integers so that taking them back is exact.

    A cell's score in a group is the sum of the votes around it under a Gaussian of `sigma`
    cells, with a peak of 1 and cut off at 3 sigma. `cell` is a cell's side in image pixels.
    """

    def __cinit__(self, Voters voters not None, double cell, double sigma):
        if not (1e-6 < cell < 1e9 and 0 < sigma <= MAX_SIGMA):
            raise ValueError(f"a cell must have a size, and sigma must be in 0..{MAX_SIGMA} cells")
        cdef VoteTable table = voters.table
        self.voters, self.cell, self.sigma = voters, cell, sigma
        self.rows, self.columns, self.groups = voters.rows, voters.columns, table.n_groups
        self.radius = <int>(3 * sigma + 0.5)
        for distance in range(self.radius + 1):
            self.kernel.push_back(exp(-0.5 * (distance / sigma) ** 2))
        self.block_rows = (self.rows + BLOCK - 1) // BLOCK
        self.block_columns = (self.columns + BLOCK - 1) // BLOCK

        self.pitch = self.columns + max(table.reach_x, self.radius) + self.radius
        self.lanes = table.lanes
        self.line = max(self.groups, self.lanes) * self.pitch
        cdef Py_ssize_t above = max(table.reach_y, self.radius) + 1
        cdef Py_ssize_t size = (self.rows + 2 * above + 2 * BLOCK) * self.line + 16
        if size > INT32_MAX:
            raise ValueError("a level has too many cells, over all its groups")
        self.storage = np.zeros(size, np.int32)
        self.origin = <int32_t*>(<size_t>&self.storage[16] & ~63) + above * self.line  # aligned
        self.scratch.resize(3 * (BLOCK + 2 * self.radius) * (BLOCK + 2 * self.radius))
        self.bounds.resize(self.block_rows * self.block_columns)
        self.open.resize(self.bounds.size() * BLOCK * BLOCK)

        cdef int block, y, x
        with nogil:
            _cast_all(self)
            for y in range(self.rows):
                for x in range(self.columns):
                    self.open[_flag(self, y, x)] = 1
            for block in range(<int>self.bounds.size()):
                self.rescore(block)

    def scores(self):
        """The (groups, rows, columns) scores as they stand."""
        result = np.empty((self.groups, self.block_rows * BLOCK, self.block_columns * BLOCK), "f4")
        cdef float[:, :, ::1] out = result
        cdef const float* smoothed
        cdef int block, group, y, top, left, side = BLOCK + 2 * self.radius
        for block in range(<int>self.bounds.size()):
            top, left = block // self.block_columns * BLOCK, block % self.block_columns * BLOCK
            for group in range(self.groups):
                smoothed = self.smooth(block, group)
                for y in range(BLOCK):
                    memcpy(&out[group, top + y, left], smoothed + y * side, BLOCK * sizeof(float))
        return result[:, :self.rows, :self.columns]

    cdef const float* smooth(self, int block, int group) noexcept nogil:
        """A block's scores, in rows that are BLOCK + 2 × radius apart."""
        cdef Py_ssize_t side = BLOCK + 2 * self.radius
        cdef Py_ssize_t top = block // self.block_columns * BLOCK - self.radius
        cdef Py_ssize_t left = block % self.block_columns * BLOCK - self.radius
        cdef float* raw = self.scratch.data()
        cdef float* blurred = raw + side * side
        cdef float* scores = blurred + side * side
        cdef float scale = self.voters.share / self.voters.table.unit
        cdef const int32_t* corner = self.origin + top * self.line + left * self.lanes
        corner += group * self.pitch if self.lanes == 1 else group
        _load(<in_i32>corner, self.line, self.lanes, scale, raw, side)
        cdef const float* kernel = self.kernel.data()
        _blur(raw + self.radius * side, side, kernel, self.radius, blurred, BLOCK * side)
        _blur(blurred + self.radius, 1, kernel, self.radius, scores, BLOCK * side)
        return scores

    cdef float rescore(self, int block) noexcept nogil:
        """Make the block's bound tight, and return it."""
        cdef int group, side = BLOCK + 2 * self.radius
        cdef float best = 0
        for group in range(self.groups):
            _raise(&best, self.smooth(block, group), side, &self.open[block * BLOCK * BLOCK])
        self.bounds[block] = best
        return best

    cdef Peak locate(self, int block) noexcept nogil:
        """The block's best open cell."""
        cdef Peak best = Peak(0, 0, 0, 0)
        cdef const float* scores
        cdef const uint8_t* is_open = &self.open[block * BLOCK * BLOCK]
        cdef int group, y, x, side = BLOCK + 2 * self.radius
        for group in range(self.groups):
            scores = self.smooth(block, group)
            for y in range(BLOCK):
                for x in range(BLOCK):
                    if scores[y * side + x] > best.score and is_open[y * BLOCK + x]:
                        best = Peak(scores[y * side + x], x, y, group)
        best.x += block % self.block_columns * BLOCK
        best.y += block // self.block_columns * BLOCK
        return best

    cdef void retire(self, Peak peak) noexcept nogil:
        """Close the cells within 2 sigma of a peak, so that it is not found again."""
        cdef int y, x, reach = <int>ceil(2 * self.sigma - 0.5)
        for y in range(max(peak.y - reach, 0), min(peak.y + reach + 1, self.rows)):
            for x in range(max(peak.x - reach, 0), min(peak.x + reach + 1, self.columns)):
                self.open[_flag(self, y, x)] = 0

    cdef void weaken(self, const Span* spans, Py_ssize_t count, int keep) noexcept nogil:
        """Leave the voters in some spans `keep` / FULL of their strength."""
        cdef Queue queue
        start(&queue, self.voters.table, self.origin, self.pitch)
        cdef const int32_t* starts = &self.voters.starts[0]
        cdef Voter* voters = self.voters.voters
        cdef Py_ssize_t index, x, i, centre, row = self.line // self.lanes
        cdef const int32_t* first
        cdef Span span
        cdef Voter voter
        for index in range(count):
            span = spans[min(index + 16, count - 1)]
            prefetch(starts + span.y * self.columns + span.left)
            span = spans[min(index + 8, count - 1)]
            prefetch(voters + starts[span.y * self.columns + span.left])
            prefetch(voters + starts[span.y * self.columns + span.right])
            span = spans[index]
            first = starts + span.y * self.columns
            for x in range(span.left, span.right):
                for i in range(first[x], first[x + 1]):
                    voter, centre = voters[i], span.y * row + x
                    voters[i].strength = voter.strength * keep >> STRENGTH_BITS
                    push(&queue, Change(voter.entry, centre, -voter.strength))
                    if keep:
                        push(&queue, Change(voter.entry, centre, voters[i].strength))
        flush(&queue)


cdef inline Py_ssize_t _flag(Accumulator self, unsigned y, unsigned x) noexcept nogil:
    cdef Py_ssize_t block = y // BLOCK * self.block_columns + x // BLOCK
    return (block * BLOCK + y % BLOCK) * BLOCK + x % BLOCK


cdef void _cast_all(Accumulator self) noexcept nogil:
    cdef Queue queue
    start(&queue, self.voters.table, self.origin, self.pitch)
    cdef const Voter* voters = self.voters.voters
    cdef const int32_t* starts
    cdef Py_ssize_t strip, y, x, i, row = self.line // self.lanes
    for strip in range((self.columns + STRIP - 1) // STRIP):
        for y in range(self.rows):
            starts = &self.voters.starts[y * self.columns]
            for x in range(strip * STRIP, min((strip + 1) * STRIP, self.columns)):
                for i in range(starts[x], starts[x + 1]):
                    push(&queue, Change(voters[i].entry, y * row + x, voters[i].strength))
    flush(&queue)


cdef vectorised _load(
    in_i32 cells, Py_ssize_t line, Py_ssize_t step, float scale, out_f32 out, Py_ssize_t side
) noexcept nogil:
    cdef Py_ssize_t y, x
    for y in range(side):
        for x in range(side):
            out[y * side + x] = scale * cells[y * line + x * step]


cdef vectorised _blur(
    in_f32 values, Py_ssize_t step, in_f32 kernel, int radius, out_f32 out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i, distance
    memcpy(out, values, count * sizeof(float))
    for distance in range(1, radius + 1):
        for i in range(count):
            out[i] += kernel[distance] * (values[i - distance * step] + values[i + distance * step])


cdef vectorised _raise(float* best, in_f32 scores, Py_ssize_t side, in_u8 is_open) noexcept nogil:
    """Raise `best` to the highest open score of a block."""
    cdef float highest[BLOCK]
    cdef float score
    cdef Py_ssize_t y, x
    for x in range(BLOCK):
        highest[x] = 0
    for y in range(BLOCK):
        for x in range(BLOCK):
            score = scores[y * side + x] * is_open[y * BLOCK + x]
            highest[x] = score if score > highest[x] else highest[x]
    for x in range(BLOCK):
        best[0] = max(best[0], highest[x])
