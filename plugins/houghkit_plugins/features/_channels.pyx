"""The channels of Gall and Lempitsky, computed row by row. Borders are repeated."""

from libc.math cimport sqrtf
from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

from houghkit.core.vector cimport in_i16, in_u8, in_u16, out_i16, out_u8, out_u16, vectorised
from houghkit_plugins.features._orientation cimport half_turns

import numpy as np

cdef enum:
    DERIVATIVES = 4
    BINS = 9
    SIDE = 5  # of the Gaussian, and of the minimum and maximum filters
    EDGE = 2
    FRACTION_BITS = 4  # of a magnitude in a histogram
    # A Gaussian of σ 2.5, adding up to 2 ** 16.
    CENTRE = 15246
    NEAR = 14074
    FAR = 11071


def channels(const uint8_t[:, :, ::1] colour, const uint8_t[:, ::1] padded_grey):
    """The (h, w, 2 × (bands + 13)) map of (h, w, bands) colours and (h + 2, w + 2) grey values."""
    cdef Py_ssize_t height = colour.shape[0], width = colour.shape[1], bands = colour.shape[2]
    if np.shape(padded_grey) != (height + 2, width + 2) or 0 in (height, width, bands):
        raise ValueError("the grey image must be one pixel larger on every side")
    cdef Py_ssize_t depth = bands + DERIVATIVES + BINS, y, i
    result = np.empty((height, width, 2 * depth), np.uint8)
    cdef uint8_t[:, :, ::1] out = result

    # The last SIDE rows of the two stages that filter across rows.
    cdef uint16_t[:, ::1] histograms = np.empty((SIDE, width * BINS), np.uint16)
    cdef uint8_t[:, ::1] plain = np.empty((SIDE, (width + 2 * EDGE) * depth), np.uint8)
    cdef uint8_t[:, ::1] derivatives = np.empty((SIDE, width * DERIVATIVES), np.uint8)
    cdef int16_t[:, ::1] gradient = np.empty((5, width), np.int16)
    cdef uint16_t[::1] spread = np.empty((width + 2 * EDGE) * BINS, np.uint16)
    cdef uint8_t[:, ::1] lines = np.empty((4, plain.shape[1]), np.uint8)
    cdef Py_ssize_t ring[SIDE]
    with nogil:
        for y in range(height + 2 * EDGE):
            if y < height:
                _differentiate(
                    &padded_grey[y, 0], width + 2, &gradient[0, 0], &gradient[1, 0],
                    &derivatives[y % SIDE, 0], width,
                )
                _split(
                    &gradient[0, 0], &gradient[1, 0],
                    &gradient[2, 0], &gradient[3, 0], &gradient[4, 0], width,
                )
                _spread(&gradient[2, 0], &gradient[3, 0], &gradient[4, 0], &spread[0], width)
                _gaussian(
                    &spread[0], &spread[BINS], &spread[2 * BINS], &spread[3 * BINS],
                    &spread[4 * BINS], &histograms[y % SIDE, 0], width * BINS,
                )
            i = y - EDGE
            if 0 <= i < height:
                _around(i, height, ring)
                _gaussian(
                    &histograms[ring[0], 0], &histograms[ring[1], 0], &histograms[ring[2], 0],
                    &histograms[ring[3], 0], &histograms[ring[4], 0], &spread[0], width * BINS,
                )
                _narrow(&spread[0], &lines[0, 0], width * BINS)
                _interleave(
                    &colour[i, 0, 0], bands, &derivatives[i % SIDE, 0], &lines[0, 0],
                    &plain[i % SIDE, 0], width,
                )
            i = y - 2 * EDGE
            if i >= 0:
                _around(i, height, ring)
                _extremes(
                    &plain[ring[0], 0], &plain[ring[1], 0], &plain[ring[2], 0], &plain[ring[3], 0],
                    &plain[ring[4], 0], &lines[0, 0], &lines[1, 0], plain.shape[1],
                )
                _extremes_along(
                    &lines[0, 0], &lines[1, 0], &lines[2, 0], &lines[3, 0], depth, width * depth
                )
                _pair(&lines[2, 0], &lines[3, 0], &out[i, 0, 0], depth, width)
    return result


cdef inline void _around(Py_ssize_t y, Py_ssize_t height, Py_ssize_t* ring) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(SIDE):
        ring[i] = min(max(y + i - EDGE, 0), height - 1) % SIDE


cdef inline void _repeat_ends(void* line, Py_ssize_t pixel, Py_ssize_t width) noexcept nogil:
    cdef char* start = <char*>line
    cdef Py_ssize_t i
    for i in range(EDGE):
        memcpy(start + i * pixel, start + EDGE * pixel, pixel)
        memcpy(start + (width + EDGE + i) * pixel, start + (width + EDGE - 1) * pixel, pixel)


cdef inline uint8_t _quarter(int16_t value) noexcept nogil:
    return min(<int16_t>(abs(value) + 2) >> 2, 255)


