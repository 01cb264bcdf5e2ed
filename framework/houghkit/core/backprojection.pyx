"""From a peak back to the voters and training instances behind it."""

cimport cython
from libc.math cimport exp
from libc.stdlib cimport abs
from libc.string cimport memcpy

from houghkit.core.table cimport Extent, Offset
from houghkit.core.vector cimport prefetch
from houghkit.core.voters cimport FULL

import numpy as np

from houghkit.data import Ragged
from houghkit.data.detections import SUPPORT

SHARE = np.dtype([("index", "i4"), ("weight", "f4")])

# Weighted sums over a peak's votes: where they landed, and their instances' log sizes.
cdef struct Moments:
    double weight
    double x
    double y
    double log_width
    double log_height


@cython.final
cdef class Tally:
    """Sparse sums by index, for one hypothesis after another."""

    def __cinit__(self, int size):
        self.sums.resize(size)
        self.starts.push_back(0)

    cdef int add(self, int index, float weight) except -1 nogil:
        if self.sums[index] == 0 and weight > 0:
            self.touched.push_back(index)
        self.sums[index] += weight
        return 0

    cdef int close(self) except -1 nogil:
        cdef int32_t index
        for index in self.touched:
            self.shares.push_back(Share(index, self.sums[index]))
            self.sums[index] = 0
        self.touched.clear()
        self.starts.push_back(self.shares.size())
        return 0

    def result(self):
        return _ragged(self.starts, self.shares.data(), SHARE)


@cython.final
cdef class Backprojector:
    """Collects the box, the support, V(h|t) and the votes by entry of each peak that it traces."""

    def __cinit__(self, int n_instances, int n_entries, double patch):
        self.by_instance, self.by_entry, self.patch = Tally(n_instances), Tally(n_entries), patch
        self.support_starts.push_back(0)

    cdef int trace(self, Accumulator level, Peak peak, float threshold) except -1 nogil:
        """A position supports the peak if its voters together add more than `threshold`."""
        cdef Moments sums = Moments(0, 0, 0, 0, 0)
        cdef Py_ssize_t count = _find_suspects(self, level, peak), i
        cdef const Suspect* suspects = self.suspects.data()
        cdef const int32_t* firsts = &level.voters.table.starts[0]
        cdef int ahead, x, y
        cdef float added = 0
        cdef double cell = level.cell
        self.cells.clear()
        for i in range(count):
            ahead = suspects[min(i + 16, count - 1)].voter.entry
            prefetch(firsts + ahead)
            prefetch(&level.voters.table.weights[ahead])
            ahead = firsts[suspects[min(i + 8, count - 1)].voter.entry]
            prefetch(&level.voters.table.offsets[ahead, 0])
            prefetch(&level.voters.table.offsets[ahead, 0] + 24)  # where 12 votes end
            prefetch(&level.voters.table.instances[ahead])
            y, x = suspects[i].cell.y, suspects[i].cell.x
            added += _trace_voter(
                self, level, suspects[i].voter, peak.x - x, peak.y - y, peak.group, &sums
            )
            if i + 1 < count and suspects[i + 1].cell.x == x and suspects[i + 1].cell.y == y:
                continue
            if added > threshold:
                self.cells.push_back(Cell(y, x))
                self.support.push_back(
                    Support((x + 0.5) * cell, (y + 0.5) * cell, self.patch * cell, added)
                )
            added = 0
        self.support_starts.push_back(self.support.size())
        self.by_instance.close()
        self.by_entry.close()

        cdef double weight = max(sums.weight, 1e-300)
        cdef double centre_x = peak.x + 0.5 + sums.x / weight
        cdef double centre_y = peak.y + 0.5 + sums.y / weight
        cdef double width = exp(sums.log_width / weight), height = exp(sums.log_height / weight)
        for i in range(-1, 2, 2):
            self.boxes.push_back((centre_x + i * width / 2) * cell)
            self.boxes.push_back((centre_y + i * height / 2) * cell)
        return 0

    def result(self):
        """Boxes, support, votes by instance and votes by entry."""
        return (
            _array(self.boxes.data(), self.boxes.size(), np.float64).reshape(-1, 4),
            _ragged(self.support_starts, self.support.data(), SUPPORT),
            self.by_instance.result(),
            self.by_entry.result(),
        )


