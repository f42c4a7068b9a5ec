/* The projection on a CPU. It is bound by memory, which is fastest with many streams at once. So a
 * few rows of x stay in registers while the same rows of a group of the basis's columns go by, once
 * from memory for the update, and again from the nearest cache for the sums. */
#include <quern/native.h>
#include <quern/pack.h>

#include "variants.h"

enum { PAGE = 4096 / sizeof(double), CACHE_WAYS = 8 };

enum {
    GROUP_COLS = 32,     /* as many streams as a core's prefetcher follows */
    STRIP_MULTIPLE = 96, /* of every strip's rows */
    MOST_CHUNK_ROWS = 16 * STRIP_MULTIPLE,
    FEWEST_CHUNKS = 8,   /* so that threads share a short matrix evenly */
    MOST_VECTORS = 4,    /* of a strip, in each column */
    NUMBERS_AHEAD = 1024 /* prefetched, in all columns together */
};

/* What one walk down a chunk of rows does with one group of the basis's columns. The group that
 * `closes` is the last: it finishes the update, and sums x'x. */
typedef struct {
    const double *basis, *c;
    double *x;
    int64_t basis_stride, x_stride, rows, cols, ahead;
    bool updates, sums, closes;
} walk;

/* `vectors` packs of rows from row i, in the lanes `live` if there is only one. */
typedef struct {
    int64_t i;
    int width, vectors;
    bool masked;
    qn_mask live;
} strip;

typedef qn_pack strip_values[QR_BLOCK_COLS][MOST_VECTORS];

#define EACH_VECTOR(v, s) QN_UNROLL(8) for (int64_t v = 0; (v) < (s).vectors; (v)++)
#define EACH_COLUMN(j, s) QN_UNROLL(8) for (int64_t j = 0; (j) < (s).width; (j)++)

QN_INLINE void load_column(strip s, const double *column, qn_pack *to) {
    EACH_VECTOR(v, s) {
        to[v] = s.masked ? qn_pack_load_masked(column + s.i, s.live)
                         : qn_pack_load(column + s.i + v * QN_PACK);
    }
}

QN_INLINE void prefetch_column(const walk *w, strip s, const double *column) {
    QN_UNROLL(8)
    for (int row = 0; row < s.vectors * QN_PACK; row += QR_LINE)
        __builtin_prefetch(column + s.i + w->ahead + row, 0, 3);
}

QN_INLINE void update_strip(const walk *w, strip s, strip_values x) {
    const double *column = w->basis, *c = w->c;
    for (int64_t l = 0; l < w->cols; l++, column += w->basis_stride, c += s.width) {
        qn_pack q[MOST_VECTORS];
        prefetch_column(w, s, column);
        load_column(s, column, q);
        EACH_COLUMN(j, s) EACH_VECTOR(v, s) x[j][v] += c[j] * q[v];
    }
    if (w->closes) {
        EACH_COLUMN(l, s) {
            EACH_VECTOR(v, s) x[l][v] *= c[l * s.width + l];
            EACH_COLUMN(j, s) {
                if (j > l) EACH_VECTOR(v, s) x[j][v] += c[l * s.width + j] * x[l][v];
            }
        }
    }
    EACH_COLUMN(j, s) {
        double *to = w->x + j * w->x_stride + s.i;
        if (s.masked)
            qn_pack_store_masked(to, s.live, x[j][0]);
        else
            EACH_VECTOR(v, s) qn_pack_store(to + v * QN_PACK, x[j][v]);
    }
}

QN_INLINE void add_product(strip s, const qn_pack *left, const qn_pack *right, qn_pack *sum) {
    qn_pack total = *sum;
    EACH_VECTOR(v, s) total += left[v] * right[v];
    *sum = total;
}

QN_INLINE void sum_strip(const walk *w, strip s, strip_values x, qn_pack *sums) {
    const double *column = w->basis;
    for (int64_t l = 0; l < w->cols; l++, column += w->basis_stride, sums += s.width) {
        qn_pack q[MOST_VECTORS];
        if (!w->updates) prefetch_column(w, s, column);
        load_column(s, column, q);
        EACH_COLUMN(j, s) add_product(s, q, x[j], sums + j);
    }
    if (!w->closes) return;
    EACH_COLUMN(l, s) EACH_COLUMN(j, s) {
        if (j >= l) add_product(s, x[l], x[j], sums + l * s.width + j);
    }
}

QN_INLINE void run_strip(const walk *w, strip s, qn_pack *sums) {
    strip_values x;
    EACH_COLUMN(j, s) {
        prefetch_column(w, s, w->x + j * w->x_stride);
        load_column(s, w->x + j * w->x_stride, x[j]);
    }
    if (w->updates) update_strip(w, s, x);
    if (w->sums) sum_strip(w, s, x, sums);
}

