"""Walks patches down the trees of a forest, many at a time and without branches."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from houghkit_plugins.codebooks._node cimport Node

import numpy as np

cdef enum:
    TILE = 32  # patches go down in squares of this side, whose features stay in the cache
    BATCH = TILE * TILE
    LANES = 8  # patches whose steps are interleaved
    STEPS = 5  # between two looks at whether they have all arrived
    INNER = 256
    SHIFT = 9  # the bits that a difference of two bytes, less a threshold, needs

MAX_NODES = 2 ** (32 - SHIFT) - 1

# A node, laid out for maps of one width. A patch goes on to the node numbered
# (bias + patch[first] − (patch[second] & tail)) >> SHIFT. A leaf leads to itself.
cdef struct Step:
    int32_t first
    int32_t second
    uint32_t bias
    uint32_t tail  # a leaf's entry << SHIFT; otherwise INNER, and 255 if the test is of a pair


def lay_out(const int32_t[:, ::1] nodes, Py_ssize_t width, Py_ssize_t channels):
    """The nodes as `descend` needs them for a map of this width. The caller checks them."""
    result = np.empty((nodes.shape[0], sizeof(Step)), np.uint8)
    cdef uint8_t[:, ::1] view = result
    cdef Step* steps = <Step*>&view[0, 0]
    cdef Node node
    cdef uint32_t i, entry = 0
    with nogil:
        for i in range(nodes.shape[0]):
            node = (<const Node*>&nodes[i, 0])[0]
            steps[i] = Step(0, 0, i << SHIFT, entry << SHIFT | 255)
            entry += not node.child
            if node.child:
                steps[i] = Step(
                    (node.row * width + node.column) * channels + node.channel,
                    (node.other_row * width + node.other_column) * channels + node.channel,
                    (<uint32_t>(node.child + 1) << SHIFT) - node.threshold,
                    INNER | 255 * node.paired,
                )
    return result


def descend(
    const uint8_t[:, :, ::1] features, const int64_t[::1] rows, const int64_t[::1] columns,
    const uint8_t[:, ::1] steps, const int32_t[::1] roots,
):
    """The (trees, n) entries of the leaves that n patches reach. The caller checks the arrays."""
    cdef Py_ssize_t n = rows.shape[0], width = 1, band, tile, left, y, x, tree, i, count
    result = np.empty((roots.shape[0], n), np.int32)
    cdef int32_t[:, ::1] out = result
    cdef Py_ssize_t places[BATCH]
    cdef const uint8_t* patches[BATCH + LANES]
    cdef int32_t entries[BATCH + LANES]
    cdef const Step* nodes = <const Step*>&steps[0, 0]
    with nogil:
        # Patches on a grid come row by row. Any other list is walked in order.
        while width < n and rows[width] == rows[0]:
            width += 1
        width = max(width, TILE)
        for band in range((n + TILE * width - 1) // (TILE * width)):
            for tile in range((width + TILE - 1) // TILE):
                left, count = tile * TILE, 0
                for y in range(band * TILE, (band + 1) * TILE):
                    for x in range(y * width + left, min(y * width + min(left + TILE, width), n)):
                        places[count], patches[count] = x, &features[rows[x], columns[x], 0]
                        count += 1
                for i in range(count, count + LANES):
                    patches[i] = patches[0]
                for tree in range(roots.shape[0]):
                    for i in range((count + LANES - 1) // LANES):
                        _walk(nodes, roots[tree], patches + i * LANES, entries + i * LANES)
                    for i in range(count):
                        out[tree, places[i]] = entries[i]
    return result


cdef inline void _walk(
    const Step* steps, size_t root, const uint8_t** patches, int32_t* entries
) noexcept nogil:
    """Take `LANES` patches to their leaves. Setting aside those that arrive early costs more."""
    cdef size_t nodes[LANES]
    cdef Py_ssize_t lane
    cdef uint32_t walking = 1
    cdef const Step* step
    for lane in range(LANES):
        nodes[lane] = root
    while walking:
        for _ in range(STEPS):
            for lane in range(LANES):
                step = steps + nodes[lane]
                nodes[lane] = <uint32_t>(
                    step.bias + patches[lane][step.first] - (patches[lane][step.second] & step.tail)
                ) >> SHIFT
        walking = 0
        for lane in range(LANES):
            walking |= steps[nodes[lane]].tail & INNER
    for lane in range(LANES):
        entries[lane] = steps[nodes[lane]].tail >> SHIFT
