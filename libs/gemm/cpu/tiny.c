#include "tiny.h"

/* These loops read memory in order, which Zen's own prefetcher follows 20% better left alone. */
enum { TINY_AHEAD_BYTES = 2048, TINY_PREFETCHES = PREFETCH_LOCALITY < 3 };

/* Columns [first, first + width) of one product. */
QN_INLINE void multiply_columns(int size, int first, int width, const real *QN_RESTRICT a,
                                const real *QN_RESTRICT b, real *QN_RESTRICT c, real alpha,
                                real beta, bool adds) {
    QN_SIMD
    for (int j = first; j < first + width; j++)
        UNROLLED(i, size) {
            real sum = 0;
            UNROLLED(l, size) sum = multiply_add_one(a[i * size + l], b[l * size + j], sum);
            sum *= alpha;
            c[i * size + j] = adds ? multiply_add_one(beta, c[i * size + j], sum) : sum;
        }
}

QN_INLINE void multiply_all(int size, bool adds, const products *all) {
    const real *a = all->a.data, *b = all->b.data;
    real *c = all->c.data;
    const per_operand step = {all->a.strides.batch, all->b.strides.batch, all->c.strides.batch};
    const real alpha = all->alpha, beta = all->beta;
    const int lines = all->streams && TINY_PREFETCHES
                          ? (int)qn_ceil_div(size * size * (int)sizeof(real), CACHE_LINE)
                          : 0;
    for (int64_t left = all->count; left > 0; left--, a += step.a, b += step.b, c += step.c) {
        for (int line = 0; line < lines; line++) {
            prefetch((intptr_t)a + TINY_AHEAD_BYTES + line * CACHE_LINE);
            prefetch((intptr_t)b + TINY_AHEAD_BYTES + line * CACHE_LINE);
            prefetch((intptr_t)c + TINY_AHEAD_BYTES + line * CACHE_LINE);
        }
        UNROLLED(bit, 4) { /* in vectors of 8, 4, 2 and 1 */
            const int width = 8 >> bit;
            if (size & width)
                multiply_columns(size, size & -2 * width, width, a, b, c, alpha, beta, adds);
        }
    }
}

QN_INLINE void multiply_size(int size, const products *all) {
    if (all->beta == 0)
        multiply_all(size, false, all);
    else
        multiply_all(size, true, all);
}

static bool is_dense(const operand *of, int64_t size) {
    return of->strides.row == size && of->strides.column == 1;
}

bool TYPED(qn_gemm_tiny)(const products *all) {
    const int64_t size = all->m;
    if (all->packed || all->n != size || all->k != size || !is_dense(&all->a, size) ||
        !is_dense(&all->b, size) || !is_dense(&all->c, size))
        return false;
    switch (size) {
    case 2: multiply_size(2, all); return true;
    case 3: multiply_size(3, all); return true;
    case 4: multiply_size(4, all); return true;
    case 5: multiply_size(5, all); return true;
    case 8: multiply_size(8, all); return true;
    case 12: multiply_size(12, all); return true;
    default: return false;
    }
}
