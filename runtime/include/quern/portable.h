/* What lets one source file be both C and CUDA.
 *
 * The build compiles a kernel file once per pass: as C for the serial and openmp back ends, as C
 * with QN_PASS_CHECK for the check back end, and by nvcc with QN_PASS_CUDA. */
#ifndef QUERN_PORTABLE_H
#define QUERN_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <quern/config.h>

#if defined(__CUDACC__) && !defined(QN_PASS_CUDA)
#define QN_PASS_CUDA 1
#endif
#ifndef QN_PASS_CUDA
#define QN_PASS_CUDA 0
#endif
#ifndef QN_PASS_CHECK
#define QN_PASS_CHECK 0
#endif
/* Host code in a kernel file goes under `#if QN_PASS_HOST`, so that it is compiled once. */
#define QN_PASS_HOST (!QN_PASS_CUDA && !QN_PASS_CHECK)

#ifdef __cplusplus
#define QN_BEGIN_C extern "C" {
#define QN_END_C }
#define QN_STATIC_ASSERT static_assert
#else
#define QN_BEGIN_C
#define QN_END_C
#define QN_STATIC_ASSERT _Static_assert
#endif

#define QN_RESTRICT __restrict__
#define QN_UNUSED __attribute__((unused))
#define QN_MUST_CHECK __attribute__((warn_unused_result))
#define QN_PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define QN_PRAGMA(...) _Pragma(#__VA_ARGS__)

/* QN_INLINE:        a function for kernels and host code, always inlined.
 * QN_KERNEL_INLINE: the same for one that only kernels call; needed if it uses a team or an atomic.
 * QN_OUTLINED:      a kernel's rare path, kept out of its hot loop.
 * QN_CONSTANT:      a file-scope table that kernels read.
 * QN_SIMD:          the next loop's iterations are independent; vectorise it on the CPU.
 * QN_UNROLL(n):     unroll the next loop n times.
 * QN_STAY_SCALAR(): keeps the loop around it from being vectorised. For loops that only move
 *                   scattered data, where vector gathers are up to three times slower on AMD. */
#if QN_PASS_CUDA
#define QN_INLINE static __host__ __device__ __forceinline__ QN_UNUSED
#define QN_KERNEL_INLINE static __device__ __forceinline__ QN_UNUSED
#define QN_OUTLINED static __device__ __noinline__ QN_UNUSED
#define QN_CONSTANT static __device__ const QN_UNUSED
#define QN_SIMD
#ifdef __CUDA_ARCH__
#define QN_UNROLL(n) QN_PRAGMA(unroll n)
#else
#define QN_UNROLL(n)
#endif
#define QN_STAY_SCALAR() (void)0
#elif QN_PASS_CHECK
#define QN_INLINE static inline QN_UNUSED
#define QN_KERNEL_INLINE QN_INLINE
#define QN_OUTLINED static QN_UNUSED
#define QN_CONSTANT static const QN_UNUSED
#define QN_SIMD
#define QN_UNROLL(n)
#define QN_STAY_SCALAR() (void)0
#else
#define QN_INLINE static inline __attribute__((always_inline)) QN_UNUSED
#define QN_KERNEL_INLINE QN_INLINE
#define QN_OUTLINED static __attribute__((noinline)) QN_UNUSED
#define QN_CONSTANT static const QN_UNUSED
#define QN_SIMD QN_PRAGMA(omp simd)
#define QN_STAY_SCALAR() __asm__ volatile("")
#ifdef __SANITIZE_ADDRESS__ /* each unrolled copy would get its own checks, and compile slowly */
#define QN_UNROLL(n)
#else
#define QN_UNROLL(n) QN_PRAGMA(GCC unroll n)
#endif
#endif

/* The length of SVE's vectors if the build fixes it at one that packs can have, or else 0. */
#if defined(__ARM_FEATURE_SVE_BITS) &&                                                             \
    (__ARM_FEATURE_SVE_BITS == 256 || __ARM_FEATURE_SVE_BITS == 512)
#define QN_SVE_BITS __ARM_FEATURE_SVE_BITS
#else
#define QN_SVE_BITS 0
#endif

/* Bytes in the widest vector register of the instruction set being compiled for. */
#if defined(__AVX512F__)
#define QN_VECTOR_BYTES 64
#elif defined(__AVX__)
#define QN_VECTOR_BYTES 32
#elif QN_SVE_BITS
#define QN_VECTOR_BYTES (QN_SVE_BITS / 8)
#else
#define QN_VECTOR_BYTES 16
#endif

/* These two evaluate an argument twice. */
#define QN_MIN(a, b) ((b) < (a) ? (b) : (a))
#define QN_MAX(a, b) ((a) < (b) ? (b) : (a))
#define QN_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* For n >= 0 and step > 0; neither overflows unless its result does. */
QN_INLINE int64_t qn_ceil_div(int64_t n, int64_t step) {
    return n / step + (n % step != 0);
}
QN_INLINE int64_t qn_round_up(int64_t n, int64_t step) {
    return qn_ceil_div(n, step) * step;
}

/* The half-open interval [begin, end). */
typedef struct {
    int64_t begin, end;
} qn_span;

/* Part `part` of [0, n) cut into `parts` consecutive pieces whose lengths differ by at most one. */
QN_INLINE qn_span qn_even_share(int64_t n, int64_t part, int64_t parts) {
    const int64_t length = n / parts, longer = n % parts;
    const int64_t begin = part * length + QN_MIN(part, longer);
    const qn_span share = {begin, begin + length + (part < longer)};
    return share;
}

#endif
