"""Scaling of 8-bit images, in integers, with the border repeated."""

from libc.math cimport ceil, fabs, floor
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy, memset
from libcpp.vector cimport vector

from houghkit.core.vector cimport in_u8, in_u16, out_u8, out_u16, vectorised

import numpy as np

cdef enum:
    ONE = 256  # a filter's weights add up to this
    WORD = 4  # pixels are copied this many bytes at a time


def halve(const uint8_t[:, :, ::1] image):
    """The mean of each 2×2 square of an (h, w, bands) image; an odd side is rounded up."""
    cdef Py_ssize_t height = image.shape[0], width = image.shape[1], bands = image.shape[2]
    if 0 in (height, width, bands):
        raise ValueError("no side may be empty")
    result = np.empty(((height + 1) // 2, (width + 1) // 2, bands), np.uint8)
    cdef uint8_t[:, :, ::1] out = result
    cdef vector[uint8_t] means = vector[uint8_t](width * bands)
    cdef Py_ssize_t y, x, band, last = (width - 1) * bands
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    cdef uint8_t* target
    with nogil:
        for y in range(out.shape[0]):
            upper, lower = &image[2 * y, 0, 0], &image[min(2 * y + 1, height - 1), 0, 0]
            _square_means(upper, lower, means.data(), last, bands)
            for x in range(last, last + bands):
                means[x] = (upper[x] + lower[x] + 1) >> 1
            target = &out[y, 0, 0]
            for band in range(bands):
                for x in range(out.shape[1]):
                    target[x * bands + band] = means[2 * x * bands + band]
    return result


def resample(
    const uint8_t[:, :, ::1] image, double scale, double left, double top, int width, int height
):
    """A width × height window, from (left, top), of an image scaled by at least a half.

    The filter is a triangle: bilinear when enlarging, and 1 / scale times as wide when reducing.
    """
    if not scale >= 0.5 or 0 in (image.shape[0], image.shape[1], image.shape[2], width, height):
        raise ValueError("the scale must be at least 0.5, and no side may be empty")
    if not fabs(left) + fabs(top) < 1e12:
        raise ValueError("the window's corner must be finite")
    cdef Py_ssize_t bands = image.shape[2], length = width * bands
    cdef int taps = <int>ceil(2 / min(scale, 1.0))
    result = np.empty((height, width, bands), np.uint8)
    cdef uint8_t[:, :, ::1] out = result
    cdef vector[int] rows, columns
    cdef vector[uint16_t] row_weights, column_weights
    _filter(scale, top, height, image.shape[0], 1, taps, rows, row_weights)
    _filter(scale, left, width, image.shape[1], bands, taps, columns, column_weights)

    cdef Py_ssize_t first = columns[0], span = (columns.back() + 1 - first) * bands
    cdef vector[uint16_t] sums = vector[uint16_t](max(span, length))
    cdef vector[uint8_t] line = vector[uint8_t](span + WORD)
    cdef vector[uint8_t] picked = vector[uint8_t](length + WORD)
    cdef Py_ssize_t y, x, tap
    with nogil:
        for x in range(taps * width):
            columns[x] = (columns[x] - first) * bands
        for y in range(height):
            memset(sums.data(), 0, span * sizeof(uint16_t))
            for tap in range(taps):
                x = tap * height + y
                _add_scaled(&image[rows[x], first, 0], row_weights[x], sums.data(), span)
            _round(sums.data(), line.data(), span)
            memset(sums.data(), 0, length * sizeof(uint16_t))
            for tap in range(taps):
                _pick(line.data(), &columns[tap * width], picked.data(), width, bands)
                _add_weighted(picked.data(), &column_weights[tap * length], sums.data(), length)
            _round(sums.data(), &out[y, 0, 0], length)
    return result


cdef int _filter(
    double scale, double start, int count, int limit, int repeat, int taps,
    vector[int]& sources, vector[uint16_t]& weights,
) except -1:
    """Fill in the source pixel and the weight (`repeat` times over) of each tap and output."""
    cdef double radius = 1 / min(scale, 1.0), centre, first, total, running
    cdef double shares[4]
    cdef int i, tap, copy, given, due
    sources.resize(taps * count)
    weights.resize(taps * count * repeat)
    for i in range(count):
        centre = (start + i + 0.5) / scale - 0.5
        first = floor(centre - radius) + 1
        total = running = given = 0
        for tap in range(taps):
            shares[tap] = max(0.0, radius - fabs(first + tap - centre))
            total += shares[tap]
        for tap in range(taps):
            running += shares[tap]
            due = <int>(ONE * running / total + 0.5)
            sources[tap * count + i] = <int>min(max(first + tap, 0.0), limit - 1.0)
            for copy in range(repeat):
                weights[(tap * count + i) * repeat + copy] = due - given
            given = due
    return 0


cdef inline void _pick(
    in_u8 line, const int* sources, out_u8 out, Py_ssize_t count, Py_ssize_t bands
) noexcept nogil:
    cdef Py_ssize_t i
    if bands <= WORD:
        for i in range(count):
            memcpy(out + i * bands, line + sources[i], WORD)
    else:
        for i in range(count):
            memcpy(out + i * bands, line + sources[i], bands)


cdef vectorised _square_means(
    in_u8 upper, in_u8 lower, out_u8 out, Py_ssize_t count, Py_ssize_t bands
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = <uint16_t>(upper[i] + upper[i + bands] + lower[i] + lower[i + bands] + 2) >> 2


cdef vectorised _add_scaled(
    in_u8 values, uint16_t weight, out_u16 sums, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        sums[i] += values[i] * weight


cdef vectorised _add_weighted(
    in_u8 values, in_u16 weights, out_u16 sums, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        sums[i] += values[i] * weights[i]


cdef vectorised _round(in_u16 sums, out_u8 out, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = <uint16_t>(sums[i] + ONE // 2) >> 8
