"""Walks patches down the trees of a forest, many at a time and without branches."""

from libc.stdint cimport INT16_MAX, int16_t, int32_t, int64_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from houghkit_plugins.codebooks._node cimport Node

import numpy as np

cdef enum:
    TILE = 32  # patches go down in squares of this side, whose features stay in the cache
    BATCH = TILE * TILE
    LANES = 4  # patches whose steps are interleaved
    STRIDE = 3  # steps between two sweeps for patches that have arrived

# A node, laid out for one map. A leaf leads to itself.
cdef struct Step:
    int32_t first
    int32_t second
    uint32_t child
    int16_t threshold
    uint8_t mask
    uint8_t inner

cdef struct Walker:
    const uint8_t* patch
    uint32_t node
    uint32_t place


def descend(
    const uint8_t[:, :, ::1] features, const int64_t[::1] rows, const int64_t[::1] columns,
    const int32_t[:, ::1] nodes, const int32_t[::1] roots, const int32_t[::1] entries,
):
    """The (trees, n) entries of the leaves that n patches reach. The caller checks the arrays."""
    cdef Py_ssize_t n = rows.shape[0], width = 1, band, tile, left, y, x, tree, i, count
    result = np.empty((roots.shape[0], n), np.int32)
    cdef int32_t[:, ::1] out = result
    cdef vector[Step] steps = vector[Step](nodes.shape[0])
    cdef Py_ssize_t places[BATCH]
    cdef const uint8_t* patches[BATCH]
    cdef uint32_t leaves[BATCH]
    with nogil:
        _lay_out(<const Node*>&nodes[0, 0], steps, features.shape[1], features.shape[2])
        # Patches on a grid come row by row. Any other list is walked in order.
        while width < n and rows[width] == rows[0]:
            width += 1
        width = max(width, TILE)
        for band in range((n + TILE * width - 1) // (TILE * width)):
            for tile in range((width + TILE - 1) // TILE):
                left = tile * TILE
                count = 0
                for y in range(band * TILE, (band + 1) * TILE):
                    for x in range(y * width + left, min(y * width + min(left + TILE, width), n)):
                        places[count], patches[count] = x, &features[rows[x], columns[x], 0]
                        count += 1
                for tree in range(roots.shape[0]):
                    _walk(steps.data(), roots[tree], patches, count, leaves)
                    for i in range(count):
                        out[tree, places[i]] = entries[leaves[i]]
    return result


cdef void _lay_out(
    const Node* nodes, vector[Step]& steps, Py_ssize_t width, Py_ssize_t channels
) noexcept nogil:
    cdef size_t i
    cdef Node node
    for i in range(steps.size()):
        node = nodes[i]
        steps[i].first = (node.row * width + node.column) * channels + node.channel
        steps[i].second = (node.other_row * width + node.other_column) * channels + node.channel
        steps[i].inner = node.child != 0
        steps[i].child = node.child if node.child else i
        steps[i].threshold = node.threshold if node.child else INT16_MAX
        steps[i].mask = 255 * node.paired


cdef inline size_t _step(const Step* steps, size_t node, const uint8_t* patch) noexcept nogil:
    cdef const Step* step = steps + node
    return step.child + (patch[step.first] - (patch[step.second] & step.mask) >= step.threshold)


cdef void _walk(
    const Step* steps, uint32_t root, const uint8_t** patches, Py_ssize_t count, uint32_t* leaves
) noexcept nogil:
    cdef Walker walkers[BATCH + LANES]
    cdef size_t nodes[LANES]
    cdef Py_ssize_t i, group, lane, walking
    cdef Walker walker
    for i in range(count):
        walkers[i] = Walker(patches[i], root, i)
    while count:
        for lane in range(LANES):
            walkers[count + lane] = walkers[0]
        for group in range((count + LANES - 1) // LANES):
            i = group * LANES
            for lane in range(LANES):
                nodes[lane] = walkers[i + lane].node
            for _ in range(STRIDE):
                for lane in range(LANES):
                    nodes[lane] = _step(steps, nodes[lane], walkers[i + lane].patch)
            for lane in range(LANES):
                walkers[i + lane].node = nodes[lane]
        walking = 0
        for i in range(count):
            walkers[walking] = walker = walkers[i]
            leaves[walker.place] = walker.node
            walking += steps[walker.node].inner
        count = walking