cdef vectorised _differentiate(
    in_u8 top, Py_ssize_t pitch, out_i16 dx, out_i16 dy, out_u8 derivatives, Py_ssize_t width
) noexcept nogil:
    cdef const uint8_t* middle = top + pitch
    cdef const uint8_t* bottom = middle + pitch
    cdef int16_t left, centre, right, upper, level, lower
    cdef Py_ssize_t x
    for x in range(width):
        left = top[x] + 2 * middle[x] + bottom[x]
        centre = top[x + 1] + 2 * middle[x + 1] + bottom[x + 1]
        right = top[x + 2] + 2 * middle[x + 2] + bottom[x + 2]
        upper = top[x] + 2 * top[x + 1] + top[x + 2]
        level = middle[x] + 2 * middle[x + 1] + middle[x + 2]
        lower = bottom[x] + 2 * bottom[x + 1] + bottom[x + 2]
        dx[x], dy[x] = right - left, lower - upper
        derivatives[4 * x] = _quarter(right - left)
        derivatives[4 * x + 1] = _quarter(lower - upper)
        derivatives[4 * x + 2] = _quarter(left - 2 * centre + right)
        derivatives[4 * x + 3] = _quarter(upper - 2 * level + lower)


cdef vectorised _split(
    in_i16 dx, in_i16 dy, out_i16 bins, out_i16 first, out_i16 second, Py_ssize_t width
) noexcept nogil:
    """Share each magnitude between a bin and the next. Bin b is centred on b × 20°."""
    cdef float across, down, magnitude, place
    cdef int whole
    cdef Py_ssize_t x
    for x in range(width):
        across, down = dx[x], dy[x]
        magnitude = sqrtf(across * across + down * down) * (1 << FRACTION_BITS)
        place = half_turns(across, down) * <float>BINS
        whole = min(<int>place, BINS - 1)
        bins[x] = whole
        second[x] = <int>(magnitude * (place - whole))
        first[x] = <int>magnitude - second[x]


cdef inline void _spread(
    in_i16 bins, in_i16 first, in_i16 second, out_u16 line, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t x
    memset(line, 0, (width + 2 * EDGE) * BINS * sizeof(uint16_t))
    for x in range(width):
        line[(x + EDGE) * BINS + bins[x]] = first[x]
        line[(x + EDGE) * BINS + (bins[x] + 1 if bins[x] < BINS - 1 else 0)] = second[x]
    _repeat_ends(line, BINS * sizeof(uint16_t), width)


cdef inline uint16_t _part(uint16_t value, uint16_t weight) noexcept nogil:
    return <uint32_t>value * weight >> 16


cdef vectorised _gaussian(
    in_u16 a, in_u16 b, in_u16 c, in_u16 d, in_u16 e, out_u16 out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = _part(a[i] + e[i], FAR) + _part(b[i] + d[i], NEAR) + _part(c[i], CENTRE) + 1


cdef vectorised _narrow(in_u16 values, out_u8 out, Py_ssize_t count) noexcept nogil:
    cdef uint16_t rounded
    cdef Py_ssize_t i
    for i in range(count):
        rounded = <uint16_t>(values[i] + (1 << FRACTION_BITS) // 2) >> FRACTION_BITS
        out[i] = min(rounded, <uint16_t>255)


cdef inline void _interleave(
    in_u8 colour, Py_ssize_t bands, in_u8 derivatives, in_u8 bins, out_u8 line, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t x, depth = bands + DERIVATIVES + BINS
    cdef uint8_t* pixel
    for x in range(width):
        pixel = line + (x + EDGE) * depth
        if bands == 3:  # a constant length is copied without a call
            memcpy(pixel, colour + x * 3, 3)
        else:
            memcpy(pixel, colour + x * bands, bands)
        memcpy(pixel + bands, derivatives + x * DERIVATIVES, DERIVATIVES)
        memcpy(pixel + bands + DERIVATIVES, bins + x * BINS, BINS)
    _repeat_ends(line, depth, width)


cdef vectorised _extremes(
    in_u8 a, in_u8 b, in_u8 c, in_u8 d, in_u8 e, out_u8 high, out_u8 low, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        high[i] = max(a[i], b[i], c[i], d[i], e[i])
        low[i] = min(a[i], b[i], c[i], d[i], e[i])


cdef vectorised _extremes_along(
    in_u8 high, in_u8 low, out_u8 highest, out_u8 lowest, Py_ssize_t step, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i, a = step, b = 2 * step, c = 3 * step, d = 4 * step
    for i in range(count):
        highest[i] = max(high[i], high[i + a], high[i + b], high[i + c], high[i + d])
        lowest[i] = min(low[i], low[i + a], low[i + b], low[i + c], low[i + d])


cdef inline void _pair(
    in_u8 high, in_u8 low, out_u8 out, Py_ssize_t depth, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        if depth == 16:
            memcpy(out + 32 * x, high + 16 * x, 16)
            memcpy(out + 32 * x + 16, low + 16 * x, 16)
        else:
            memcpy(out + 2 * depth * x, high + depth * x, depth)
            memcpy(out + 2 * depth * x + depth, low + depth * x, depth)
