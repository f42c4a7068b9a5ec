/* The first program of docs/tutorial.md. */
#include <quern/quern.h>

typedef struct {
    qn_f64_1d a;
    qn_const_f64_1d b, c;
    double s;
} triad_args;
QN_DECLARE_KERNEL(triad);

QN_SIMD_KERNEL(triad, k, i) {
    qn_at(k->a, i) = qn_at(k->b, i) + k->s * qn_at(k->c, i);
}

typedef struct {
    qn_const_f64_1d a;
} total_args;
QN_DECLARE_REDUCE(total, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL(total, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->a, i);
}

#if QN_PASS_HOST
#include <stdio.h>

static qn_status run(qn_exec *exec, int64_t n) {
    qn_f64_1d a, b, c;
    QN_TRY(qn_view_create(exec, &a, "a", QN_DEVICE, n));
    QN_TRY(qn_view_create(exec, &b, "b", QN_DEVICE, n));
    QN_TRY(qn_view_create(exec, &c, "c", QN_DEVICE, n));
    QN_TRY(qn_view_fill(exec, b, 1));
    QN_TRY(qn_view_fill(exec, c, 2));

    double sum;
    QN_TRY(qn_launch(exec, triad, n, .a = a, .b = b.ro, .c = c.ro, .s = 3));
    QN_TRY(qn_reduce(exec, total, n, &sum, .a = a.ro));
    printf("%s: the sum is %.0f\n", qn_backend_name(qn_exec_backend(exec)), sum);
    return QN_OK;
}

int main(int argc, char **argv) {
    qn_exec_options options = {0};
    qn_exec *exec = NULL;
    qn_status status = qn_backend_from_name(argc > 1 ? argv[1] : "auto", &options.backend);
    if (status == QN_OK) status = qn_exec_create(&options, &exec);
    if (status == QN_OK) status = run(exec, 1000);
    if (status != QN_OK) fprintf(stderr, "%s\n", qn_error_message());
    qn_exec_destroy(exec);
    return (int)status;
}
#endif
