"""Colour and gradient histograms of square cells. Borders are repeated."""

from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from houghkit.core.vector cimport (
    in_f32, in_i16, in_i32, in_u8, out_f32, out_i16, out_i32, out_u8, out_u16, vectorised
)
from houghkit_plugins.features._orientation cimport half_turns

import numpy as np

cdef enum:
    BINS = 16  # of a whole turn
    SLOTS = BINS + 2  # the last two hold what wraps round to the first two
    GRADIENTS = 13  # channels: 8 unsigned orientations, 4 signed directions and the contrast
    SUMS = 16  # the same, padded to whole vectors
    FRACTION = 16  # a magnitude is counted in this many parts


def histograms(const uint8_t[:, :, ::1] image, int side):
    """Each cell's mean colour, and the sums of its gradients, (rows, columns, 16) float32.

    A pixel's gradient is the central difference of its strongest band. Its magnitude is shared
    between the two nearest of 16 directions. A cell's sums are per pixel: 8 of opposite
    directions together, 4 of the directions around each diagonal, the total, and zeros.
    """
    cdef Py_ssize_t height = image.shape[0], width = image.shape[1], bands = image.shape[2]
    if not 1 <= side <= 16 or height % side or width % side or 0 in (height, width, bands):
        raise ValueError("the image must be a whole number of cells, of 1 to 16 pixels")
    cdef Py_ssize_t rows = height // side, columns = width // side, length = width * bands
    colours = np.empty((rows, columns, bands), np.uint8)
    gradients = np.zeros((rows, columns, SUMS), np.float32)
    cdef uint8_t[:, :, ::1] means = colours
    cdef float[:, :, ::1] sums = gradients
    cdef uint8_t[::1] line = np.empty(length + 2 * bands, np.uint8)
    cdef uint16_t[::1] totals = np.empty(length, np.uint16)
    cdef int16_t[:, ::1] differences = np.empty((4, length), np.int16)
    cdef int32_t[:, ::1] shares = np.empty((3, width), np.int32)
    cdef int32_t[::1] starts = np.repeat(np.arange(columns, dtype=np.int32) * SLOTS, side)
    cdef int32_t[::1] counts = np.empty(columns * SLOTS, np.int32)
    cdef Py_ssize_t row, y
    with nogil:
        for row in range(rows):
            memset(&counts[0], 0, columns * SLOTS * sizeof(int32_t))
            memset(&totals[0], 0, length * sizeof(uint16_t))
            for y in range(row * side, (row + 1) * side):
                memcpy(&line[0], &image[y, 0, 0], bands)
                memcpy(&line[bands], &image[y, 0, 0], length)
                memcpy(&line[bands + length], &image[y, width - 1, 0], bands)
                _differentiate(
                    &image[max(y - 1, 0), 0, 0], &line[0], &image[min(y + 1, height - 1), 0, 0],
                    bands, &differences[0, 0], &differences[1, 0], &totals[0], length,
                )
                _strongest(
                    &differences[0, 0], &differences[1, 0], bands,
                    &differences[2, 0], &differences[3, 0], width,
                )
                _split(
                    &differences[2, 0], &differences[3, 0], &starts[0],
                    &shares[0, 0], &shares[1, 0], &shares[2, 0], width,
                )
                _count(&shares[0, 0], &shares[1, 0], &shares[2, 0], &counts[0], columns, side)
            _fold(&counts[0], 1.0 / (FRACTION * side * side), &sums[row, 0, 0], columns)
            _average(&totals[0], side, bands, &means[row, 0, 0], columns)
    return colours, gradients


def normalise(const uint8_t[:, :, ::1] colours, const float[:, :, ::1] sums, float floor):
    """The colours, then 13 gradient channels, as bytes.

    A sum becomes 255 × √(sum / (2 × (contrast + floor))), where the contrast is the total under
    a 3×3 binomial filter. The last channel is 24 × √total.
    """
    cdef Py_ssize_t rows = sums.shape[0], columns = sums.shape[1], bands = colours.shape[2]
    if np.shape(sums) != (colours.shape[0], colours.shape[1], SUMS) or not floor > 0:
        raise ValueError("the colours and sums must be of the same cells, and the floor positive")
    result = np.empty((rows, columns, bands + GRADIENTS), np.uint8)
    cdef uint8_t[:, :, ::1] out = result
    cdef float[::1] contrast = np.empty(columns + 2, np.float32)
    cdef float[:, ::1] gains = np.empty((columns, SUMS), np.float32)
    cdef uint8_t[:, ::1] line = np.empty((columns, SUMS), np.uint8)
    cdef Py_ssize_t y, x, i, total = GRADIENTS - 1
    cdef float gain
    with nogil:
        for y in range(rows if columns else 0):
            for x in range(columns):
                contrast[x + 1] = (
                    sums[max(y - 1, 0), x, total] + sums[min(y + 1, rows - 1), x, total]
                    + 2 * sums[y, x, total]
                )
            contrast[0], contrast[columns + 1] = contrast[1], contrast[columns]
            for x in range(columns):
                gain = (contrast[x] + 2 * contrast[x + 1] + contrast[x + 2]) / 16 + floor
                gain = <float>(255 * 255 / 2.0) / gain
                for i in range(SUMS):
                    gains[x, i] = gain
                gains[x, total] = 24 * 24
            _roots(&sums[y, 0, 0], &gains[0, 0], &line[0, 0], columns * SUMS)
            for x in range(columns):
                for i in range(bands):
                    out[y, x, i] = colours[y, x, i]
                memcpy(&out[y, x, bands], &line[x, 0], GRADIENTS)
    return result


