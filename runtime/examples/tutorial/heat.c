/* The second program of docs/tutorial.md: heat in a ring, or in a rod with its ends at zero. */
#include <quern/quern.h>

typedef struct {
    qn_f64_1d now, next;
    int64_t first; /* the place in the rod of element 0 */
    double angle, amplitude;
} rod, warm_args, diffuse_args, deviation_args;
QN_DECLARE_KERNEL(warm);
QN_DECLARE_KERNEL(diffuse);
QN_DECLARE_REDUCE(deviation, qn_max_f64);

QN_INLINE double wave(const rod *k, int64_t i) {
    return k->amplitude * sin(k->angle * (double)(k->first + i + 1));
}

QN_KERNEL(warm, k, i) {
    qn_at(k->now, i) = wave(k, i);
}

QN_SIMD_KERNEL(diffuse, k, i) {
    qn_at(k->next, i) = (qn_at(k->now, i - 1) + 2 * qn_at(k->now, i) + qn_at(k->now, i + 1)) / 4;
}

QN_REDUCE_KERNEL(deviation, k, i, largest, qn_max_f64) {
    qn_max_f64_add(largest, fabs(qn_at(k->now, i) - wave(k, i)));
}

#if QN_PASS_HOST
#include <float.h>

#include <quern/halo.h>
#include <quern/report.h>

/* Each rank owns a stretch of the rod, and stores one more cell at each end. Those beyond the rod
 * stay zero, unless it is bent into a ring. */
static qn_status split_rod(qn_app *app, int64_t cells, bool ring, qn_halo *halo, qn_box *stored) {
    qn_partition owned;
    QN_TRY(qn_partition_slabs(qn_box_of_size(cells, 1, 1), app->ranks, 0, &owned));
    const int width[3] = {1, 0, 0};
    const bool periodic[3] = {ring, false, false};
    const qn_status status = qn_halo_set_partition(halo, &owned, width, periodic, stored);
    qn_partition_free(&owned);
    return status;
}

static qn_status cool(qn_app *app, qn_halo *halo, int64_t cells, bool ring, int64_t steps) {
    qn_box stored;
    QN_TRY(split_rod(app, cells, ring, halo, &stored));
    const int64_t length = qn_box_volume(stored);
    const qn_shape mine = qn_range(1, QN_MAX(length - 1, 1));
    const double wavelength = (double)(ring ? cells : 2 * (cells + 1));
    rod r = {.first = stored.lo[0], .angle = 2 * acos(-1) / wavelength, .amplitude = 1};
    QN_TRY(qn_view_create(app->exec, &r.now, "now", QN_DEVICE, length));
    QN_TRY(qn_view_create(app->exec, &r.next, "next", QN_DEVICE, length));
    QN_TRY(qn_launch_with(app->exec, warm, mine, r));

    QN_TRY(qn_phase_begin(app, "steps"));
    for (int64_t step = 0; step < steps; step++) {
        QN_TRY(qn_halo_forward(halo, r.now));
        QN_TRY(qn_launch_with(app->exec, diffuse, mine, r));
        const qn_f64_1d before = r.now;
        r.now = r.next;
        r.next = before;
    }
    QN_TRY(qn_phase_end(app, "steps"));

    /* A sine keeps its shape, and each step multiplies it by the same factor. */
    double error, seconds;
    r.amplitude = pow(cos(r.angle / 2), 2 * (double)steps);
    QN_TRY(qn_reduce_with(app->exec, deviation, mine, &error, QN_HOST, r));
    QN_TRY(qn_phase_median(app, "steps", &seconds));
    qn_check(app, "error", length > 2 ? error : 0, 4 * DBL_EPSILON * (double)(steps + 1));
    qn_fom(app, "time", seconds, "s");
    qn_view_free(app->exec, &r.now);
    qn_view_free(app->exec, &r.next);
    return qn_report(app);
}

static qn_status run_command(void *state, qn_args *args) {
    qn_app *app = *(qn_app **)state;
    const int64_t cells = qn_arg_int(args, "cells", 1, 1 << 30);
    const int64_t steps = qn_arg_int(args, "steps", 0, 1 << 30);
    const bool ring = qn_arg_is(args, "ring");
    QN_TRY(qn_args_end(args));
    qn_halo *halo;
    QN_TRY(qn_halo_create(app->comm, app->exec, &halo));
    const qn_status status = cool(app, halo, cells, ring, steps);
    qn_halo_destroy(halo);
    return status;
}

static qn_status start(void *state, qn_app *app) {
    *(qn_app **)state = app;
    return QN_OK;
}

int main(int argc, char **argv) {
    static const qn_command commands[] = {{"run", "CELLS STEPS [ring]", "cool a rod", run_command},
                                          {0}};
    const qn_program program = {.name = "heat",
                                .summary = "Heat flow in a rod",
                                .variants = "portable",
                                .language = {.commands = commands},
                                .state_bytes = sizeof(qn_app *),
                                .start = start};
    return qn_app_main(&program, argc, argv);
}
#endif