cdef Py_ssize_t _find_suspects(Backprojector self, Accumulator level, Peak peak) except -1 nogil:
    """List the voters whose entry's extent reaches a peak, row by row, and return how many."""
    cdef int radius = level.radius, y, x, i, to_x, to_y
    cdef int reach_x = level.voters.table.reach_x + radius
    cdef int reach_y = level.voters.table.reach_y + radius
    cdef int left = max(peak.x - reach_x, 0), right = min(peak.x + reach_x + 1, level.columns)
    cdef const Extent* extents = level.voters.table.extents.data()
    cdef const Voter* voters = level.voters.voters
    cdef const int32_t* starts
    cdef Suspect* suspects
    cdef Extent extent
    cdef size_t count = 0, most
    for y in range(max(peak.y - reach_y, 0), min(peak.y + reach_y + 1, level.rows)):
        starts = &level.voters.starts[y * level.columns]
        most = count + starts[right] - starts[left]
        if most > self.suspects.size():
            self.suspects.resize(most)
        suspects = self.suspects.data()
        for i in range(starts[left], starts[right]):
            prefetch(extents + voters[i].entry)
        for x in range(left, right):
            to_x, to_y = peak.x - x, peak.y - y
            for i in range(starts[x], starts[x + 1]):
                extent = extents[voters[i].entry]
                suspects[count].voter, suspects[count].cell = voters[i], Cell(y, x)
                count += (
                    (extent.low.x <= to_x + radius) & (to_x - radius <= extent.high.x)
                    & (extent.low.y <= to_y + radius) & (to_y - radius <= extent.high.y)
                    & (voters[i].strength != 0)
                )
    return count


cdef inline float _trace_voter(
    Backprojector self, Accumulator level, Voter voter, int to_x, int to_y, int group, Moments* sums
) except -1 nogil:
    """What one voter adds to a peak at (to_x, to_y) from it."""
    cdef const Offset* offsets = <const Offset*>&level.voters.table.offsets[0, 0]
    cdef const int32_t* instances = &level.voters.table.instances[0]
    cdef const float* latent = &level.voters.table.latent[group, 0]
    cdef const float* log_sizes = &level.voters.table.log_sizes[0, 0]
    cdef const float* kernel = level.kernel.data()
    cdef int radius = level.radius, miss_x, miss_y, instance, half
    cdef int vote = level.voters.table.starts[voter.entry]
    cdef int stop = level.voters.table.starts[voter.entry + 1], count = stop - vote
    cdef float strength = level.voters.table.weights[voter.entry] * level.voters.share
    cdef float weight, added = 0
    strength *= <float>voter.strength / FULL

    while count > 1:  # bisect, without branches, to just before the kernel's first row
        half = count >> 1
        vote += half if offsets[vote + half].y < to_y - radius else 0
        count -= half
    while vote < stop and offsets[vote].y <= to_y + radius:
        miss_x, miss_y = offsets[vote].x - to_x, offsets[vote].y - to_y
        instance = instances[vote]
        vote += 1
        if abs(miss_x) > radius or miss_y < -radius or latent[instance] == 0:
            continue
        weight = strength * kernel[abs(miss_x)] * kernel[abs(miss_y)]
        self.by_instance.add(instance, weight)
        weight *= latent[instance]
        added += weight
        sums.x += weight * miss_x
        sums.y += weight * miss_y
        sums.log_width += weight * log_sizes[2 * instance]
        sums.log_height += weight * log_sizes[2 * instance + 1]
    if added:
        sums.weight += added
        self.by_entry.add(voter.entry, added)
    return added


cdef object _array(const void* data, size_t count, dtype):
    result = np.empty(count, dtype)
    cdef unsigned char[::1] raw = result.view(np.uint8)
    if count:
        memcpy(&raw[0], data, raw.shape[0])
    return result


cdef object _ragged(vector[int64_t]& starts, const void* rows, dtype):
    return Ragged(
        _array(starts.data(), starts.size(), np.int64), _array(rows, starts.back(), dtype)
    )
