#include "problem.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

#include <quern/matrix_file.h>

void gs_problem_free(gs_problem *p, qn_exec *exec) {
    qn_qr_destroy(p->qr);
    qn_view_free(exec, &p->a);
    qn_view_free(exec, &p->q);
    qn_view_free(exec, &p->r);
    *p = (gs_problem){0};
}

static qn_status set_up(gs_problem *p, qn_app *app, int64_t rows, int64_t cols, double reading) {
    gs_problem_free(p, app->exec);
    const qn_span mine = qn_even_share(rows, app->rank, app->ranks);
    const int64_t my_rows = mine.end - mine.begin;
    QN_TRY(qn_qr_check_shape(rows, cols));

    const double matrix = sizeof(double) * (double)my_rows * (double)cols;
    const double square = sizeof(double) * (double)cols * (double)cols;
    const bool staged = app->fields && !qn_exec_is_host(app->exec);
    char what[80];
    snprintf(what, sizeof what, "a matrix of %" PRId64 " x %" PRId64, rows, cols);
    QN_TRY(qn_require_memory(
        app, what, 2 * matrix + square + reading + qn_qr_device_bytes(my_rows, cols),
        (staged ? matrix : 0) + reading + 2 * square + qn_qr_host_bytes(cols)));

    p->rows = rows;
    p->cols = cols;
    p->first_row = mine.begin;
    QN_TRY(qn_qr_create(app->exec, app->comm, my_rows, cols, (qn_qr_variant)app->variant, &p->qr));
    QN_TRY(qn_view_create(app->exec, &p->r, "R", QN_HOST, cols, cols));
    QN_TRY(qn_qr_matrix_create(app->exec, "A", my_rows, cols, &p->a));
    return qn_qr_matrix_create(app->exec, "Q", my_rows, cols, &p->q);
}

static void name_recipe(const gs_matrix_recipe *recipe, char *name, size_t size) {
    switch (recipe->kind) {
    case GS_MATRIX_RANDOM: snprintf(name, size, "random"); break;
    case GS_MATRIX_PRESCRIBED: snprintf(name, size, "prescribed(%g)", recipe->condition); break;
    case GS_MATRIX_LAUCHLI: snprintf(name, size, "lauchli(%g)", recipe->condition); break;
    case GS_MATRIX_KRYLOV: snprintf(name, size, "krylov(%" PRId64 ")", recipe->block); break;
    }
}

qn_status gs_problem_generate(gs_problem *p, qn_app *app, const gs_matrix_recipe *recipe) {
    if (recipe->kind == GS_MATRIX_LAUCHLI && recipe->rows == recipe->cols)
        return qn_fail(QN_BAD_INPUT, "a lauchli matrix needs more rows than columns");
    QN_TRY(set_up(p, app, recipe->rows, recipe->cols, 0));
    name_recipe(recipe, p->name, sizeof p->name);
    return gs_matrix_generate(app->exec, recipe, p->first_row, p->a, p->q);
}

qn_status gs_problem_pose_arnoldi(gs_problem *p, qn_app *app, const gs_matrix_recipe *recipe) {
    QN_TRY(set_up(p, app, recipe->rows, recipe->cols, 0));
    p->arnoldi = *recipe;
    p->arnoldi.block = QN_MIN(recipe->block, recipe->cols);
    snprintf(p->name, sizeof p->name, "arnoldi(%" PRId64 ")", p->arnoldi.block);
    return QN_OK;
}

qn_status gs_problem_require_copy(gs_problem *p, qn_app *app) {
    if (p->has_room_for_copy) return QN_OK;
    const double matrix = sizeof(double) * (double)p->a.extent[0] * (double)p->cols;
    QN_TRY(qn_require_memory(app, "this method's copy of the matrix", matrix, 0));
    p->has_room_for_copy = true;
    return QN_OK;
}

/* ---- Files ---- */

static qn_status read_matrix(gs_problem *p, qn_app *app, const qn_file *file, const char *dataset) {
    qn_stored_matrices stored;
    QN_TRY(qn_comm_agree(app->comm, qn_matrices_find(file, dataset, &stored)));
    if (stored.is_batch)
        return qn_fail(QN_BAD_INPUT, "%s: %s has 3 dimensions; save a matrix as [rows, cols]",
                       qn_file_path(file), dataset);
    QN_TRY(set_up(p, app, stored.rows, stored.columns, (double)stored.buffer_bytes));
    snprintf(p->name, sizeof p->name, "file");
    qn_f64_3d only;
    QN_TRY(qn_view_wrap(app->exec, &only, "A", QN_DEVICE | QN_LAYOUT_LEFT, p->a.data, 1,
                        p->a.extent[0], p->cols));
    only.stride[0] = p->cols * p->a.stride[1];
    only.stride[1] = 1;
    only.stride[2] = p->a.stride[1];
    return qn_matrices_read(app, &stored, 0, p->first_row, only, DBL_MAX);
}

qn_status gs_problem_read(gs_problem *p, qn_app *app, const char *name, const char *dataset) {
    qn_file *file = NULL;
    QN_TRY(qn_matrix_file_open(app, name, &file));
    const qn_status status = read_matrix(p, app, file, dataset);
    qn_file_close(file);
    return status;
}

qn_status gs_problem_write(gs_problem *p, qn_app *app, qn_file *file) {
    qn_f64_2d rows;
    qn_view_free(app->exec, &p->a);
    QN_TRY(qn_view_create(app->exec, &rows, "file_rows", QN_HOST | QN_UNINITIALIZED, p->q.extent[0],
                          p->cols));
    QN_TRY(qn_view_copy(app->exec, rows, p->q));
    qn_file_write_rows(file, "/Q", QN_F64, QN_DIMS(rows.extent[0], p->cols), NULL, rows.data);
    qn_file_write(file, "/R", QN_F64, QN_DIMS(p->cols, p->cols), p->r.data);
    qn_view_free(app->exec, &rows);
    return qn_file_status(file);
}
