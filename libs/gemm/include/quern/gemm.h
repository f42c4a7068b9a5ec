/* Quern::gemm: C <- alpha A B + beta C for every matrix of a batch.
 *
 *     const qn_gemm gemm = {
 *         .precision = QN_GEMM_DOUBLE, .batch = batch, .m = m, .n = n, .k = k, .alpha = 1,
 *         .a = a, .a_strides = qn_gemm_right(m, k),
 *         .b = b, .b_strides = qn_gemm_transposed(qn_gemm_right(n, k)),
 *         .c = c, .c_strides = qn_gemm_right(m, n)};
 *     QN_TRY(qn_gemm_batched(exec, &gemm, QN_GEMM_TUNED));
 *
 * The caller owns all arrays. Nothing here is collective. */
#ifndef QUERN_GEMM_H
#define QUERN_GEMM_H

#include <quern/exec.h>

QN_BEGIN_C

typedef enum { QN_GEMM_DOUBLE, QN_GEMM_SINGLE } qn_gemm_precision;

typedef enum {
    /* Vector code on the CPU and CUDA on the GPU. There, a product too large for two to fit in a
     * multiprocessor's shared memory (on Hopper, past 65 x 65 in double precision and 92 x 92 in
     * single), or one of over 40 KiB with a side past 96, goes to cuBLAS if it is installed and
     * takes the strides. The check back end runs `portable`. */
    QN_GEMM_TUNED,
    QN_GEMM_PORTABLE, /* one source for every back end */
    QN_GEMM_CUBLAS    /* cuBLAS's strided batch: needs a GPU, and contiguous rows or columns */
} qn_gemm_variant;

/* Where the entries of a batch lie, in elements. Matrices come in packs whose members are
 * interleaved entry by entry, so entry (i, j) of matrix p is at
 *
 *     (p / pack) * batch + p % pack + i * row + j * column.
 *
 * `row` of a row-major matrix is its leading dimension. `batch` = 0 with `pack` = 1 shares one
 * matrix among the whole batch. No stride may be negative, and `pack` is at least 1. */
typedef struct {
    int64_t batch, row, column, pack;
} qn_gemm_strides;

/* A is m x k, B is k x n and C is m x n; any size may be zero. The arrays are in QN_DEVICE memory,
 * and C overlaps neither itself nor the others. As in BLAS, beta = 0 never reads C, and alpha = 0
 * or k = 0 never reads A or B, which may then be NULL. Padding between an operand's entries may
 * be read, but is never used or written. */
typedef struct {
    qn_gemm_precision precision;
    int64_t batch, m, n, k;
    double alpha, beta;
    const void *a, *b;
    void *c;
    qn_gemm_strides a_strides, b_strides, c_strides;
} qn_gemm;

/* Runs like a kernel: in order on the executor, and on a GPU after the call returns. It may use the
 * executor's workspace. */
qn_status qn_gemm_batched(qn_exec *exec, const qn_gemm *gemm,
                          qn_gemm_variant variant) QN_MUST_CHECK;

/* The pack that suits the executor: a vector register on the CPU, a warp on the GPU. */
int64_t qn_gemm_best_pack(const qn_exec *exec, qn_gemm_precision precision);

/* Packs of row-major matrices. The array holds whole packs; the last one's spare places are never
 * touched. */
QN_INLINE qn_gemm_strides qn_gemm_interleaved(int64_t pack, int64_t rows, int64_t columns) {
    const qn_gemm_strides strides = {pack * rows * columns, pack * columns, pack, pack};
    return strides;
}

/* Row-major matrices, one after another, as C and NumPy hold [batch][rows][columns]. */
QN_INLINE qn_gemm_strides qn_gemm_right(int64_t rows, int64_t columns) {
    return qn_gemm_interleaved(1, rows, columns);
}

/* The batch index fastest, then the row, as Fortran holds (batch, rows, columns). */
QN_INLINE qn_gemm_strides qn_gemm_left(int64_t batch, int64_t rows) {
    const qn_gemm_strides strides = {1, batch, batch * rows, 1};
    return strides;
}

/* The same memory, seen as the transposed matrices. */
QN_INLINE qn_gemm_strides qn_gemm_transposed(qn_gemm_strides of) {
    const qn_gemm_strides strides = {of.batch, of.column, of.row, of.pack};
    return strides;
}

QN_INLINE int64_t qn_gemm_offset(qn_gemm_strides strides, int64_t matrix, int64_t i, int64_t j) {
    const int64_t start = strides.pack == 1
                              ? matrix * strides.batch
                              : matrix / strides.pack * strides.batch + matrix % strides.pack;
    return start + i * strides.row + j * strides.column;
}

/* Elements from the first entry of a batch to just past its last. */
QN_INLINE int64_t qn_gemm_span(qn_gemm_strides strides, int64_t batch, int64_t rows,
                               int64_t columns) {
    if (batch == 0 || rows == 0 || columns == 0) return 0;
    const int64_t last_of_full_pack = QN_MAX(batch / strides.pack * strides.pack, 1) - 1;
    const int64_t last = qn_gemm_offset(strides, batch - 1, rows - 1, columns - 1);
    return QN_MAX(last, qn_gemm_offset(strides, last_of_full_pack, rows - 1, columns - 1)) + 1;
}

QN_INLINE int64_t qn_gemm_element_bytes(qn_gemm_precision precision) {
    return precision == QN_GEMM_SINGLE ? 4 : 8;
}

/* alpha or beta as the product uses it. */
QN_INLINE double qn_gemm_rounded(qn_gemm_precision precision, double factor) {
    if (precision != QN_GEMM_SINGLE) return factor;
    /* GCC 12 drops the rounding of two neighbouring doubles when it vectorises them. */
    const volatile float single = (float)factor;
    return single;
}

QN_END_C

#endif
