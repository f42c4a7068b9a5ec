/* The fused step of modified Gram-Schmidt on a CPU. It is bound by memory, so it streams several
 * columns at once, while a chunk of the two columns that all of them need stays in cache. */
#include <quern/native.h>

#include "variants.h"
#include "vector.h"

enum { CHUNK_ROWS = 2048, STREAMS = 4, AHEAD = 16 * LINE };

typedef struct {
    qn_f64_2d a, partials;
    const double *c;
} step;

/* Updates `count` columns from column k with q, and takes their dot products with w. */
QN_INLINE void update_columns(const step *s, int64_t chunk, int64_t k, int count) {
    const int64_t first = chunk * CHUNK_ROWS, stride = s->a.stride[1];
    const int64_t rows = QN_MIN(CHUNK_ROWS, s->a.extent[0] - first), whole = rows / LINE * LINE;
    const double *q = s->a.data + first, *w = q + stride;
    double *y = s->a.data + first + k * stride, c[STREAMS];
    vector sums[STREAMS];
    QN_UNROLL(STREAMS)
    for (int g = 0; g < count; g++) {
        c[g] = s->c[k + g];
        sums[g] = (vector){0};
    }
    for (int64_t line = 0; line < whole; line += LINE) {
        QN_UNROLL(STREAMS)
        for (int g = 0; g < count; g++) {
            __builtin_prefetch(y + g * stride + line + AHEAD, 0, 3);
            for (int64_t i = line; i < line + LINE; i += WIDTH) {
                const vector updated = load(y + g * stride + i) + c[g] * load(q + i);
                store(y + g * stride + i, updated);
                sums[g] += updated * load(w + i);
            }
        }
    }
    QN_UNROLL(STREAMS)
    for (int g = 0; g < count; g++) {
        double sum = 0;
        for (int64_t i = whole; i < rows; i++) {
            y[g * stride + i] += c[g] * q[i];
            sum += y[g * stride + i] * w[i];
        }
        for (int lane = 0; lane < WIDTH; lane++) sum += sums[g][lane];
        qn_at(s->partials, k + g - 1, chunk) = sum;
    }
}

static void run_chunks(void *context, qn_team *team) {
    const step *s = context;
    const int64_t cols = s->a.extent[1];
    const qn_span chunks = qn_even_share(s->partials.extent[1], team->rank, team->size);
    for (int64_t chunk = chunks.begin; chunk < chunks.end; chunk++) {
        double *q = s->a.data + chunk * CHUNK_ROWS;
        const int64_t rows = QN_MIN(CHUNK_ROWS, s->a.extent[0] - chunk * CHUNK_ROWS);
        const double reciprocal = s->c[0];
        for (int64_t i = 0; i < rows; i++) q[i] *= reciprocal;

        /* Column 1 is w itself, and comes first in its group. */
        int64_t k = 1;
        for (; k + STREAMS <= cols; k += STREAMS) update_columns(s, chunk, k, STREAMS);
        for (; k < cols; k++) update_columns(s, chunk, k, 1);
    }
}

qn_status qr_cpu_mgs_step(qn_qr *qr, qn_f64_2d a, const double *c, qn_f64_2d *partials) {
    QN_TRY(qr_reserve_partials(qr, a.extent[1] - 1, qn_ceil_div(a.extent[0], CHUNK_ROWS), partials));
    step s = {a, *partials, c};
    return qn_host_threads(qr->exec, "qr_mgs_step", run_chunks, &s);
}
