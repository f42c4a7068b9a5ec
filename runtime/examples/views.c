/* Views and a reducer of one's own: an uninitialised n x 3 view is filled, and then read back
 * through a read-only view. */
#include "examples.h"

enum { WIDTH = 3 }; /* a constant, so loops over it unroll */

/* A reducer is a type with these two functions. */
typedef struct {
    int64_t read, mismatches;
} audit;

QN_INLINE void audit_init(audit *found) {
    found->read = found->mismatches = 0;
}

QN_INLINE void audit_join(audit *found, const audit *other) {
    found->read += other->read;
    found->mismatches += other->mismatches;
}

typedef struct {
    qn_f64_2d table;
} write_table_args;
QN_DECLARE_KERNEL(write_table);

QN_SIMD_KERNEL(write_table, k, i) {
    for (int j = 0; j < WIDTH; j++) qn_at(k->table, i, j) = (double)(1 + WIDTH * i + j);
}

typedef struct {
    qn_const_f64_2d table;
} audit_table_args;
QN_DECLARE_REDUCE(audit_table, audit);

QN_REDUCE_KERNEL(audit_table, k, i, found, audit) {
    for (int j = 0; j < WIDTH; j++)
        found->mismatches += qn_at(k->table, i, j) != (double)(1 + WIDTH * i + j);
    found->read += WIDTH;
}

#if QN_PASS_HOST
qn_status views_example(qn_exec *exec, int64_t n, example_result *result) {
    const int64_t rows = qn_ceil_div(n, WIDTH);
    qn_f64_2d table;
    QN_TRY(qn_view_create(exec, &table, "table", QN_LAYOUT_LEFT | QN_UNINITIALIZED, rows, WIDTH));

    audit found;
    QN_TRY(start_clock(exec, result));
    QN_TRY(qn_launch(exec, write_table, rows, .table = table));
    QN_TRY(qn_reduce(exec, audit_table, rows, &found, .table = table.ro));
    QN_TRY(stop_clock(exec, result));

    result->items = qn_view_size(table);
    result->errors = found.mismatches + (found.read != result->items);
    qn_view_free(exec, &table);
    return QN_OK;
}
#endif
