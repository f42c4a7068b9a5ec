/* The widest vector of doubles, for the tuned CPU kernels. */
#ifndef QR_VECTOR_H
#define QR_VECTOR_H

#include <string.h>

#include <quern/portable.h>

enum { WIDTH = QN_VECTOR_BYTES / sizeof(double), LINE = 64 / sizeof(double) };

#if defined(__AVX512F__) || defined(__aarch64__)
#define VECTOR_REGISTERS 32
#else
#define VECTOR_REGISTERS 16
#endif

typedef double vector __attribute__((vector_size(QN_VECTOR_BYTES)));

QN_INLINE vector load(const double *from) {
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

QN_INLINE void store(double *to, vector value) {
    memcpy(to, &value, sizeof value);
}

#if QN_VECTOR_BYTES == 64
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
#elif QN_VECTOR_BYTES == 32
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#else
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#endif

#ifdef __clang__
#define PICK(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
typedef int64_t lane_numbers __attribute__((vector_size(QN_VECTOR_BYTES)));
#define PICK(a, b, lanes) __builtin_shuffle(a, b, (lane_numbers){lanes})
#endif

/* Lane i of the result is the sum of the lanes of v[i], for WIDTH vectors, which are destroyed. */
QN_INLINE vector lane_sums(vector *v) {
    QN_UNROLL(3)
    for (int64_t left = WIDTH / 2; left >= 1; left /= 2) {
        QN_UNROLL(4)
        for (int64_t i = 0; i < left; i++)
            v[i] =
                PICK(v[2 * i], v[2 * i + 1], EVEN_LANES) + PICK(v[2 * i], v[2 * i + 1], ODD_LANES);
    }
    return v[0];
}

#endif