cdef vectorised _differentiate(
    in_u8 above, in_u8 padded, in_u8 below, Py_ssize_t bands,
    out_i16 dx, out_i16 dy, out_u16 totals, Py_ssize_t length,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(length):
        dx[i], dy[i] = padded[i + 2 * bands] - padded[i], below[i] - above[i]
        totals[i] += padded[i + bands]


cdef inline void _strongest_of(
    in_i16 dx, in_i16 dy, Py_ssize_t bands, out_i16 best_x, out_i16 best_y, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t x, band
    cdef int16_t across, down, best_across, best_down, strength, best
    for x in range(width):
        best = best_across = best_down = 0
        for band in range(bands):
            across, down = dx[x * bands + band], dy[x * bands + band]
            strength = max(across, <int16_t>-across) + max(down, <int16_t>-down)
            best_across = across if strength > best else best_across
            best_down = down if strength > best else best_down
            best = max(best, strength)
        best_x[x], best_y[x] = best_across, best_down


cdef vectorised _strongest(
    in_i16 dx, in_i16 dy, Py_ssize_t bands, out_i16 best_x, out_i16 best_y, Py_ssize_t width
) noexcept nogil:
    if bands == 3:  # only a constant number of bands is vectorised
        _strongest_of(dx, dy, 3, best_x, best_y, width)
    elif bands == 1:
        _strongest_of(dx, dy, 1, best_x, best_y, width)
    else:
        _strongest_of(dx, dy, bands, best_x, best_y, width)


cdef vectorised _split(
    in_i16 dx, in_i16 dy, in_i32 starts, out_i32 slots, out_i32 first, out_i32 second,
    Py_ssize_t width,
) noexcept nogil:
    """Share each magnitude between a slot and the next. Bin b is centred on b × 22.5°."""
    cdef float across, down, magnitude, place
    cdef int whole, turned
    cdef Py_ssize_t x
    for x in range(width):
        across, down = dx[x], dy[x]
        magnitude = sqrtf(across * across + down * down) * <float>FRACTION
        place = half_turns(across, down) * <float>(BINS // 2)
        whole = <int>place
        turned = (dy[x] < 0) | ((dy[x] == 0) & (dx[x] < 0))
        slots[x] = starts[x] + whole + turned * (BINS // 2)
        second[x] = <int>(magnitude * (place - whole))
        first[x] = <int>magnitude - second[x]


cdef inline void _count(
    in_i32 slots, in_i32 first, in_i32 second, int32_t* counts, Py_ssize_t columns, Py_ssize_t side
) noexcept nogil:
    cdef Py_ssize_t offset, column, x
    # Neighbours often hit the same slot, and would wait for each other: go across cells first.
    for offset in range(side):
        for column in range(columns):
            x = column * side + offset
            counts[slots[x]] += first[x]
            counts[slots[x] + 1] += second[x]


cdef vectorised _fold(
    int32_t* counts, float scale, out_f32 sums, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t column, i
    cdef int32_t* bins
    cdef int32_t quarter, total
    for column in range(columns):
        bins, total = counts + column * SLOTS, 0
        bins[0] = bins[BINS] = bins[0] + bins[BINS]
        bins[1] += bins[BINS + 1]
        for i in range(8):
            sums[column * SUMS + i] = scale * (bins[i] + bins[i + 8])
        for i in range(4):
            quarter = bins[4 * i] + bins[4 * i + 4]
            quarter += 2 * (bins[4 * i + 1] + bins[4 * i + 2] + bins[4 * i + 3])
            sums[column * SUMS + 8 + i] = scale / 2 * quarter
            total += quarter
        sums[column * SUMS + 12] = scale / 2 * total


cdef inline void _average(
    const uint16_t* totals, Py_ssize_t side, Py_ssize_t bands, out_u8 means, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t column, band, x
    cdef int total
    cdef float scale = 1.0 / (side * side)
    for band in range(bands):
        for column in range(columns):
            total = 0
            for x in range(column * side, (column + 1) * side):
                total += totals[x * bands + band]
            means[column * bands + band] = <int>(total * scale + <float>0.5)


cdef vectorised _roots(in_f32 sums, in_f32 gains, out_u8 out, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = min(<int>(sqrtf(sums[i] * gains[i]) + <float>0.5), 255)
