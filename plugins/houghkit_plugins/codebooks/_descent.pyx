"""Walks patches down the trees of a forest, many at a time and without branches.

The map is copied, one tile at a time, to a small canvas that stays in the cache. A test's cells
then have the same short offsets in every map.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from houghkit_plugins.codebooks._node cimport Node

import numpy as np

cdef enum:
    TILE = 24  # a tile holds the patches whose corners lie in a square of this side
    LANES = 8  # patches whose steps are interleaved
    STEPS = 5  # between two looks at whether they have all arrived
    SHIFT = 9  # the bits that a difference of two bytes, less a threshold, needs

MAX_NODES = 2 ** (32 - SHIFT) - 1

# A patch goes on to the node numbered (bias + patch[first] − patch[second]) >> SHIFT. A leaf leads
# to itself. A test of one value takes its second from zeros behind the canvas.
cdef struct ShortStep:
    uint16_t first
    uint16_t second
    uint32_t bias

cdef struct LongStep:
    uint32_t first
    uint32_t second
    uint32_t bias

ctypedef fused Step:
    ShortStep
    LongStep


@cython.final
cdef class Descent:
    """Trees, laid out for patches of `side` cells and `channels`. The caller checks the arrays."""

    cdef Py_ssize_t channels, span, zeros
    cdef const int32_t[::1] roots
    cdef vector[ShortStep] short_steps  # where the offsets allow, as they are quicker
    cdef vector[LongStep] long_steps
    cdef vector[int32_t] entries

    def __cinit__(self, const int32_t[:, ::1] nodes, roots, int side, int channels):
        self.roots, self.channels, self.span = roots, channels, TILE + side - 1
        if (TILE + <double>side) ** 2 * channels >= 2 ** 30:
            raise ValueError("the patches are too large")
        self.zeros = self.span * self.span * channels
        if self.zeros < 2 ** 16:
            _lay_out(self, nodes, self.short_steps)
        else:
            _lay_out(self, nodes, self.long_steps)

    def __call__(
        self, const uint8_t[:, :, ::1] features, const int64_t[::1] rows, const int64_t[::1] columns
    ):
        """The (trees, n) entries of the leaves that n patches reach."""
        result = np.empty((self.roots.shape[0], rows.shape[0]), np.int32)
        cdef int32_t[:, ::1] out = result
        with nogil:
            if self.long_steps.empty():
                _descend(self, self.short_steps.data(), features, rows, columns, out)
            else:
                _descend(self, self.long_steps.data(), features, rows, columns, out)
        return result


cdef int _lay_out(Descent self, const int32_t[:, ::1] nodes, vector[Step]& steps) except -1:
    cdef Node node
    cdef uint32_t i, leaves = 0
    steps.resize(nodes.shape[0])
    self.entries.resize(nodes.shape[0])
    for i in range(nodes.shape[0]):
        node = (<const Node*>&nodes[i, 0])[0]
        if not node.child:
            steps[i].bias, self.entries[i] = i << SHIFT, leaves
            leaves += 1
            continue
        steps[i].bias = (<uint32_t>(node.child + 1) << SHIFT) - node.threshold
        steps[i].first = _offset(self, node.row, node.column) + node.channel
        steps[i].second = self.zeros
        if node.paired:
            steps[i].second = _offset(self, node.other_row, node.other_column) + node.channel
    return 0


cdef inline Py_ssize_t _offset(Descent self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    return (row * self.span + column) * self.channels


cdef int _descend(
    Descent self, const Step* steps, const uint8_t[:, :, ::1] features,
    const int64_t[::1] rows, const int64_t[::1] columns, int32_t[:, ::1] out,
) except -1 nogil:
    cdef Py_ssize_t across = features.shape[1] // TILE + 1, i, y, tree, tile, top, left, count
    cdef vector[vector[size_t]] tiles
    tiles.resize(across * (features.shape[0] // TILE + 1))
    for i in range(rows.shape[0]):
        tiles[rows[i] // TILE * across + columns[i] // TILE].push_back(i)
    cdef vector[uint8_t] canvas = vector[uint8_t](2 * self.zeros)
    cdef vector[uint8_t*] patches
    cdef vector[uint32_t] leaves
    cdef const size_t* places
    for tile in range(<Py_ssize_t>tiles.size()):
        top, left = tile // across * TILE, tile % across * TILE
        places, count = tiles[tile].data(), tiles[tile].size()
        for y in range(min(self.span, features.shape[0] - top) if count else 0):
            memcpy(
                &canvas[_offset(self, y, 0)], &features[top + y, left, 0],
                min(self.span, features.shape[1] - left) * self.channels,
            )
        patches.assign(count + LANES, canvas.data())
        leaves.resize(count + LANES)
        for i in range(count):
            patches[i] += _offset(self, rows[places[i]] - top, columns[places[i]] - left)
        for tree in range(self.roots.shape[0]):
            for i in range((count + LANES - 1) // LANES):
                _walk(steps, self.roots[tree], &patches[i * LANES], &leaves[i * LANES])
            for i in range(count):
                out[tree, places[i]] = self.entries[leaves[i]]
    return 0


cdef inline void _walk(
    const Step* steps, size_t root, uint8_t** patches, uint32_t* leaves
) noexcept nogil:
    """Take `LANES` patches to their leaves. Setting aside those that arrive early costs more."""
    cdef size_t nodes[LANES]
    cdef Py_ssize_t lane
    cdef size_t walking = 1
    cdef const Step* step
    for lane in range(LANES):
        nodes[lane] = root
    while walking:
        for _ in range(STEPS):
            for lane in range(LANES):
                step = steps + nodes[lane]
                nodes[lane] = <uint32_t>(
                    step.bias + patches[lane][step.first] - patches[lane][step.second]
                ) >> SHIFT
        walking = 0
        for lane in range(LANES):
            walking |= steps[nodes[lane]].bias >> SHIFT ^ nodes[lane]
    for lane in range(LANES):
        leaves[lane] = nodes[lane]
