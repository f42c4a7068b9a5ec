#include "tiny.h"

#if HAS_TINY

#define LANE_NUMBERS ((qn_pack_u64){0, 1, 2, 3, 4, 5, 6, 7})

QN_INLINE qn_pack pick(qn_pack from, qn_pack_u64 lanes) {
    return _mm512_permutexvar_pd((__m512i)lanes, from);
}

QN_INLINE qn_pack updated(qn_pack sum, const factors *by, const double *c) {
    if (by->are_one) return sum + qn_pack_load(c);
    sum *= by->alpha;
    return by->adds ? qn_pack_fma(qn_pack_of(by->beta), qn_pack_load(c), sum) : sum;
}

/* A vector holds the first eight entries of C, and the ninth is a number. */
QN_INLINE void multiply_3(const double *a, const double *b, double *c, const factors *by) {
    const qn_pack_u64 row = LANE_NUMBERS / 3, column = LANE_NUMBERS % 3;
    qn_pack sum = qn_pack_of(0);
    double last = 0;
    UNROLLED(l, 3) {
        const int shift = l == 2; /* only the last terms need the operands' ninth entries */
        sum =
            qn_pack_fma(pick(in_register(qn_pack_load(a + shift)), 3 * row + (l - shift)),
                        pick(in_register(qn_pack_load(b + shift)), column + (3 * l - shift)), sum);
        last = fma(a[6 + l], b[3 * l + 2], last);
    }
    if (!by->are_one) last *= by->alpha;
    c[8] = by->are_one ? last + c[8] : by->adds ? fma(by->beta, c[8], last) : last;
    qn_pack_store(c, updated(sum, by, c));
}

/* A vector holds two rows. */
QN_INLINE void multiply_4(const double *a, const double *b, double *c, const factors *by) {
    qn_pack sum[2] = {0};
    UNROLLED(l, 4) {
        const qn_pack b_row = _mm512_broadcast_f64x4(_mm256_loadu_pd(b + 4 * l));
        UNROLLED(half, 2)
            sum[half] =
                qn_pack_fma(pick(in_register(qn_pack_load(a + 8 * half)), (LANE_NUMBERS & 4) + l),
                            b_row, sum[half]);
    }
    UNROLLED(half, 2) qn_pack_store(c + 8 * half, updated(sum[half], by, c + 8 * half));
}

/* A vector holds a row and runs on into the next, whose own store then covers those lanes. The last
 * is shifted so that it ends with the matrix. */
QN_INLINE void multiply_rows(int size, const double *a, const double *b, double *c,
                             const factors *by) {
    const int last = size - 1, spare = LANES - size;
    qn_pack sum[LANES];
    UNROLLED(i, size) sum[i] = qn_pack_of(0);
    UNROLLED(l, size) {
        const qn_pack b_row = in_register(
            l == last && spare > 0 ? qn_pack_load_masked(b + l * size, qn_pack_first(size))
                                   : qn_pack_load(b + l * size));
        UNROLLED(i, size) sum[i] = qn_pack_fma(qn_pack_of(a[i * size + l]), b_row, sum[i]);
    }
    const qn_pack_u64 lanes =
        LANE_NUMBERS + (size - spare) + ((qn_pack_u64)(LANE_NUMBERS >= (uint64_t)spare) & spare);
    if (spare > 0) sum[last] = _mm512_permutex2var_pd(sum[last - 1], (__m512i)lanes, sum[last]);
    UNROLLED(i, size) sum[i] = updated(sum[i], by, c + i * size - (i == last) * spare);
    UNROLLED(i, size) qn_pack_store(c + i * size - (i == last) * spare, sum[i]);
}

QN_INLINE void prefetch_matrices(bool from_memory, int size, const double *a, const double *b,
                                 const double *c, int64_t lead) {
    const double *const operands[] = {a, b, c};
    UNROLLED(line, (size * size + LANES - 2) / LANES)
        UNROLLED(which, 3) {
            const int64_t address = (intptr_t)operands[which] + lead + line * (int64_t)CACHE_LINE;
            if (from_memory)
                prefetch(address);
            else
                prefetch_near(address);
        }
}

QN_INLINE void multiply_all(int size, factors by, const products *all) {
    const double *a = all->a.data, *b = all->b.data;
    double *c = all->c.data;
    const per_operand step = {all->a.strides.batch, all->b.strides.batch, all->c.strides.batch};
    const bool prefetches = small_squares_prefetch(all, size), streams = all->streams;
    const int64_t lead = lead_bytes(all);
    for (int64_t left = all->count;; a += step.a, b += step.b, c += step.c) {
        if (prefetches && streams)
            prefetch_matrices(true, size, a, b, c, lead);
        else if (prefetches)
            prefetch_matrices(false, size, a, b, c, lead);
        if (size == 3)
            multiply_3(a, b, c, &by);
        else if (size == 4)
            multiply_4(a, b, c, &by);
        else
            multiply_rows(size, a, b, c, &by);
        if (--left == 0) return;
    }
}

QN_INLINE void multiply_size(int size, const products *all) {
    const factors by = all->factors;
    if (by.are_one)
        multiply_all(size, (factors){.are_one = true}, all);
    else
        multiply_all(size, (factors){by.alpha, by.beta, .adds = by.adds}, all);
}

void qn_gemm_tiny(const products *all) {
    switch (all->m) {
    case 3: multiply_size(3, all); break;
    case 4: multiply_size(4, all); break;
    case 5: multiply_size(5, all); break;
    case 6: multiply_size(6, all); break;
    case 7: multiply_size(7, all); break;
    default: multiply_size(8, all);
    }
}

#endif
