#include "trial.h"

#include <quern/random.h>

#include "testing/backends.h"

static qn_span rows_of(const qn_comm *comm, int64_t rows) {
    const int rank = comm ? qn_comm_rank(comm) : 0, ranks = comm ? qn_comm_size(comm) : 1;
    if (ranks < 3) return qn_even_share(rows, rank, ranks);
    const int64_t few = QN_MIN(2, rows);
    if (rank < 2) return (qn_span){rank * few, few};
    const qn_span share = qn_even_share(rows - few, rank - 2, ranks - 2);
    return (qn_span){few + share.begin, few + share.end};
}

trial trial_begin(qn_exec *exec, qn_comm *comm, int64_t rows, int64_t cols, qn_qr_variant variant) {
    trial t = {.exec = exec, .comm = comm, .rows = rows, .cols = cols, .mine = rows_of(comm, rows)};
    const int64_t my_rows = t.mine.end - t.mine.begin;
    assert_ok(qn_view_create(exec, &t.a, "a", QN_HOST | QN_LAYOUT_LEFT, rows, cols));
    assert_ok(qn_view_create(exec, &t.q, "q", QN_HOST | QN_LAYOUT_LEFT, rows, cols));
    assert_ok(qn_view_create(exec, &t.r, "r", QN_HOST | QN_LAYOUT_LEFT, cols, cols));
    /* Without padding, so that a kernel that overruns a column spoils the next. */
    assert_ok(qn_view_create(exec, &t.part, "part", QN_DEVICE | QN_LAYOUT_LEFT, my_rows, cols));
    assert_ok(qn_qr_create(exec, comm, my_rows, cols, variant, &t.qr));
    qn_random random = qn_random_start(qn_random_key_for((uint64_t)rows, 0, (uint64_t)cols), 0);
    for (int64_t i = 0; i < rows * cols; i++) t.a.data[i] = 2 * qn_random_uniform(&random) - 1;
    return t;
}

void trial_end(trial *t) {
    qn_qr_destroy(t->qr);
    qn_view_free(t->exec, &t->a);
    qn_view_free(t->exec, &t->q);
    qn_view_free(t->exec, &t->r);
    qn_view_free(t->exec, &t->part);
}

void trial_lean_columns(trial *t, double gap) {
    for (int64_t i = t->rows; i < t->rows * t->cols; i++)
        t->a.data[i] = t->a.data[i - t->rows] + gap * t->a.data[i];
}

void trial_set_column(trial *t, int64_t j, double weight, int64_t from, double other_weight) {
    for (int64_t i = 0; i < t->rows; i++)
        qn_at(t->a, i, j) = weight * qn_at(t->a, i, from) + other_weight * qn_at(t->a, i, 0);
}

void trial_upload(trial *t) {
    qn_f64_2d mine;
    assert_ok(qn_subview(&mine, t->a, QN_RANGE(t->mine.begin, t->mine.end), QN_ALL));
    assert_ok(qn_view_copy(t->exec, t->part, mine));
}

void trial_download(trial *t) {
    qn_f64_2d mine;
    assert_ok(qn_view_fill(t->exec, t->q, 0));
    assert_ok(qn_subview(&mine, t->q, QN_RANGE(t->mine.begin, t->mine.end), QN_ALL));
    assert_ok(qn_view_copy(t->exec, mine, t->part));
    if (t->comm) qn_comm_reduce(t->comm, QN_OP_SUM, QN_F64, t->q.data, t->rows * t->cols);
}

qn_status trial_factor(trial *t, qn_qr_method method) {
    trial_upload(t);
    assert_ok(qn_view_fill(t->exec, t->r, NAN));
    QN_TRY(qn_qr_factor(t->qr, method, t->part, t->r, &t->report));
    trial_download(t);
    return QN_OK;
}

double trial_loss(const trial *t) {
    double largest = 0;
    for (int64_t j = 0; j < t->cols; j++) {
        for (int64_t k = 0; k <= j; k++) {
            long double sum = 0;
            for (int64_t i = 0; i < t->rows; i++)
                sum += (long double)qn_at(t->q, i, j) * qn_at(t->q, i, k);
            qn_max_f64_add(&largest, fabs((double)(sum - (j == k))));
        }
    }
    return largest;
}

double trial_residual(const trial *t) {
    double largest = 0;
    for (int64_t j = 0; j < t->cols; j++) {
        long double error = 0, size = 0;
        for (int64_t i = 0; i < t->rows; i++) {
            long double left = qn_at(t->a, i, j);
            size += left * left;
            for (int64_t k = 0; k <= j; k++)
                left -= (long double)qn_at(t->q, i, k) * qn_at(t->r, k, j);
            error += left * left;
        }
        qn_max_f64_add(&largest, error == 0 ? 0 : (double)sqrtl(error / size));
    }
    return largest;
}

void assert_factors(const trial *t, double loss_limit) {
    for (int64_t j = 0; j < t->cols; j++) {
        assert_true(qn_at(t->r, j, j) >= 0);
        for (int64_t i = j + 1; i < t->cols; i++) assert_true(qn_at(t->r, i, j) == 0);
    }
    const double loss = trial_loss(t), residual = trial_residual(t);
    if (!(loss <= loss_limit && residual <= 1e-14))
        fail_msg("%s on %d x %d: loss %g, residual %g", qn_qr_method_name(t->report.method),
                 (int)t->rows, (int)t->cols, loss, residual);
}
