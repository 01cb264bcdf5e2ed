"""sRGB to 8-bit CIELAB, by look-up tables."""

from libc.stdint cimport int32_t, uint8_t

import numpy as np

cdef enum:
    LINEAR_BITS = 14
    MATRIX_BITS = 14
    ROOT_BITS = 15

cdef int32_t[::1] LINEAR, ROOT
cdef int32_t[:, ::1] MATRIX


def _tabulate():
    global LINEAR, MATRIX, ROOT
    value = np.arange(256) / 255
    linear = np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92)
    LINEAR = np.rint(linear * 2 ** LINEAR_BITS).astype(np.int32)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    white = to_xyz.sum(axis=1, keepdims=True)
    # Rounding the running sums keeps each row's total exact, so that grey has no colour.
    running = np.rint((to_xyz / white).cumsum(axis=1) * 2 ** MATRIX_BITS)
    MATRIX = np.diff(running, prepend=0).astype(np.int32)
    t = np.arange(2 ** LINEAR_BITS + 1) / 2 ** LINEAR_BITS
    root = np.where(t > 0.008856, np.cbrt(t), 7.787 * t + 16.0 / 116)
    ROOT = np.rint(root * 2 ** ROOT_BITS).astype(np.int32)


_tabulate()


def lab(const uint8_t[:, :, ::1] image):
    """L × 2.55, a + 128 and b + 128 of an (h, w, 3) or grey (h, w, 1) image."""
    cdef Py_ssize_t i, bands = image.shape[2], count = image.shape[0] * image.shape[1]
    if bands not in (1, 3) or count == 0:
        raise ValueError("CIELAB needs a grey or an RGB image")
    result = np.empty((image.shape[0], image.shape[1], 3), np.uint8)
    cdef uint8_t[:, :, ::1] view = result
    cdef uint8_t* out = &view[0, 0, 0]
    cdef const uint8_t* pixel = &image[0, 0, 0]
    cdef Py_ssize_t band = bands // 2
    cdef int32_t red, green, blue, x, y, z, half = 1 << (ROOT_BITS - 1)
    with nogil:
        for i in range(count):
            red, green, blue = LINEAR[pixel[0]], LINEAR[pixel[band]], LINEAR[pixel[2 * band]]
            x, y = _root(0, red, green, blue), _root(1, red, green, blue)
            z = _root(2, red, green, blue)
            out[3 * i] = ((2958 * y - (408 << ROOT_BITS)) // 10 + half) >> ROOT_BITS
            out[3 * i + 1] = 128 + ((500 * (x - y) + half) >> ROOT_BITS)
            out[3 * i + 2] = 128 + ((200 * (y - z) + half) >> ROOT_BITS)
            pixel += bands
    return result


cdef inline int32_t _root(int row, int32_t red, int32_t green, int32_t blue) noexcept nogil:
    cdef int32_t mixed = MATRIX[row, 0] * red + MATRIX[row, 1] * green + MATRIX[row, 2] * blue
    return ROOT[(mixed + (1 << (MATRIX_BITS - 1))) >> MATRIX_BITS]
