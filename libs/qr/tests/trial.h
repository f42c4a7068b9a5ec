/* A factorisation of a small matrix that every rank knows whole, judged in extended precision. */
#ifndef TRIAL_H
#define TRIAL_H

#include <quern/qr.h>

#define EACH_VARIANT(v) for (qn_qr_variant v = QN_QR_TUNED; (v) <= QN_QR_PORTABLE; (v)++)

static const double full_accuracy = 1e-14;

/* Every barrier of the check back end is a switch between real threads. */
static inline bool is_slow(const qn_exec *exec) {
    return qn_exec_backend(exec) == QN_BACKEND_CHECK;
}

typedef struct {
    qn_exec *exec;
    qn_comm *comm;
    int64_t rows, cols;
    qn_span mine;
    qn_f64_2d a, q, r; /* whole, on the host */
    qn_f64_2d part;    /* this rank's rows, on the device */
    qn_qr *qr;
    qn_qr_report report;
} trial;

/* With random entries in (-1, 1). Of three or more ranks, the first has two rows at most and the
 * second none. */
trial trial_begin(qn_exec *exec, qn_comm *comm, int64_t rows, int64_t cols, qn_qr_variant variant);
void trial_end(trial *t);

/* Makes each column from the second on its predecessor plus `gap` times itself. */
void trial_lean_columns(trial *t, double gap);

/* Makes column j `weight` times column `from` plus `other_weight` times the first. */
void trial_set_column(trial *t, int64_t j, double weight, int64_t from, double other_weight);

void trial_upload(trial *t);
void trial_download(trial *t);

/* Uploads, factorises, and if that succeeds downloads. */
qn_status trial_factor(trial *t, qn_qr_method method);

/* The largest entry of I - Q'Q, and the largest relative error in a column of QR. */
double trial_loss(const trial *t);
double trial_residual(const trial *t);

/* Asserts that R is upper triangular without negative diagonal entries, and that QR is A. */
void assert_factors(const trial *t, double loss_limit);

#endif
