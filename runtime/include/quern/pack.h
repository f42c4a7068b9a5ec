/* Packs: as many doubles as one thread works on at once, which is a vector register on the CPU and
 * a single number on the GPU. Arithmetic on packs, or on a pack and a double, is lane by lane. They
 * are for loops that the compiler would not vectorise well by itself. */
#ifndef QUERN_PACK_H
#define QUERN_PACK_H

#include <string.h>

#include <quern/portable.h>

#if defined(__AVX512F__) || defined(__aarch64__)
#define QN_VECTOR_REGISTERS 32
#else
#define QN_VECTOR_REGISTERS 16
#endif

/* Lanes of two CPU vectors of any type, counted through both; `numbers` is a vector type of as many
 * integers of the lanes' size. */
#ifdef __clang__
#define QN_SHUFFLE(a, b, numbers, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define QN_SHUFFLE(a, b, numbers, ...) __builtin_shuffle(a, b, (numbers){__VA_ARGS__})
#endif

enum { QN_MAX_PACK = 8 };

#if QN_PASS_CUDA
enum { QN_PACK = 1 };
typedef double qn_pack;
#define qn_pack_lane(value, lane) (value)
#else
enum { QN_PACK = QN_VECTOR_BYTES / sizeof(double) };
typedef double qn_pack __attribute__((vector_size(QN_VECTOR_BYTES)));
#define qn_pack_lane(value, lane) (value)[lane]
#endif

QN_INLINE qn_pack qn_pack_of(double value) {
    const qn_pack zero = {0};
    return value - zero;
}

/* From any address. An array that ends inside a pack needs QN_MAX_PACK elements to spare. */
QN_INLINE qn_pack qn_pack_load(const double *from) {
#if QN_PASS_CUDA
    return *from;
#else
    qn_pack value;
    memcpy(&value, from, sizeof value);
    return value;
#endif
}

QN_INLINE void qn_pack_store(double *to, qn_pack value) {
#if QN_PASS_CUDA
    *to = value;
#else
    memcpy(to, &value, sizeof value);
#endif
}

/* Stores at most `count` lanes. */
QN_INLINE void qn_pack_store_first(double *to, qn_pack value, int64_t count) {
    if (count >= QN_PACK) {
        qn_pack_store(to, value);
        return;
    }
    for (int lane = 0; lane < QN_PACK; lane++)
        if (lane < count) to[lane] = qn_pack_lane(value, lane);
}

QN_INLINE double qn_pack_sum(qn_pack value) {
    double sum = 0;
    for (int lane = 0; lane < QN_PACK; lane++) sum += qn_pack_lane(value, lane);
    return sum;
}

#endif
