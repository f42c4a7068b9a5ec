/* Gathers: of single values, through a plain view and through the read-only path, and of rows. */
#include "gather.h"

typedef struct {
    qn_f64_1d dest;
    qn_const_f64_1d source;
    qn_const_i32_2d index;
} gather_args;
typedef gather_args gather_read_only_args;
QN_DECLARE_KERNEL(gather);
QN_DECLARE_KERNEL(gather_read_only);

QN_KERNEL_INLINE void add_row(const gather_args *k, int64_t i, bool read_only) {
    const int64_t rows = k->index.extent[0], columns = k->index.extent[1];
    const double weight = 0.5 * (double)(rows - columns);
    double sum = 0;
    for (int64_t j = 0; j < columns; j++) {
        const int32_t at = qn_at(k->index, i, j);
        const double v = read_only ? qn_fetch(k->source, at) : qn_at(k->source, at);
        sum += v * v + weight * v;
    }
    qn_at(k->dest, i) += sum;
}

QN_KERNEL(gather, k, i) {
    add_row(k, i, false);
}

QN_KERNEL(gather_read_only, k, i) {
    add_row(k, i, true);
}

typedef struct {
    qn_f64_2d out;
    qn_const_f64_2d table;
    qn_const_i32_1d ids;
} row_gather_args;
QN_DECLARE_KERNEL(row_gather);

QN_SIMD_KERNEL_2D(row_gather, k, c, i) {
    qn_at(k->out, c, i) = qn_at(k->table, qn_at(k->ids, c), i);
}

#if QN_PASS_HOST
qn_status gather_run(qn_exec *exec, const gather_problem *problem, bool read_only) {
    const gather_args args = {problem->dest, problem->source.ro, problem->index.ro};
    const int64_t rows = problem->dest.extent[0];
    return read_only ? qn_launch_with(exec, gather_read_only, rows, args)
                     : qn_launch_with(exec, gather, rows, args);
}

qn_status row_gather_run(qn_exec *exec, const row_gather_problem *problem) {
    const qn_f64_2d out = problem->out;
    return qn_launch(exec, row_gather, qn_range_2d(out.extent[0], out.extent[1]), .out = out,
                     .table = problem->table.ro, .ids = problem->ids.ro);
}

qn_status gather_example(qn_exec *exec, int64_t n, example_result *result) {
    gather_problem values;
    row_gather_problem rows;
    QN_TRY(gather_create(exec, n, &values));
    QN_TRY(row_gather_create(exec, n, &rows));

    QN_TRY(start_clock(exec, result));
    QN_TRY(gather_run(exec, &values, false));
    QN_TRY(gather_run(exec, &values, true));
    QN_TRY(row_gather_run(exec, &rows));
    QN_TRY(stop_clock(exec, result));

    int64_t wrong_sums, wrong_elements;
    QN_TRY(gather_errors(exec, &values, 2, &wrong_sums));
    QN_TRY(row_gather_errors(exec, &rows, &wrong_elements));
    result->items = 2 * qn_view_size(values.index) + qn_view_size(rows.out);
    result->errors = wrong_sums + wrong_elements;
    gather_free(exec, &values);
    row_gather_free(exec, &rows);
    return QN_OK;
}
#endif
