#include "arnoldi.h"

#include <math.h>

#include <quern/report.h>

qn_status gs_arnoldi_check(const gs_problem *p, const qn_app *app, qn_qr_method method) {
    if (app->variant == QN_QR_LAPACK || app->variant == QN_QR_CUSOLVER)
        return qn_fail(QN_BAD_INPUT,
                       "the %s variant is not available for arnoldi; use blas, mkl or cublas",
                       app->variant_name);
    if (method != QN_QR_AUTO && method != QN_QR_CGS2 && method != QN_QR_DCGS2)
        return qn_fail(QN_BAD_INPUT, "arnoldi takes the method auto, cgs2 or dcgs2, not %s",
                       qn_qr_method_name(method));
    if (method == QN_QR_DCGS2 && p->arnoldi.block > 1)
        return qn_fail(QN_BAD_INPUT, "dcgs2 takes one column at a time; use block 1, or cgs2");
    return QN_OK;
}

static qn_status columns_of(qn_f64_2d a, int64_t first, int64_t end, qn_f64_2d *part) {
    return qn_subview(part, a, QN_ALL, QN_RANGE(first, end));
}

/* B's columns are about as long as Q's, so that all count alike in the residual. */
static qn_status fill_start(const gs_problem *p, qn_exec *exec, qn_f64_2d a) {
    gs_matrix_recipe recipe = p->arnoldi;
    qn_f64_2d start;
    recipe.cols = recipe.block;
    QN_TRY(columns_of(a, 0, recipe.block, &start));
    QN_TRY(gs_matrix_generate(exec, &recipe, p->first_row, start, start));
    return gs_matrix_weigh_rows(exec, sqrt(3 / (double)p->rows), 0, p->first_row, start.ro, start);
}

/* These columns of `a` become D times Q's columns a block earlier. */
static qn_status apply_operator(const gs_problem *p, qn_exec *exec, qn_f64_2d a, int64_t first,
                                int64_t end) {
    const double least = 1 / p->arnoldi.condition;
    qn_f64_2d from, to;
    QN_TRY(columns_of(p->q, first - p->arnoldi.block, end - p->arnoldi.block, &from));
    QN_TRY(columns_of(a, first, end, &to));
    return gs_matrix_weigh_rows(exec, least, (1 - least) / (double)QN_MAX(1, p->rows - 1),
                                p->first_row, from.ro, to);
}

static void add_work(qn_qr_report *total, const qn_qr_report *step) {
    total->reductions += step->reductions;
    total->reads += step->reads;
    total->writes += step->writes;
    total->flops += step->flops;
}

/* The step for Q's columns from `first` to `end`. */
static qn_status orthogonalize(const gs_problem *p, int64_t first, int64_t end,
                               qn_qr_report *work) {
    const bool delayed = work->method == QN_QR_DCGS2;
    qn_qr_report step = {0};
    qn_f64_2d v, r;
    QN_TRY(columns_of(p->q, 0, end, &v));
    QN_TRY(qn_subview(&r, p->r, QN_RANGE(0, end), QN_RANGE(delayed ? 0 : first, end)));
    if (!delayed)
        QN_TRY(qn_qr_orthogonalize_block(p->qr, v, first, r, &step));
    else if (first > 0)
        QN_TRY(qn_qr_orthogonalize_delayed(p->qr, v, r, &step));
    add_work(work, &step);
    if (!delayed || end < p->cols) return QN_OK;
    QN_TRY(qn_qr_finish_delayed(p->qr, v, r, &step));
    add_work(work, &step);
    return QN_OK;
}

qn_status gs_arnoldi_run(const gs_problem *p, qn_app *app, qn_qr_method method, const char *phase,
                         qn_qr_report *work) {
    const bool ours = app->variant == QN_QR_TUNED || app->variant == QN_QR_PORTABLE;
    const bool delayed = ours && method != QN_QR_CGS2 && p->arnoldi.block == 1;
    double seconds = 0;
    *work = (qn_qr_report){.method = delayed ? QN_QR_DCGS2 : QN_QR_CGS2};
    QN_TRY(qn_view_fill(app->exec, p->r, 0));
    QN_TRY(fill_start(p, app->exec, p->q));
    for (int64_t first = 0; first < p->cols; first += p->arnoldi.block) {
        const int64_t end = QN_MIN(first + p->arnoldi.block, p->cols);
        if (first > 0) QN_TRY(apply_operator(p, app->exec, p->q, first, end));
        QN_TRY(qn_obey_stop(app));
        QN_TRY(qn_fence(app->exec));
        qn_comm_barrier(app->comm);
        const double start = qn_seconds();
        QN_TRY(orthogonalize(p, first, end, work));
        QN_TRY(qn_fence(app->exec));
        seconds += qn_seconds() - start;
    }
    if (phase) qn_phase_sample(app, phase, seconds);
    return QN_OK;
}

qn_status gs_arnoldi_judge(const gs_problem *p, qn_exec *exec, double *residual, double *loss,
                           int64_t *kept) {
    qn_f64_2d from, to;
    QN_TRY(fill_start(p, exec, p->a));
    QN_TRY(apply_operator(p, exec, p->a, p->arnoldi.block, p->cols));
    QN_TRY(qn_qr_residual(p->qr, p->a.ro, p->q.ro, p->r.ro, residual));
    *kept = 0;
    for (int64_t j = 0; j < p->cols; j++) {
        if (j > 0 && qn_at(p->r, j, j) == 0) continue;
        QN_TRY(columns_of(p->q, j, j + 1, &from));
        QN_TRY(columns_of(p->a, *kept, *kept + 1, &to));
        QN_TRY(qn_view_copy(exec, to, from));
        ++*kept;
    }
    QN_TRY(columns_of(p->a, 0, *kept, &to));
    return qn_qr_loss(p->qr, to.ro, loss);
}
