/* Packs: as many numbers as one thread works on at once, which is a vector register on the CPU
 * (AVX-512, AVX2, NEON, SVE or any other) and a single number on the GPU. They are for loops that
 * the compiler would not vectorise well by itself.
 *
 *     for (int64_t i = 0; i < n; i += QN_PACK) {
 *         const qn_mask live = qn_pack_first(n - i);
 *         const qn_pack x = qn_pack_load_masked(from + i, live);
 *         qn_pack_store_masked(to + i, live, qn_pack_keep(qn_pack_less(x, limit), x * x));
 *     }
 *
 * Arithmetic on packs, or on a pack and a number, is lane by lane, and so are & and | on masks.
 *
 *     QN_PACK lanes        qn_pack (double), qn_pack_u64, qn_pack_index (int32_t), qn_mask
 *     QN_PACK_F32 lanes    qn_pack_f32, qn_pack_i32, qn_mask_f32
 *
 * On the CPU, qn_pack4 has four doubles whatever the width, for data that comes in short runs.
 *
 * These exist as qn_pack_NAME and as qn_pack_f32_NAME:
 *
 *     of(x)                       x in every lane
 *     load(from), store(to, a)    at any address; an array that ends inside a pack needs
 *                                 QN_MAX_PACK doubles to spare
 *     first(count)                a mask of the first `count` lanes, or of all, for count >= 0
 *     load_masked(from, mask), store_masked(to, mask, a)
 *                                 touch only the mask's lanes; the others load as zero
 *     store_first(to, a, count)   at most `count` lanes
 *     less(a, b), at_most(a, b)   masks; a NaN is in neither
 *     less_masked(mask, a, b)     the mask's lanes where a < b
 *     keep(mask, a)               a, and zero outside the mask
 *     select(mask, a, b)          a, and b outside the mask
 *     min(a, b), max(a, b)        b where either is NaN
 *     sqrt(a)
 *     fma(a, b, c)                a b + c, rounded once if QN_PACK_FUSES
 *     sum(a)                      of the lanes, from the first to the last
 *     transpose(rows)             of as many packs as there are lanes, in place
 *
 * These are for doubles, and those marked * are for kernels only. `bits` has a bit for each lane.
 *
 *     qn_mask_bits(mask), qn_mask_of_bits(bits)
 *     qn_pack_reciprocal(mask, a) *   1 / a in the mask's lanes, and zero in the others
 *     qn_pack_rsqrt(a) *              1 / sqrt(a); both are good to the last bit or two, for a
 *                                     finite and normal, and positive under the root
 *     qn_pack_exp(a)                  e^a, within 2 ulp, for |a| <= 708
 *     qn_pack_sums(rows)              in each lane, the sum of that row of QN_PACK packs
 *     qn_pack_compress(bits, a)       the lanes of `bits`, moved down to the first ones
 *     qn_pack_expand(bits, a)         the inverse, with zero in the other lanes
 *     qn_pack_gather(table, at) *     table[at], which no thread may write meanwhile
 *     qn_pack_gather_row(row, length, at) *
 *                                     the same, and faster for a row of exactly QN_MAX_PACK
 *     qn_pack_gather4(table, at, c) * c[n] = table[4 at + n], for a table aligned to 16 bytes
 *     qn_pack_index_of(n), qn_pack_index_load(from), qn_pack_of_index(at)
 *     qn_pack_floor_index(a, last) *  the whole part of a, within 0 and `last` even for NaN
 *     qn_pack_u64_multiply(a, n)      the low 32 bits of each lane times n, in 64 bits */
#ifndef QUERN_PACK_H
#define QUERN_PACK_H

#include <quern/elementary.h>

enum { QN_MAX_PACK = 8 };

#if defined(__AVX512F__) || defined(__aarch64__)
#define QN_VECTOR_REGISTERS 32
#else
#define QN_VECTOR_REGISTERS 16
#endif

#if QN_PASS_CUDA || defined(__FMA__) || defined(__AVX512F__) || defined(__aarch64__)
#define QN_PACK_FUSES 1
#else
#define QN_PACK_FUSES 0
#endif

/* A loop over the lanes of a qn_pack. qn_pack_lane(pack, lane) is an lvalue, for every type. */
#define QN_EACH_LANE(lane) QN_UNROLL(8) for (int lane = 0; (lane) < QN_PACK; (lane)++)

#if QN_PASS_CUDA
#include <quern/detail/pack_cuda.cuh>
#else
#include <quern/detail/pack_host.h>
#endif

#endif
