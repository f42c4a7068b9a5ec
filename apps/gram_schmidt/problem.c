#include "problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <quern/file.h>

void problem_free(problem *p, qn_exec *exec) {
    qn_qr_destroy(p->qr);
    qn_view_free(exec, &p->a);
    qn_view_free(exec, &p->q);
    qn_view_free(exec, &p->r);
    *p = (problem){0};
}

/* Everything but Q, whose room a file's rows borrow first. */
static qn_status set_up(problem *p, qn_app *app, int64_t rows, int64_t cols, bool from_file) {
    problem_free(p, app->exec);
    const qn_span mine = qn_even_share(rows, app->rank, app->ranks);
    const int64_t my_rows = mine.end - mine.begin;
    QN_TRY(qn_qr_check_shape(rows, cols));

    const double matrix = sizeof(double) * (double)my_rows * (double)cols;
    const double square = sizeof(double) * (double)cols * (double)cols;
    const bool staged = (from_file || app->fields) && !qn_exec_is_host(app->exec);
    char what[80];
    snprintf(what, sizeof what, "a matrix of %" PRId64 " x %" PRId64, rows, cols);
    QN_TRY(qn_require_memory(app, what, 2 * matrix + square + qn_qr_device_bytes(my_rows, cols),
                             (staged ? matrix : 0) + 2 * square + qn_qr_host_bytes(cols)));

    p->rows = rows;
    p->cols = cols;
    p->first_row = mine.begin;
    QN_TRY(qn_qr_create(app->exec, app->comm, my_rows, cols, (qn_qr_variant)app->variant, &p->qr));
    QN_TRY(qn_view_create(app->exec, &p->r, "R", QN_HOST, cols, cols));
    return qn_qr_matrix_create(app->exec, "A", my_rows, cols, &p->a);
}

static qn_status create_q(problem *p, qn_exec *exec) {
    return qn_qr_matrix_create(exec, "Q", p->a.extent[0], p->cols, &p->q);
}

static void name_recipe(const matrix_recipe *recipe, char *name, size_t size) {
    switch (recipe->kind) {
    case MATRIX_RANDOM: snprintf(name, size, "random"); break;
    case MATRIX_PRESCRIBED: snprintf(name, size, "prescribed(%g)", recipe->condition); break;
    case MATRIX_LAUCHLI: snprintf(name, size, "lauchli(%g)", recipe->condition); break;
    case MATRIX_KRYLOV: snprintf(name, size, "krylov(%" PRId64 ")", recipe->block); break;
    }
}

qn_status problem_generate(problem *p, qn_app *app, const matrix_recipe *recipe) {
    if (recipe->kind == MATRIX_LAUCHLI && recipe->rows == recipe->cols)
        return qn_fail(QN_BAD_INPUT, "a lauchli matrix needs more rows than columns");
    QN_TRY(set_up(p, app, recipe->rows, recipe->cols, false));
    QN_TRY(create_q(p, app->exec));
    name_recipe(recipe, p->name, sizeof p->name);
    return generate_matrix(app->exec, recipe, p->first_row, p->a, p->q);
}

/* ---- Files, whose matrices are row-major ---- */

static qn_status create_file_rows(const problem *p, qn_exec *exec, int64_t count, qn_f64_2d *rows) {
    return qn_view_create(exec, rows, "file_rows", QN_HOST | QN_UNINITIALIZED, count, p->cols);
}

static qn_status read_size(const qn_file *file, const char *dataset, qn_dims *dims) {
    QN_TRY(qn_file_dims(file, dataset, dims));
    if (dims->rank == 2) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s: %s has %d dimensions; save a matrix as [rows, cols]",
                   qn_file_path(file), dataset, dims->rank);
}

static qn_status read_rows(const problem *p, const qn_file *file, const char *dataset,
                           qn_f64_2d rows) {
    QN_TRY(qn_file_read_rows(file, dataset, QN_F64, p->first_row, QN_DIMS(rows.extent[0], p->cols),
                             rows.data));
    for (int64_t i = 0; i < qn_view_size(rows); i++)
        if (!isfinite(rows.data[i]))
            return qn_fail(
                QN_BAD_INPUT, "%s: %s[%" PRId64 ", %" PRId64 "] is %g; every entry must be finite",
                qn_file_path(file), dataset, p->first_row + i / p->cols, i % p->cols, rows.data[i]);
    return QN_OK;
}

static qn_status read_matrix(problem *p, qn_app *app, const qn_file *file, const char *dataset) {
    qn_dims dims = {0};
    qn_f64_2d rows;
    QN_TRY(qn_comm_agree(app->comm, read_size(file, dataset, &dims)));
    QN_TRY(set_up(p, app, dims.of[0], dims.of[1], true));
    QN_TRY(create_file_rows(p, app->exec, p->a.extent[0], &rows));
    QN_TRY(qn_comm_agree(app->comm, read_rows(p, file, dataset, rows)));
    QN_TRY(qn_view_copy(app->exec, p->a, rows));
    qn_view_free(app->exec, &rows);
    snprintf(p->name, sizeof p->name, "file");
    return create_q(p, app->exec);
}

qn_status problem_read(problem *p, qn_app *app, const char *path, const char *dataset) {
    qn_file *file = NULL;
    qn_status status = qn_comm_agree(app->comm, qn_file_open(path, &file));
    if (status == QN_OK) status = read_matrix(p, app, file, dataset);
    qn_file_close(file);
    return status;
}

qn_status problem_write(problem *p, qn_app *app, qn_file *file) {
    qn_f64_2d rows;
    qn_view_free(app->exec, &p->a);
    QN_TRY(create_file_rows(p, app->exec, p->q.extent[0], &rows));
    QN_TRY(qn_view_copy(app->exec, rows, p->q));
    qn_file_write_rows(file, "/Q", QN_F64, QN_DIMS(rows.extent[0], p->cols), NULL, rows.data);
    qn_file_write(file, "/R", QN_F64, QN_DIMS(p->cols, p->cols), p->r.data);
    qn_view_free(app->exec, &rows);
    return qn_file_status(file);
}
