# A function declared to return `vectorised` is compiled twice, for AVX2 and for any x86-64, and
# the loader picks one. Write plain loops in it, in an order that needs no reassociation, so that
# both give the same result. Define HOUGHKIT_PORTABLE to build only the portable one.
#
# The `in_*` and `out_*` pointers promise the compiler that an output overlaps no other argument.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t


cdef extern from *:
    """
    #include <stdint.h>
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) \
        && !defined(HOUGHKIT_PORTABLE)
    #define HOUGHKIT_VECTORISED __attribute__((target_clones("avx2", "default"))) void
    #else
    #define HOUGHKIT_VECTORISED void
    #endif
    #ifdef __GNUC__
    #define HOUGHKIT_PREFETCH __builtin_prefetch
    #else
    #define HOUGHKIT_PREFETCH (void)
    #endif
    """
    void prefetch "HOUGHKIT_PREFETCH"(const void*) noexcept nogil
    ctypedef void vectorised "HOUGHKIT_VECTORISED"

    ctypedef const uint8_t* in_u8 "const uint8_t* __restrict"
    ctypedef const uint16_t* in_u16 "const uint16_t* __restrict"
    ctypedef const int16_t* in_i16 "const int16_t* __restrict"
    ctypedef const int32_t* in_i32 "const int32_t* __restrict"
    ctypedef const float* in_f32 "const float* __restrict"
    ctypedef uint8_t* out_u8 "uint8_t* __restrict"
    ctypedef uint16_t* out_u16 "uint16_t* __restrict"
    ctypedef int16_t* out_i16 "int16_t* __restrict"
    ctypedef int32_t* out_i32 "int32_t* __restrict"
    ctypedef float* out_f32 "float* __restrict"