/* As many whole strips as there are, each as tall as the registers allow. Gives the rows done. */
QN_INLINE int64_t run_strips(walk w, int width, qn_pack *sums) {
    const int fit = (QN_VECTOR_REGISTERS - 1) / (width + 1);
    strip s = {.width = width, .vectors = QN_MIN(fit, MOST_VECTORS)};
    const int64_t rows = (int64_t)s.vectors * QN_PACK;
    for (; s.i + rows <= w.rows; s.i += rows) run_strip(&w, s, sums);
    return s.i;
}

static void run_walk(const walk *w, int width, qn_pack *sums) {
    strip s = {.width = width, .vectors = 1, .masked = true};
    switch (width) {
    case 1: s.i = run_strips(*w, 1, sums); break;
    case 2: s.i = run_strips(*w, 2, sums); break;
    case 3: s.i = run_strips(*w, 3, sums); break;
    case 4: s.i = run_strips(*w, 4, sums); break;
    case 5: s.i = run_strips(*w, 5, sums); break;
    case 6: s.i = run_strips(*w, 6, sums); break;
    case 7: s.i = run_strips(*w, 7, sums); break;
    default: s.i = run_strips(*w, QR_BLOCK_COLS, sums);
    }
    for (; s.i < w->rows; s.i += QN_PACK) {
        s.live = qn_pack_first(w->rows - s.i);
        run_strip(w, s, sums);
    }
}

typedef struct {
    const qr_projection *pass;
    const double *c;
    int64_t chunk_rows, chunks, groups;
    qn_f64_2d partials;
} job;

static void run_group(const job *work, int64_t chunk, int64_t group, bool updates, bool sums) {
    const qn_const_f64_2d basis = work->pass->basis;
    const qn_f64_2d x = work->pass->x;
    const qn_span cols = qn_even_share(basis.extent[1], group, work->groups);
    const int64_t first = chunk * work->chunk_rows, width = x.extent[1],
                  count = cols.end - cols.begin;
    const walk w = {.basis = count > 0 ? basis.data + first + cols.begin * basis.stride[1] : NULL,
                    .c = work->c + cols.begin * width,
                    .x = x.data + first,
                    .basis_stride = basis.stride[1],
                    .x_stride = x.stride[1],
                    .rows = QN_MIN(work->chunk_rows, x.extent[0] - first),
                    .cols = count,
                    .ahead = qn_round_up(NUMBERS_AHEAD / (count + width), QR_LINE),
                    .updates = updates,
                    .sums = sums,
                    .closes = group + 1 == work->groups};
    qn_pack lanes[(GROUP_COLS + QR_BLOCK_COLS) * QR_BLOCK_COLS];
    const int64_t entries = sums ? (count + (w.closes ? width : 0)) * width : 0;
    for (int64_t e = 0; e < entries; e++) lanes[e] = qn_pack_of(0);
    run_walk(&w, (int)width, lanes);
    for (int64_t e = 0; e < entries; e++)
        qn_at(work->partials, cols.begin * width + e, chunk) = qn_pack_sum(lanes[e]);
}

/* Only the last group can be summed in its update's walk. The others follow while still in cache.
 */
static void run_chunks(void *context, qn_team *team) {
    const job *work = context;
    const qr_projection *pass = work->pass;
    const qn_span chunks = qn_even_share(work->chunks, team->rank, team->size);
    const int64_t last = work->groups - 1;
    for (int64_t chunk = chunks.begin; chunk < chunks.end; chunk++) {
        for (int64_t group = 0; pass->updates && group < last; group++)
            run_group(work, chunk, group, true, false);
        run_group(work, chunk, last, pass->updates, pass->sums);
        for (int64_t group = last - 1; pass->sums && group >= 0; group--)
            run_group(work, chunk, group, false, true);
    }
}

qn_status qr_cpu_project(qn_qr *qr, const qr_projection *pass) {
    const int64_t k = pass->basis.extent[1], width = pass->x.extent[1];
    /* Columns that lie whole pages apart compete for the same cache sets. */
    const int64_t group_cols = pass->basis.stride[1] % PAGE == 0 ? CACHE_WAYS : GROUP_COLS;
    const int64_t rows = pass->x.extent[0];
    const int64_t chunk_rows =
        QN_MIN(qn_round_up(rows / FEWEST_CHUNKS + 1, STRIP_MULTIPLE), MOST_CHUNK_ROWS);
    job work = {.pass = pass,
                .chunk_rows = chunk_rows,
                .c = qr->staged,
                .chunks = qn_ceil_div(rows, chunk_rows),
                .groups = QN_MAX(1, qn_ceil_div(k, group_cols))};
    if (pass->sums)
        QN_TRY(qr_reserve_partials(qr, (k + width) * width, work.chunks, &work.partials));
    QN_TRY(qn_host_threads(qr->exec, "qr_project", run_chunks, &work));
    if (!pass->sums) return QN_OK;
    QN_TRY(qr_add_up(qr, work.partials, 0, 0));
    return qn_fence(qr->exec);
}
