/* The portable kernels in the precision REAL; portable.c includes this file once for each.
 *
 * An iteration computes a strip: STRIP_ROWS entries of one column of C. The kernels differ in which
 * index runs fastest, and in the stride that they know to be 1. */

typedef qn_gemm ARGS_OF(gemm_along_rows), ARGS_OF(gemm_across_batch), ARGS_OF(gemm_any_strides);
QN_DECLARE_KERNEL(TYPED(gemm_along_rows));
QN_DECLARE_KERNEL(TYPED(gemm_across_batch));
QN_DECLARE_KERNEL(TYPED(gemm_any_strides));

#define multiply_strip TYPED(multiply_strip)

/* The offsets are those of A's first entry, and of the top of the column in B and in C. A strip
 * that reaches past the last row repeats it, which needs no branch and changes nothing. */
QN_KERNEL_INLINE void multiply_strip(const qn_gemm *gemm, int64_t strip, int64_t a_offset,
                                     int64_t b_offset, int64_t c_offset) {
    const REAL *a = (const REAL *)gemm->a, *b = (const REAL *)gemm->b;
    REAL *c = (REAL *)gemm->c;
    const REAL alpha = (REAL)gemm->alpha, beta = (REAL)gemm->beta;
    const int64_t i0 = strip * STRIP_ROWS, last = gemm->m - 1;
    const int64_t i1 = QN_MIN(i0 + 1, last), i2 = QN_MIN(i0 + 2, last), i3 = QN_MIN(i0 + 3, last);
    const int64_t a_row = gemm->a_strides.row, c_row = gemm->c_strides.row;

    REAL sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    for (int64_t l = 0; l < gemm->k; l++) {
        const int64_t a_column = a_offset + l * gemm->a_strides.column;
        const REAL b_entry = b[b_offset + l * gemm->b_strides.row];
        sum0 += a[a_column + i0 * a_row] * b_entry;
        sum1 += a[a_column + i1 * a_row] * b_entry;
        sum2 += a[a_column + i2 * a_row] * b_entry;
        sum3 += a[a_column + i3 * a_row] * b_entry;
    }
    sum0 = alpha * sum0 + (beta == 0 ? 0 : beta * c[c_offset + i0 * c_row]);
    sum1 = alpha * sum1 + (beta == 0 ? 0 : beta * c[c_offset + i1 * c_row]);
    sum2 = alpha * sum2 + (beta == 0 ? 0 : beta * c[c_offset + i2 * c_row]);
    sum3 = alpha * sum3 + (beta == 0 ? 0 : beta * c[c_offset + i3 * c_row]);
    c[c_offset + i0 * c_row] = sum0;
    c[c_offset + i1 * c_row] = sum1;
    c[c_offset + i2 * c_row] = sum2;
    c[c_offset + i3 * c_row] = sum3;
}

QN_SIMD_KERNEL_3D(TYPED(gemm_along_rows), gemm, matrix, strip, j) {
    multiply_strip(gemm, strip, matrix * gemm->a_strides.batch, matrix * gemm->b_strides.batch + j,
                   matrix * gemm->c_strides.batch + j);
}

/* The middle index covers the strips and columns of one pack. */
QN_SIMD_KERNEL_3D(TYPED(gemm_across_batch), gemm, pack, place, lane) {
    const int64_t strip = place / gemm->n, j = place % gemm->n;
    multiply_strip(gemm, strip, pack * gemm->a_strides.batch + lane,
                   pack * gemm->b_strides.batch + j * gemm->b_strides.column + lane,
                   pack * gemm->c_strides.batch + j * gemm->c_strides.column + lane);
}

QN_KERNEL_3D(TYPED(gemm_any_strides), gemm, matrix, strip, j) {
    multiply_strip(gemm, strip, qn_gemm_offset(gemm->a_strides, matrix, 0, 0),
                   qn_gemm_offset(gemm->b_strides, matrix, 0, j),
                   qn_gemm_offset(gemm->c_strides, matrix, 0, j));
}

#undef multiply_strip

#if QN_PASS_HOST
qn_status TYPED(qn_gemm_portable)(qn_exec *exec, const qn_gemm *gemm) {
    const int64_t strips = qn_ceil_div(gemm->m, STRIP_ROWS);
    if (batch_is_contiguous_in_all(gemm)) {
        const int64_t lanes = gemm->c_strides.pack > 1 ? gemm->c_strides.pack : gemm->batch;
        const int64_t packs = gemm->batch / lanes, places = strips * gemm->n;
        const int64_t rest_begin[] = {packs, 0, 0};
        const int64_t rest_end[] = {packs + 1, places, gemm->batch % lanes};
        QN_TRY(LAUNCH(exec, TYPED(gemm_across_batch), qn_range_3d(packs, places, lanes), gemm));
        return LAUNCH(exec, TYPED(gemm_across_batch), qn_ranges(3, rest_begin, rest_end), gemm);
    }
    const qn_shape shape = qn_range_3d(gemm->batch, strips, gemm->n);
    if (gemm->a_strides.pack == 1 && has_unit_columns(gemm->b_strides) &&
        has_unit_columns(gemm->c_strides))
        return LAUNCH(exec, TYPED(gemm_along_rows), shape, gemm);
    return LAUNCH(exec, TYPED(gemm_any_strides), shape, gemm);
}
#endif
