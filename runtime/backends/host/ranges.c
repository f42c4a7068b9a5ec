/* Runs range kernels on CPU threads. Reductions and scans are cut into pieces by their size alone,
 * and the pieces' values are joined in order, so the thread count cannot change a result. */
#include "pieces.h"

#include <omp.h>
#include <stdalign.h>
#include <string.h>

enum {
    VECTOR_GRAIN = 16,
    UNEVEN_PIECES_PER_THREAD = 32,
    SHUFFLED_PIECES = 1 << 16,
    VALUE_PIECES = 256,
    LARGE_VALUE_PIECES = 1024, /* from LARGE_RANGE items on, for hosts with many threads */
    LARGE_RANGE = 1 << 21,
    MIN_VECTOR_PIECE = 512 /* pays for joining a piece's accumulators */
};

typedef struct {
    const qn_job *job;
    const qn_mischief *mischief;
    qn_pieces pieces;
    char *values;
    bool final;
    alignas(QN_CACHE_LINE) atomic_int_fast64_t next_turn;
} range_pass;

static void run_piece(const range_pass *pass, int64_t turn) {
    const qn_job *job = pass->job;
    const int64_t piece = qn_piece_at(&pass->pieces, turn);
    const qn_span items = qn_items_of(&pass->pieces, piece);
    qn_work work = {job->shape, items.begin, items.end, NULL, pass->final, NULL};
    if (pass->values) work.value = pass->values + piece * job->form->value_bytes;
    if (job->form->pattern == QN_PATTERN_SCAN && !pass->final) job->form->init(work.value);
    job->form->run(job->args, &work);
}

static void run_share(range_pass *pass, int thread, int threads) {
    if (pass->mischief) pass->mischief->enter(pass->mischief->context);
    if (pass->job->shape->uneven) {
        for (int64_t turn; (turn = atomic_fetch_add(&pass->next_turn, 1)) < pass->pieces.count;)
            run_piece(pass, turn);
    } else {
        const qn_span turns = qn_even_share(pass->pieces.count, thread, threads);
        for (int64_t turn = turns.begin; turn < turns.end; turn++) run_piece(pass, turn);
    }
}

/* The region always has all threads: a smaller one would make OpenMP end the others. */
static void run_pass(const qn_exec *exec, range_pass *pass) {
    atomic_init(&pass->next_turn, 0);
    if (exec->threads == 1 || pass->pieces.count <= 1) {
        run_share(pass, 0, 1);
        return;
    }
#pragma omp parallel num_threads(exec->threads)
    run_share(pass, omp_get_thread_num(), omp_get_num_threads());
}

/* Each cache line that other threads must fetch from the caller adds a tenth to a launch. OpenMP
 * hands them a vector by value, so this is exactly one line, which nothing else shares. */
typedef union {
    int64_t __attribute__((vector_size(QN_CACHE_LINE))) line;
    struct {
        void (*run)(const void *, const qn_work *);
        const void *args;
        const qn_shape *box; /* NULL for one axis */
        int64_t first, count;
        int grain_bits;
    };
} even_launch;

static void run_even_share(const even_launch *launch, int thread, int threads) {
    const int bits = launch->grain_bits;
    const qn_span mine = qn_even_share(((launch->count - 1) >> bits) + 1, thread, threads);
    const qn_shape axis =
        qn_range(launch->first, launch->first + (launch->box ? 0 : launch->count));
    const qn_work work = {.shape = launch->box ? launch->box : &axis,
                          .begin = mine.begin << bits,
                          .end = QN_MIN(mine.end << bits, launch->count)};
    if (work.begin < work.end) launch->run(launch->args, &work);
}

/* The common case, with as little as possible between the launch and the loop. */
static void run_even_for(int threads, const qn_job *job) {
    const even_launch launch = {.run = job->form->run,
                                .args = job->args,
                                .box = job->shape->rank > 1 ? job->shape : NULL,
                                .first = job->shape->begin[0],
                                .count = job->count,
                                .grain_bits =
                                    job->form->vectorised ? __builtin_ctz(VECTOR_GRAIN) : 0};
    if (threads == 1 || (launch.count - 1) >> launch.grain_bits == 0) {
        run_even_share(&launch, 0, 1);
        return;
    }
    const __typeof__(launch.line) line = launch.line;
#pragma omp parallel num_threads(threads) firstprivate(line)
    run_even_share(&(even_launch){.line = line}, omp_get_thread_num(), omp_get_num_threads());
}

static qn_pieces cut_range(const qn_exec *exec, const qn_job *job, const qn_mischief *mischief) {
    const int64_t grain = job->form->vectorised && !mischief ? VECTOR_GRAIN : 1;
    int64_t wanted = job->count >= LARGE_RANGE ? LARGE_VALUE_PIECES : VALUE_PIECES;
    if (job->form->pattern == QN_PATTERN_FOR)
        wanted = mischief ? SHUFFLED_PIECES : (int64_t)exec->threads * UNEVEN_PIECES_PER_THREAD;
    else if (grain > 1)
        wanted = QN_MIN(wanted, qn_ceil_div(job->count, MIN_VECTOR_PIECE));
    qn_pieces pieces = qn_cut(job->count, wanted, grain);
    if (mischief) qn_shuffle(&pieces, mischief->seed);
    return pieces;
}

/* Each piece's value becomes the join of those before it. */
static void scan_values(const qn_kernel_form *form, char *values, int64_t count, void *total) {
    alignas(QN_CACHE_LINE) char own[QN_MAX_VALUE_BYTES];
    form->init(total);
    for (int64_t i = 0; i < count; i++) {
        char *value = values + i * form->value_bytes;
        memcpy(own, value, (size_t)form->value_bytes);
        memcpy(value, total, (size_t)form->value_bytes);
        form->join(total, own);
    }
}

qn_status qn_run_range(qn_exec *exec, const qn_job *job, const qn_mischief *mischief) {
    const qn_kernel_form *form = job->form;
    if (form->pattern == QN_PATTERN_FOR && !mischief && !job->shape->uneven) {
        run_even_for(exec->threads, job);
        return QN_OK;
    }
    range_pass pass = {.job = job, .mischief = mischief, .pieces = cut_range(exec, job, mischief)};
    if (form->pattern == QN_PATTERN_FOR) {
        run_pass(exec, &pass);
        return QN_OK;
    }

    QN_TRY(qn_spare_reserve(&exec->partials, pass.pieces.count * form->value_bytes));
    pass.values = exec->partials.data;
    run_pass(exec, &pass);
    if (form->pattern == QN_PATTERN_REDUCE) {
        qn_join_all(form, pass.values, pass.pieces.count, job->result);
        return QN_OK;
    }
    alignas(QN_CACHE_LINE) char total[QN_MAX_VALUE_BYTES];
    scan_values(form, pass.values, pass.pieces.count, total);
    if (job->result) memcpy(job->result, total, (size_t)form->value_bytes);
    pass.final = true;
    run_pass(exec, &pass);
    return QN_OK;
}
