/* Memory bandwidth, through single-source kernels. */
#include "streams.h"

typedef struct {
    qn_f64_1d a;
    qn_const_f64_1d b, c;
    double scale;
} stream_args;
typedef stream_args copy_args, triad_args, axpy_args, dot_args;
QN_DECLARE_KERNEL(copy);
QN_DECLARE_KERNEL(triad);
QN_DECLARE_KERNEL(axpy);
QN_DECLARE_REDUCE(dot, qn_sum_f64);

QN_SIMD_KERNEL(copy, k, i) {
    qn_at(k->a, i) = qn_at(k->b, i);
}

QN_SIMD_KERNEL(triad, k, i) {
    qn_at(k->a, i) = qn_at(k->b, i) + k->scale * qn_at(k->c, i);
}

QN_SIMD_KERNEL(axpy, k, i) {
    qn_at(k->a, i) += k->scale * qn_at(k->b, i);
}

QN_SIMD_REDUCE_KERNEL(dot, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->b, i) * qn_at(k->c, i);
}

typedef struct {
    qn_f64_1d b, c;
} fill_streams_args;
QN_DECLARE_KERNEL(fill_streams);

QN_SIMD_KERNEL(fill_streams, k, i) {
    qn_at(k->b, i) = stream_b(i);
    qn_at(k->c, i) = stream_c(i);
}

typedef struct {
    qn_const_f64_1d a;
    double of_b, of_c, constant;
} check_stream_args;
QN_DECLARE_REDUCE(check_stream, qn_sum_i64);

QN_SIMD_REDUCE_KERNEL(check_stream, k, i, errors, qn_sum_i64) {
    *errors += qn_at(k->a, i) != k->of_b * stream_b(i) + k->of_c * stream_c(i) + k->constant;
}

#if QN_PASS_HOST
qn_status create_streams(trial *t, int64_t n, qn_space b_space) {
    t->items = (double)n;
    QN_TRY(qn_view_create(t->exec, &t->a, "a", QN_DEVICE | QN_UNINITIALIZED, n));
    QN_TRY(qn_view_create(t->exec, &t->b, "b", b_space | QN_UNINITIALIZED, n));
    QN_TRY(qn_view_create(t->exec, &t->c, "c", QN_DEVICE | QN_UNINITIALIZED, n));
    return qn_launch(t->exec, fill_streams, n, .b = t->b, .c = t->c);
}

qn_status reset_streams(trial *t) {
    t->sum = 0;
    return qn_view_fill(t->exec, t->a, 0);
}

qn_status verify_streams(trial *t, double of_b, double of_c, double constant, int64_t *errors) {
    return qn_reduce(t->exec, check_stream, t->a.extent[0], errors, .a = t->a.ro, .of_b = of_b,
                     .of_c = of_c, .constant = constant);
}

static qn_status prepare(trial *t) {
    return create_streams(t, t->n, QN_DEVICE);
}

static stream_args streams_of(const trial *t) {
    return (stream_args){t->a, t->b.ro, t->c.ro, STREAM_SCALE};
}

static qn_status run_copy(trial *t) {
    return qn_launch_with(t->exec, copy, t->n, streams_of(t));
}

static qn_status run_triad(trial *t) {
    return qn_launch_with(t->exec, triad, t->n, streams_of(t));
}

static qn_status run_axpy(trial *t) {
    return qn_launch_with(t->exec, axpy, t->n, streams_of(t));
}

qn_status run_dot(trial *t) {
    return qn_reduce_with(t->exec, dot, t->b.extent[0], &t->sum, QN_HOST, streams_of(t));
}

static qn_status verify_copy(trial *t, int64_t *errors) {
    return verify_streams(t, 1, 0, 0, errors);
}

static qn_status verify_triad(trial *t, int64_t *errors) {
    return verify_streams(t, 1, STREAM_SCALE, 0, errors);
}

static qn_status verify_axpy(trial *t, int64_t *errors) {
    return verify_streams(t, STREAM_SCALE, 0, 0, errors);
}

qn_status verify_dot(trial *t, int64_t *errors) {
    enum { PERIOD = 256 };
    const int64_t n = t->b.extent[0];
    double expected = 0;
    for (int64_t i = 0; i < PERIOD; i++) {
        const int64_t turns = n / PERIOD + (i < n % PERIOD);
        expected += (double)turns * stream_b(i) * stream_c(i);
    }
    *errors = t->sum != expected;
    return QN_OK;
}

#define STREAM .figure = GIGABYTES, .footprint = 24, .prepare = prepare, .reset = reset_streams

const measurement stream_measurements[] = {
    {"copy", STREAM, .bytes = 16, .run = run_copy, .verify = verify_copy},
    {"triad", STREAM, .bytes = 24, .flops = 2, .run = run_triad, .verify = verify_triad},
    {"axpy", STREAM, .bytes = 24, .flops = 2, .run = run_axpy, .verify = verify_axpy},
    {"dot", STREAM, .bytes = 16, .flops = 2, .run = run_dot, .verify = verify_dot},
    {0}};
#endif
