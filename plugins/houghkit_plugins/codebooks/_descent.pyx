"""Walks patches down the trees of a forest, many at a time and without branches."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from houghkit_plugins.codebooks._node cimport Node

import numpy as np

cdef enum:
    TILE = 32  # patches go down in squares of this side, whose features stay in the cache
    BATCH = TILE * TILE
    LANES = 8  # patches whose steps are interleaved
    FIRST_STEPS = 8  # before the first sweep for patches that have arrived
    LATER_STEPS = 4  # between later sweeps
    SHIFT = 9  # the bits that a difference of two bytes, less a threshold, needs

MAX_NODES = 2 ** (32 - SHIFT) - 1

# A node, laid out for maps of one width. A patch goes on to the node numbered
# (bias + patch[first] − (patch[second] & mask)) >> SHIFT. A leaf leads to itself.
cdef struct Step:
    int32_t first
    int32_t second
    uint32_t bias
    uint8_t mask
    uint8_t inner

cdef struct Walkers:
    const uint8_t* patches[BATCH + LANES]
    uint32_t nodes[BATCH + LANES]
    uint32_t places[BATCH + LANES]


def lay_out(const int32_t[:, ::1] nodes, Py_ssize_t width, Py_ssize_t channels):
    """The nodes as `descend` needs them for a map of this width. The caller checks them."""
    result = np.empty((nodes.shape[0], sizeof(Step)), np.uint8)
    cdef uint8_t[:, ::1] view = result
    cdef Step* steps = <Step*>&view[0, 0]
    cdef Node node
    cdef uint32_t i
    with nogil:
        for i in range(nodes.shape[0]):
            node = (<const Node*>&nodes[i, 0])[0]
            steps[i] = Step(0, 0, i << SHIFT, 255, False)
            if node.child:
                steps[i] = Step(
                    (node.row * width + node.column) * channels + node.channel,
                    (node.other_row * width + node.other_column) * channels + node.channel,
                    (<uint32_t>(node.child + 1) << SHIFT) - node.threshold,
                    255 * node.paired,
                    True,
                )
    return result


def descend(
    const uint8_t[:, :, ::1] features, const int64_t[::1] rows, const int64_t[::1] columns,
    const uint8_t[:, ::1] steps, const int32_t[::1] roots, const int32_t[::1] entries,
):
    """The (trees, n) entries of the leaves that n patches reach. The caller checks the arrays."""
    cdef Py_ssize_t n = rows.shape[0], width = 1, band, tile, left, y, x, tree, i, count
    result = np.empty((roots.shape[0], n), np.int32)
    cdef int32_t[:, ::1] out = result
    cdef Py_ssize_t places[BATCH]
    cdef const uint8_t* patches[BATCH]
    cdef uint32_t leaves[BATCH + 1]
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
                for tree in range(roots.shape[0]):
                    _walk(<const Step*>&steps[0, 0], roots[tree], patches, count, leaves)
                    for i in range(count):
                        out[tree, places[i]] = entries[leaves[i]]
    return result


cdef void _walk(
    const Step* steps, uint32_t root, const uint8_t** patches, Py_ssize_t count, uint32_t* leaves
) noexcept nogil:
    cdef Walkers walkers[2]
    cdef Py_ssize_t i, turn = 0
    for i in range(count):
        walkers[0].patches[i], walkers[0].nodes[i], walkers[0].places[i] = patches[i], root, i
    while count:
        count = _advance(
            steps, &walkers[turn % 2], count, LATER_STEPS if turn else FIRST_STEPS,
            &walkers[1 - turn % 2], leaves,
        )
        turn += 1


cdef inline Py_ssize_t _advance(
    const Step* steps, Walkers* walkers, Py_ssize_t count, int distance,
    Walkers* onward, uint32_t* leaves,
) noexcept nogil:
    """Take some steps, note where each walker is, and pass on those not yet at a leaf."""
    cdef size_t nodes[LANES]
    cdef Py_ssize_t i, group, lane, walking = 0
    cdef const uint8_t** patches
    cdef const Step* step
    for i in range(count, count + LANES):
        walkers.patches[i], walkers.nodes[i] = walkers.patches[0], walkers.nodes[0]
    for group in range((count + LANES - 1) // LANES):
        patches = walkers.patches + group * LANES
        for lane in range(LANES):
            nodes[lane] = walkers.nodes[group * LANES + lane]
        for _ in range(distance):
            for lane in range(LANES):
                step = steps + nodes[lane]
                nodes[lane] = <uint32_t>(
                    step.bias + patches[lane][step.first] - (patches[lane][step.second] & step.mask)
                ) >> SHIFT
        for lane in range(LANES):
            walkers.nodes[group * LANES + lane] = nodes[lane]
    for i in range(count):
        leaves[walkers.places[i]] = onward.nodes[walking] = walkers.nodes[i]
        onward.patches[walking], onward.places[walking] = walkers.patches[i], walkers.places[i]
        walking += steps[walkers.nodes[i]].inner
    return walking
