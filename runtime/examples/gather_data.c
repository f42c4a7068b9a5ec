/* Inputs for gather.c, and checks of its answers. All values are small integers, so sums are exact.
 */
#include "gather.h"

enum { COLUMNS = 64, REACH = 256 };

QN_INLINE int64_t source_value(int64_t i) {
    return 1 + scramble(i) % 16;
}

QN_INLINE int64_t index_value(int64_t i, int64_t j, int64_t rows) {
    const int64_t near = i - REACH + scramble(i * COLUMNS + j) % (2 * REACH);
    return near < 0 ? 0 : QN_MIN(near, rows - 1);
}

typedef gather_problem fill_gather_args;
QN_DECLARE_KERNEL(fill_gather);

QN_KERNEL(fill_gather, k, i) {
    qn_at(k->source, i) = (double)source_value(i);
    for (int64_t j = 0; j < COLUMNS; j++)
        qn_at(k->index, i, j) = (int32_t)index_value(i, j, k->dest.extent[0]);
}

typedef struct {
    qn_const_f64_1d dest;
    int runs;
} check_gather_args;
QN_DECLARE_REDUCE(check_gather, qn_sum_i64);

QN_REDUCE_KERNEL(check_gather, k, i, errors, qn_sum_i64) {
    const int64_t rows = k->dest.extent[0];
    int64_t twice = 0;
    for (int64_t j = 0; j < COLUMNS; j++) {
        const int64_t v = source_value(index_value(i, j, rows));
        twice += v * (2 * v + rows - COLUMNS);
    }
    *errors += 2 * qn_at(k->dest, i) != (double)(k->runs * twice);
}

QN_INLINE int64_t row_id(int64_t c, int64_t rows) {
    return (int64_t)((uint64_t)scramble(c) * (uint64_t)rows >> 32);
}

typedef row_gather_problem fill_row_gather_args, check_row_gather_args;
QN_DECLARE_KERNEL(fill_row_gather);
QN_DECLARE_REDUCE(check_row_gather, qn_sum_i64);

QN_KERNEL_2D(fill_row_gather, k, c, i) {
    qn_at(k->table, c, i) = (double)(1 + c * COLUMNS + i);
    if (i == 0) qn_at(k->ids, c) = (int32_t)row_id(c, k->ids.extent[0]);
}

QN_SIMD_REDUCE_KERNEL_2D(check_row_gather, k, c, i, errors, qn_sum_i64) {
    *errors += qn_at(k->out, c, i) != (double)(1 + row_id(c, k->ids.extent[0]) * COLUMNS + i);
}

#if QN_PASS_HOST
qn_status gather_create(qn_exec *exec, int64_t n, gather_problem *problem) {
    const int64_t rows = qn_ceil_div(n, COLUMNS);
    QN_TRY(qn_view_create(exec, &problem->dest, "dest", QN_DEVICE, rows));
    QN_TRY(qn_view_create(exec, &problem->source, "source", QN_DEVICE, rows));
    QN_TRY(qn_view_create(exec, &problem->index, "index", QN_LAYOUT_NATIVE, rows, COLUMNS));
    return qn_launch_with(exec, fill_gather, rows, *problem);
}

qn_status gather_errors(qn_exec *exec, const gather_problem *problem, int runs, int64_t *errors) {
    return qn_reduce(exec, check_gather, problem->dest.extent[0], errors, .dest = problem->dest.ro,
                     .runs = runs);
}

void gather_free(qn_exec *exec, gather_problem *problem) {
    qn_view_free(exec, &problem->dest);
    qn_view_free(exec, &problem->source);
    qn_view_free(exec, &problem->index);
}

qn_status row_gather_create(qn_exec *exec, int64_t n, row_gather_problem *problem) {
    const int64_t rows = qn_ceil_div(n, COLUMNS);
    QN_TRY(qn_view_create(exec, &problem->out, "out", QN_DEVICE, rows, COLUMNS));
    QN_TRY(qn_view_create(exec, &problem->table, "table", QN_UNINITIALIZED, rows, COLUMNS));
    QN_TRY(qn_view_create(exec, &problem->ids, "ids", QN_DEVICE, rows));
    return qn_launch_with(exec, fill_row_gather, qn_range_2d(rows, COLUMNS), *problem);
}

qn_status row_gather_errors(qn_exec *exec, const row_gather_problem *problem, int64_t *errors) {
    const qn_shape shape = qn_range_2d(problem->ids.extent[0], COLUMNS);
    return qn_reduce_with(exec, check_row_gather, shape, errors, QN_HOST, *problem);
}

void row_gather_free(qn_exec *exec, row_gather_problem *problem) {
    qn_view_free(exec, &problem->out);
    qn_view_free(exec, &problem->table);
    qn_view_free(exec, &problem->ids);
}
#endif
