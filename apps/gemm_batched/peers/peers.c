#include "routine.h"

#include <quern/vendor.h>

#include <math.h>
#include <string.h>

enum { MOST_ROUTINES = 4, FEWEST_ROUNDS = 2, MOST_ROUNDS = 25 };
static const double race_seconds = 0.25;

static bool view_operand(const qn_gemm *gemm, const void *data, qn_gemm_strides strides,
                         int64_t columns, gemm_peer_operand *operand) {
    const int64_t pack = gemm->c_strides.pack;
    const bool transposed = strides.column != pack || strides.row < columns * pack;
    *operand = (gemm_peer_operand){(char *)data, transposed,
                                   (int)((transposed ? strides.column : strides.row) / pack),
                                   strides.batch * qn_gemm_element_bytes(gemm->precision)};
    return strides.pack == pack && (transposed ? strides.row : strides.column) == pack;
}

bool gemm_peer_view_of(const qn_gemm *gemm, gemm_peer_view *view) {
    *view = (gemm_peer_view){.m = (int)gemm->m,
                             .n = (int)gemm->n,
                             .k = (int)gemm->k,
                             .single = gemm->precision == QN_GEMM_SINGLE,
                             .pack = gemm->c_strides.pack,
                             .packs = qn_ceil_div(gemm->batch, gemm->c_strides.pack)};
    return view_operand(gemm, gemm->a, gemm->a_strides, gemm->k, &view->a) &&
           view_operand(gemm, gemm->b, gemm->b_strides, gemm->n, &view->b) &&
           view_operand(gemm, gemm->c, gemm->c_strides, gemm->n, &view->c) && !view->c.transposed;
}

void gemm_peer_set_threads(const char *file, int threads) {
    static const char *last_file;
    static int last_threads;
    if (file != last_file || threads != last_threads) qn_blas_set_threads(file, threads);
    last_file = file;
    last_threads = threads;
}

static qn_status prepare(qn_exec *exec, gemm_peer *peer, bool *takes) {
    QN_TRY(qn_alloc(exec, "peer", QN_HOST, peer->routine->job_bytes, &peer->job));
    memset(peer->job, 0, (size_t)peer->routine->job_bytes);
    return peer->routine->prepare(exec, peer->gemm, peer->job, takes);
}

/* The routines take turns, so that a busy spell of the machine slows them all. */
static qn_status race(qn_exec *exec, const gemm_peer *entrants, int count, int *winner) {
    const double end = qn_seconds() + race_seconds;
    double least = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && (round < FEWEST_ROUNDS || qn_seconds() < end);
         round++)
        for (int i = 0; i < count; i++) {
            const double start = qn_seconds();
            QN_TRY(gemm_peer_multiply(exec, &entrants[i]));
            const double seconds = qn_seconds() - start;
            if (seconds < least) least = seconds, *winner = i;
        }
    return QN_OK;
}

static qn_status choose(qn_exec *exec, const gemm_library *library, gemm_peer *entrants,
                        gemm_peer *peer) {
    int count = 0, winner = 0;
    for (const gemm_routine *const *routine = library->routines; *routine; routine++) {
        bool takes = false;
        entrants[count] = (gemm_peer){peer->gemm, *routine};
        QN_TRY(prepare(exec, &entrants[count], &takes));
        if (takes)
            count++;
        else
            gemm_peer_free(exec, &entrants[count]);
    }
    if (count == 0)
        return qn_fail(QN_BAD_INPUT, "%s is not available for this problem: it needs %s",
                       library->name, library->limits);
    if (count > 1) QN_TRY(race(exec, entrants, count, &winner));
    *peer = entrants[winner];
    entrants[winner] = (gemm_peer){0};
    return QN_OK;
}

qn_status gemm_peer_create(qn_exec *exec, const gemm_library *library, const qn_gemm *gemm,
                           gemm_peer *peer) {
    *peer = (gemm_peer){gemm};
    if (gemm->batch == 0 || gemm->m == 0 || gemm->n == 0 || gemm->k == 0 || gemm->alpha == 0)
        return QN_OK;
    gemm_peer entrants[MOST_ROUTINES] = {{0}};
    const qn_status status = choose(exec, library, entrants, peer);
    for (int i = 0; i < MOST_ROUTINES; i++) gemm_peer_free(exec, &entrants[i]);
    return status;
}

void gemm_peer_free(qn_exec *exec, gemm_peer *peer) {
    if (peer->job && peer->routine->release) peer->routine->release(peer->job);
    qn_free(exec, peer->job);
    *peer = (gemm_peer){0};
}

qn_status gemm_peer_multiply(qn_exec *exec, const gemm_peer *peer) {
    return peer->routine ? peer->routine->multiply(exec, peer->job)
                         : qn_gemm_batched(exec, peer->gemm, QN_GEMM_TUNED);
}

const char *gemm_peer_routine(const gemm_peer *peer) {
    return peer->routine ? peer->routine->name : "none";
}
