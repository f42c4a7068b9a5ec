/* What a launch and a small reduction cost. */
#include "streams.h"

typedef struct {
    int unused;
} empty_args;
QN_DECLARE_KERNEL(empty);

QN_KERNEL(empty, k, i) {
    (void)i;
}

#if QN_PASS_HOST
static qn_status prepare(trial *t) {
    return create_streams(t, 1024, QN_DEVICE);
}

static qn_status run_launch(trial *t) {
    return qn_launch(t->exec, empty, t->a.extent[0], 0);
}

const measurement latency_measurements[] = {
    {"launch", SECONDS, .prepare = prepare, .run = run_launch},
    {"reduce_latency", SECONDS, .bytes = 16, .flops = 2, .prepare = prepare, .reset = reset_streams,
     .run = run_dot, .verify = verify_dot},
    {0}};
#endif
