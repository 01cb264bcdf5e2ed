"""Grows one tree of a Hough forest.

A feature map keeps a cell's channels side by side, so one pair of cells gives a test in every
channel for two cache lines. Tests are therefore tried in runs: a random pair of cells, and up to
32 neighbouring channels.
"""

cimport cython
from libc.math cimport fabsf, logf
from libc.stdint cimport INT16_MAX, int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport fill, sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from houghkit.core.vector cimport in_f32, in_i16, out_f32, out_i16, prefetch, vectorised
from houghkit_plugins.codebooks._node cimport NODE_FIELDS, Node

import numpy as np

cdef enum:
    LONGEST_RUN = 32

cdef float PURE = 0.05  # below this share of background, only offsets are worth splitting

cdef struct Patch:
    const uint8_t* start
    float x
    float y
    int32_t label  # negative for background

# Where a run of tests reads, from a patch's start.
cdef struct Run:
    Py_ssize_t first
    Py_ssize_t second
    uint8_t mask  # on the second value

cdef struct Pending:
    int node
    int first
    int stop
    int depth


@cython.final
cdef class Grower:
    """Holds a tree while it grows. The patches must be in random order, and inside the map."""

    cdef const uint8_t[:, :, ::1] features
    cdef int size, max_depth, min_leaf, sample, n_thresholds, run_length, lanes
    cdef float singles
    cdef uint64_t state
    cdef vector[Patch] patches, spill
    cdef vector[Node] nodes, tests
    cdef vector[Pending] pending
    cdef vector[Run] runs
    cdef vector[pair[int, int]] chosen  # the label and place of each sampled patch
    cdef vector[float] n_log_n, by_count, gains
    # One per threshold and test, but `values` only per test. Counts and sums are of those below.
    cdef vector[int16_t] values, thresholds, counts, totals, sums_x, sums_y

    def __cinit__(
        self, const uint8_t[:, :, ::1] features, int size,
        const int64_t[::1] rows, const int64_t[::1] columns,
        const int32_t[::1] labels, const float[:, ::1] offsets,
        *, int depth, int min_leaf, int tests, int thresholds, int sample, float singles,
        uint64_t seed,
    ):
        self.features, self.size, self.state = features, size, seed
        self.max_depth, self.min_leaf, self.sample = depth, min_leaf, sample
        self.n_thresholds, self.singles = thresholds, singles if size > 1 else 1
        self.run_length = min(features.shape[2], LONGEST_RUN)
        self.runs.resize((tests + self.run_length - 1) // self.run_length)
        self.tests.resize(self.runs.size())
        self.lanes = self.runs.size() * self.run_length
        self.values.resize(self.lanes)
        cdef Py_ssize_t i, candidates = self.lanes * thresholds
        self.thresholds.resize(candidates)
        self.counts = self.totals = self.sums_x = self.sums_y = self.thresholds
        self.gains.resize(candidates)
        self.by_count.resize(sample + 1)
        for i in range(sample + 1):
            self.n_log_n.push_back(i * logf(max(i, 1)))
        for i in range(rows.shape[0]):
            self.patches.push_back(
                Patch(&features[rows[i], columns[i], 0], offsets[i, 0], offsets[i, 1], labels[i])
            )
        self.spill = self.patches
        self.nodes.resize(1)
        self.pending.push_back(Pending(0, 0, self.patches.size(), 0))

    def grow(self, int nodes):
        """Visit up to so many nodes, and say whether any are left."""
        cdef Pending task
        with nogil:
            while nodes and not self.pending.empty():
                task = self.pending.back()
                self.pending.pop_back()
                self._visit(task)
                nodes -= 1
        return not self.pending.empty()

    def tree(self):
        """The (nodes, 8) array that `_node.pxd` describes."""
        result = np.empty((self.nodes.size(), NODE_FIELDS), np.int32)
        cdef int32_t[:, ::1] out = result
        memcpy(&out[0, 0], self.nodes.data(), self.nodes.size() * sizeof(Node))
        return result

    cdef int _visit(self, Pending task) except -1 nogil:
        cdef int i, background = 0, count = task.stop - task.first
        for i in range(task.first, task.stop):
            background += self.patches[i].label < 0
        if task.depth >= self.max_depth or count < 2 * self.min_leaf or background == count:
            return 0
        cdef bint by_offsets = background < PURE * count or self._below(2)
        if self._sample(task) > 1 and background < PURE * count:
            by_offsets = self._below(2)  # object classes are still mixed
        self._draw_tests()
        cdef int best = self._best_candidate(by_offsets)
        if best < 0:
            return 0

        cdef int lane = best % self.lanes
        cdef Node node = self.tests[lane // self.run_length]
        node.channel += lane % self.run_length
        node.threshold, node.child = self.thresholds[best], self.nodes.size()
        self.nodes[task.node] = node
        self.nodes.resize(node.child + 2)
        cdef int middle = self._partition(task, self._run(node), node.threshold)
        self.pending.push_back(Pending(node.child + 1, middle, task.stop, task.depth + 1))
        self.pending.push_back(Pending(node.child, task.first, middle, task.depth + 1))
        return 0

    cdef int _sample(self, Pending task) except -1 nogil:
        """Choose the patches that tests are judged on, by class. Returns their object classes."""
        cdef int i, classes = 0, count = task.stop - task.first, place = self._below(count)
        self.chosen.clear()
        for _ in range(min(count, self.sample)):
            place = place + 1 if place + 1 < count else 0
            self.chosen.push_back(
                pair[int, int](self.patches[task.first + place].label, task.first + place)
            )
        sort(self.chosen.begin(), self.chosen.end())
        for i in range(<int>self.chosen.size()):
            if self.chosen[i].first >= 0:
                classes += i == 0 or self.chosen[i].first != self.chosen[i - 1].first
        return classes

    cdef void _draw_tests(self) noexcept nogil:
        cdef Node test
        cdef int i
        for i in range(<int>self.runs.size()):
            test.channel = self._below(self.features.shape[2] - self.run_length + 1)
            test.row, test.column = self._below(self.size), self._below(self.size)
            test.other_row, test.other_column = self._below(self.size), self._below(self.size)
            test.paired = self._below(1000) >= 1000 * self.singles
            test.child = test.threshold = 0
            self.tests[i], self.runs[i] = test, self._run(test)
        for i in range(self.n_thresholds):  # a random patch's own values
            self._read(self._below(self.chosen.size()), &self.thresholds[i * self.lanes])

    cdef int _best_candidate(self, bint by_offsets) noexcept nogil:
        """The threshold and test that leave least class entropy or offset spread; −1 for none."""
        cdef int first = 0, stop, i, best = -1, count = self.chosen.size()
        cdef int candidates = self.gains.size()
        fill(self.gains.begin(), self.gains.end(), <float>0)
        fill(self.totals.begin(), self.totals.end(), <int16_t>0)
        cdef float scale = self._offset_scale()
        while first < count:
            stop = first
            while stop < count and self.chosen[stop].first == self.chosen[first].first:
                stop += 1
            self._judge_class(first, stop, by_offsets, scale)
            first = stop
        if not by_offsets:
            self._add_entropy(self.totals.data(), count, -1)
        for i in range(candidates):
            if self.min_leaf <= self.totals[i] <= count - self.min_leaf:
                if best < 0 or self.gains[i] > self.gains[best]:
                    best = i
        return best

    cdef float _offset_scale(self) noexcept nogil:
        """The factor that makes offsets integers whose sum over the sample fits 16 bits."""
        cdef float longest = 1
        cdef pair[int, int] chosen
        for chosen in self.chosen:
            longest = max(
                longest, fabsf(self.patches[chosen.second].x), fabsf(self.patches[chosen.second].y)
            )
        return (INT16_MAX // self.chosen.size()) / longest

    cdef void _judge_class(self, int first, int stop, bint by_offsets, float scale) noexcept nogil:
        cdef bint sums = by_offsets and self.chosen[first].first >= 0
        cdef int i, total_x = 0, total_y = 0, candidates = self.gains.size()
        cdef int16_t x, y
        fill(self.counts.begin(), self.counts.end(), <int16_t>0)
        if sums:
            self.sums_x = self.sums_y = self.counts
        for i in range(first, stop):
            self._read(i, self.values.data())
            _count(
                self.values.data(), self.thresholds.data(), self.counts.data(),
                self.lanes, candidates,
            )
            if sums:
                x = <int16_t>(self.patches[self.chosen[i].second].x * scale)
                y = <int16_t>(self.patches[self.chosen[i].second].y * scale)
                total_x, total_y = total_x + x, total_y + y
                _sum(
                    self.values.data(), self.thresholds.data(), x, y,
                    self.sums_x.data(), self.sums_y.data(), self.lanes, candidates,
                )
        for i in range(candidates):
            self.totals[i] += self.counts[i]
        if sums:
            _add_separation(
                self.counts.data(), self.sums_x.data(), self.sums_y.data(),
                stop - first, total_x, total_y, self.gains.data(), candidates,
            )
        elif not by_offsets:
            self._add_entropy(self.counts.data(), stop - first, 1)

    cdef void _add_entropy(self, const int16_t* counts, int total, float sign) noexcept nogil:
        cdef int i
        for i in range(total + 1):
            self.by_count[i] = sign * (self.n_log_n[i] + self.n_log_n[total - i])
        _add_looked_up(counts, self.by_count.data(), self.gains.data(), self.gains.size())

    cdef void _read(self, int sampled, int16_t* out) noexcept nogil:
        """A sampled patch's value in every test."""
        cdef int ahead = min(sampled + 1, <int>self.chosen.size() - 1)
        _differences(
            self.patches[self.chosen[sampled].second].start,
            self.patches[self.chosen[ahead].second].start,
            self.runs.data(), self.runs.size(), self.run_length, out,
        )

    cdef int _partition(self, Pending task, Run test, int threshold) noexcept nogil:
        """Move the patches below the threshold to the front, keeping their order."""
        cdef int i, below = task.first, above = 0
        cdef bint passes
        cdef Patch patch
        for i in range(task.first, task.stop):
            patch = self.patches[i]
            prefetch(self.patches[min(i + 8, task.stop - 1)].start + test.first)
            prefetch(self.patches[min(i + 8, task.stop - 1)].start + test.second)
            passes = patch.start[test.first] - (patch.start[test.second] & test.mask) >= threshold
            self.patches[below] = self.spill[above] = patch
            below, above = below + 1 - passes, above + passes
        memcpy(self.patches.data() + below, self.spill.data(), above * sizeof(Patch))
        return below

    cdef inline Run _run(self, Node test) noexcept nogil:
        cdef Py_ssize_t width = self.features.shape[1], channels = self.features.shape[2]
        return Run(
            (test.row * width + test.column) * channels + test.channel,
            (test.other_row * width + test.other_column) * channels + test.channel,
            255 * test.paired,
        )

    cdef inline int _below(self, uint64_t limit) noexcept nogil:
        """A random number in 0..limit − 1, from Knuth's 64-bit linear congruential generator."""
        self.state = self.state * 6364136223846793005ULL + 1442695040888963407ULL
        return (self.state >> 32) * limit >> 32


cdef vectorised _differences(
    const uint8_t* patch, const uint8_t* following, const Run* runs, int n_runs, int length,
    out_i16 out,
) noexcept nogil:
    cdef Py_ssize_t run, i
    cdef Run test
    for run in range(n_runs):
        test = runs[run]
        prefetch(following + test.first)
        prefetch(following + test.second)
        for i in range(length):
            out[run * length + i] = patch[test.first + i] - (patch[test.second + i] & test.mask)


cdef vectorised _count(
    in_i16 values, in_i16 thresholds, out_i16 counts, Py_ssize_t lanes, Py_ssize_t candidates
) noexcept nogil:
    cdef Py_ssize_t i, row
    for row in range(candidates // lanes):
        for i in range(lanes):
            counts[row * lanes + i] += values[i] < thresholds[row * lanes + i]


cdef vectorised _sum(
    in_i16 values, in_i16 thresholds, int16_t x, int16_t y, out_i16 sums_x, out_i16 sums_y,
    Py_ssize_t lanes, Py_ssize_t candidates,
) noexcept nogil:
    cdef Py_ssize_t i, row
    cdef int16_t below
    for row in range(candidates // lanes):
        for i in range(lanes):
            below = -<int16_t>(values[i] < thresholds[row * lanes + i])
            sums_x[row * lanes + i] += x & below
            sums_y[row * lanes + i] += y & below


cdef vectorised _add_separation(
    in_i16 counts, in_i16 sums_x, in_i16 sums_y, float total, float total_x, float total_y,
    out_f32 gains, Py_ssize_t candidates,
) noexcept nogil:
    """Add what a split takes off the squared distances of a class's offsets from their mean."""
    cdef Py_ssize_t i
    cdef float count, x, y, mean_x = total_x / total, mean_y = total_y / total
    for i in range(candidates):
        count = counts[i]
        x, y = sums_x[i] - count * mean_x, sums_y[i] - count * mean_y
        gains[i] += (x * x + y * y) * total / (count * (total - count) + <float>1e-3)


cdef vectorised _add_looked_up(
    in_i16 counts, in_f32 table, out_f32 gains, Py_ssize_t candidates
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(candidates):
        gains[i] += table[counts[i]]
