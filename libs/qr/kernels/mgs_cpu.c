/* The fused step of modified Gram-Schmidt on a CPU. It is bound by memory, so it streams several
 * columns at once, while a chunk of the few columns that all of them need stays in cache. */
#include <quern/native.h>
#include <quern/pack.h>

#include "variants.h"

enum { CHUNK_ROWS = 2048, STREAMS = 4, AHEAD = 8 * QR_LINE };

typedef struct {
    const qr_mgs_step *step;
    qn_f64_2d partials;
} job;

/* Updates `count` columns from column k, and takes their dot products with the first later one.
 * The group that `opens` a chunk also makes that column, and scales the newest of Q. */
QN_INLINE void update_columns(const job *work, int64_t chunk, int64_t k, int count, bool opens) {
    const qn_f64_2d a = work->step->a;
    const int64_t first = chunk * CHUNK_ROWS, stride = a.stride[1], cols = a.extent[1];
    const int64_t rows = QN_MIN(CHUNK_ROWS, a.extent[0] - first), whole = rows / QN_PACK * QN_PACK;
    const int64_t pending = work->step->pending;
    const double *c = work->step->c + k, *q = a.data + first, *next = q + pending * stride;
    double *columns = a.data + first + k * stride, *newest = columns - stride;
    const double reciprocal = work->step->c[(pending - 1) * (cols + 1)];
    const bool stores_all = work->step->stores_all;
    qn_pack sums[STREAMS] = {{0}}, y[STREAMS];
    for (int64_t i = 0; i < whole; i += QN_PACK) {
        if (opens) qn_pack_store(newest + i, reciprocal * qn_pack_load(newest + i));
        QN_UNROLL(STREAMS)
        for (int g = 0; g < count; g++) {
            __builtin_prefetch(columns + g * stride + i + AHEAD, 0, 3);
            y[g] = qn_pack_load(columns + g * stride + i);
        }
        for (int64_t p = 0; p < pending; p++) {
            QN_UNROLL(STREAMS)
            for (int g = 0; g < count; g++)
                y[g] += c[p * cols + g] * qn_pack_load(q + p * stride + i);
        }
        QN_UNROLL(STREAMS)
        for (int g = 0; g < count; g++) {
            if (stores_all || (opens && g == 0)) qn_pack_store(columns + g * stride + i, y[g]);
            sums[g] += y[g] * qn_pack_load(next + i);
        }
    }
    for (int64_t i = whole; opens && i < rows; i++) newest[i] *= reciprocal;
    QN_UNROLL(STREAMS)
    for (int g = 0; g < count; g++) {
        double sum = 0;
        for (int64_t i = whole; i < rows; i++) {
            double entry = columns[g * stride + i];
            for (int64_t p = 0; p < pending; p++) entry += c[p * cols + g] * q[p * stride + i];
            if (stores_all || (opens && g == 0)) columns[g * stride + i] = entry;
            sum += entry * next[i];
        }
        for (int lane = 0; lane < QN_PACK; lane++) sum += sums[g][lane];
        qn_at(work->partials, k + g - pending, chunk) = sum;
    }
}

static void run_chunks(void *context, qn_team *team) {
    const job *work = context;
    const int64_t cols = work->step->a.extent[1], pending = work->step->pending;
    const int64_t opening = (cols - pending - 1) % STREAMS + 1;
    const qn_span chunks = qn_even_share(work->partials.extent[1], team->rank, team->size);
    for (int64_t chunk = chunks.begin; chunk < chunks.end; chunk++) {
        switch (opening) {
        case 1: update_columns(work, chunk, pending, 1, true); break;
        case 2: update_columns(work, chunk, pending, 2, true); break;
        case 3: update_columns(work, chunk, pending, 3, true); break;
        default: update_columns(work, chunk, pending, STREAMS, true);
        }
        for (int64_t k = pending + opening; k < cols; k += STREAMS)
            update_columns(work, chunk, k, STREAMS, false);
    }
}

qn_status qr_cpu_mgs_step(qn_qr *qr, const qr_mgs_step *step, qn_f64_2d *partials) {
    const int64_t chunks = qn_ceil_div(qr->rows, CHUNK_ROWS);
    QN_TRY(qr_reserve_partials(qr, step->a.extent[1] - step->pending, chunks, partials));
    job work = {step, *partials};
    return qn_host_threads(qr->exec, "qr_mgs_step", run_chunks, &work);
}
