/* Counter-based random numbers (Philox4x32-10, from Random123), for kernels and host code.
 *
 * A number depends only on what it is for: seed, purpose, step, global id, and its place in that
 * id's sequence. So it has the same bits on every back end, thread count and rank count.
 *
 *     host:    .key = qn_random_key_for(seed, COLLISIONS, step)
 *     kernel:  qn_random random = qn_random_start(k->key, global_id);
 *              double u = qn_random_uniform(&random);
 *
 * A loop that takes a fixed count of numbers in each iteration vectorises. */
#ifndef QUERN_RANDOM_H
#define QUERN_RANDOM_H

#include <quern/elementary.h>

#if QN_PASS_CUDA && !defined(R123_CUDA_DEVICE)
#define R123_CUDA_DEVICE __host__ __device__
#endif
#ifndef R123_USE_SSE
#define R123_USE_SSE 0 /* unused here, and its headers would treble a kernel's compile time */
#endif
#include <Random123/philox.h>

/* ---- Blocks of 128 bits ---- */

typedef struct {
    uint32_t low, high, salt;
} qn_random_key;

typedef struct {
    uint64_t first, second;
} qn_random_block;

QN_INLINE qn_random_block qn_philox(uint32_t key_low, uint32_t key_high, uint64_t counter,
                                    uint32_t third, uint32_t fourth) {
    const philox4x32_key_t key = {{key_low, key_high}};
    const philox4x32_ctr_t in = {{(uint32_t)counter, (uint32_t)(counter >> 32), third, fourth}};
    const philox4x32_ctr_t out = philox4x32_R(10, in, key);
    const qn_random_block block = {out.v[0] | (uint64_t)out.v[1] << 32,
                                   out.v[2] | (uint64_t)out.v[3] << 32};
    return block;
}

/* `purpose` is any number that tells one use of a seed from another. Costs one block: make the
 * key on the host, and pass it to the kernel. */
QN_INLINE qn_random_key qn_random_key_for(uint64_t seed, uint32_t purpose, uint64_t step) {
    const qn_random_block mix = qn_philox((uint32_t)seed, (uint32_t)(seed >> 32), step, purpose, 0);
    const qn_random_key key = {(uint32_t)mix.first, (uint32_t)(mix.first >> 32),
                               (uint32_t)mix.second};
    return key;
}

/* Block number `index` of an id's sequence. */
QN_INLINE qn_random_block qn_random_block_at(qn_random_key key, uint64_t id, uint32_t index) {
    return qn_philox(key.low, key.high, id, index, key.salt);
}

/* ---- From bits to numbers ---- */

/* Uniform in (0, 1), never 0 or 1, from the top 52 bits. */
QN_INLINE double qn_uniform_of_u64(uint64_t bits) {
    return qn_f64_of_bits(bits >> 12 | 0x3FF0000000000000U) - (1.0 - 1.1102230246251565e-16);
}

/* The same in steps of 2^-32, for getting four numbers from a block. */
QN_INLINE double qn_uniform_of_u32(uint32_t bits) {
    return qn_f64_of_bits((uint64_t)bits << 20 | 0x3FF0000000000000U) - (1.0 - 1.0 / 8589934592.0);
}

/* An integer in [0, n), for n > 0. No value's chance is off by more than 2^-64. */
QN_INLINE uint32_t qn_below_of_u64(uint64_t bits, uint32_t n) {
    return (uint32_t)(((bits >> 32) * n + ((bits & 0xFFFFFFFFU) * n >> 32)) >> 32);
}

/* The same with chances off by up to 2^-32, which suits a small n. */
QN_INLINE uint32_t qn_below_of_u32(uint32_t bits, uint32_t n) {
    return (uint32_t)((uint64_t)bits * n >> 32);
}

typedef struct {
    double first, second;
} qn_normal_pair;

/* Two independent normal numbers of mean 0 and variance 1, by the Box-Muller transform. */
QN_INLINE qn_normal_pair qn_normals_of_block(qn_random_block block) {
    const double radius = sqrt(-2.0 * qn_log(qn_uniform_of_u64(block.first)));
    const qn_direction direction = qn_direction_of_turns(qn_uniform_of_u64(block.second));
    /* Plain products could be fused into the caller's sums on one back end and not on another. */
    const qn_normal_pair pair = {fma(radius, direction.cos, 0.0), fma(radius, direction.sin, 0.0)};
    return pair;
}

/* ---- An id's sequence, as a local variable. It repeats after 2^32 blocks. ---- */

typedef struct {
    qn_random_key key;
    uint32_t next_block;
    uint64_t id, spare;
    bool has_spare;
} qn_random;

QN_INLINE qn_random qn_random_start(qn_random_key key, uint64_t id) {
    const qn_random random = {key, 0, id, 0, false};
    return random;
}

QN_INLINE qn_random_block qn_random_next_block(qn_random *random) {
    return qn_random_block_at(random->key, random->id, random->next_block++);
}

/* Half a block. */
QN_INLINE uint64_t qn_random_bits(qn_random *random) {
    random->has_spare = !random->has_spare;
    if (!random->has_spare) return random->spare;
    const qn_random_block block = qn_random_next_block(random);
    random->spare = block.second;
    return block.first;
}

/* In (0, 1). */
QN_INLINE double qn_random_uniform(qn_random *random) {
    return qn_uniform_of_u64(qn_random_bits(random));
}

/* In [0, n), for n > 0. */
QN_INLINE uint32_t qn_random_below(qn_random *random, uint32_t n) {
    return qn_below_of_u64(qn_random_bits(random), n);
}

/* Two normal numbers cost no more than one. */
QN_INLINE qn_normal_pair qn_random_normals(qn_random *random) {
    return qn_normals_of_block(qn_random_next_block(random));
}

QN_INLINE double qn_random_normal(qn_random *random) {
    return qn_random_normals(random).first;
}

#endif
