/* The check back end: the CPU, made as unforgiving as a GPU. */
#include "check.h"
#include "arena.h"
#include "faults.h"

#include <omp.h>
#include <stdlib.h>

enum { MAX_SCRATCH_BYTES = 223 << 10 /* as on an H100 */ };

typedef struct {
    qn_arena arena;
    uint64_t seed; /* moves on with every launch */
} check_state;

static qn_arena *arena_of(const qn_exec *exec) {
    return &((check_state *)exec->state)->arena;
}

static qn_status start(qn_exec *exec, const qn_exec_options *options) {
    check_state *state = exec->state = calloc(1, sizeof(check_state));
    if (!state) return qn_fail(QN_SYSTEM_FAILED, "out of memory for an executor");
    state->seed = options->seed << 32 | options->seed >> 32;
    exec->threads = options->threads > 0 ? options->threads : omp_get_max_threads();
    exec->scratch_bytes_max = MAX_SCRATCH_BYTES;
    qn_cpu_name(exec->device_name, sizeof exec->device_name);
    return qn_arena_create(&state->arena);
}

static void stop(qn_exec *exec) {
    if (exec->state) qn_arena_destroy(arena_of(exec));
    free(exec->state);
}

static qn_status fence(QN_UNUSED qn_exec *exec) {
    return QN_OK;
}

static qn_status alloc(qn_exec *exec, qn_block *block) {
    if (block->space == QN_DEVICE) {
        qn_arena_place(arena_of(exec), block);
        return QN_OK;
    }
    QN_TRY(qn_host_alloc(exec, block));
    if (block->data) qn_host_set(exec, block->data, QN_POISON, block->bytes);
    return QN_OK;
}

static void release(qn_exec *exec, qn_block *block) {
    if (block->space == QN_DEVICE)
        qn_arena_remove(arena_of(exec), block);
    else
        qn_host_free(exec, block);
}

static qn_status check_space(const qn_exec *exec, const char *what, const void *first,
                             qn_space space, int64_t bytes) {
    if (space == QN_DEVICE && !qn_arena_holds(arena_of(exec), first, bytes))
        return qn_fail(QN_CHECK_FAILED, "%s is not within a block of device memory", what);
    if (space != QN_DEVICE && qn_arena_contains(arena_of(exec), first))
        return qn_fail(QN_CHECK_FAILED, "%s is in device memory, but was given as the host's",
                       what);
    return QN_OK;
}

static qn_status copy(qn_exec *exec, const qn_transfer *what) {
    QN_TRY(check_space(exec, "a copy's destination", what->to, what->to_space, what->bytes));
    QN_TRY(check_space(exec, "a copy's source", what->from, what->from_space, what->bytes));
    QN_TRY(qn_arena_open(arena_of(exec)));
    qn_host_copy(exec, what->to, what->from, what->bytes);
    qn_arena_close(arena_of(exec));
    return QN_OK;
}

static qn_status zero(qn_exec *exec, void *first, qn_space space, int64_t bytes) {
    QN_TRY(check_space(exec, "the range to zero", first, space, bytes));
    QN_TRY(qn_arena_open(arena_of(exec)));
    qn_host_set(exec, first, 0, bytes);
    qn_arena_close(arena_of(exec));
    return QN_OK;
}

static int64_t available(const qn_exec *exec, qn_space space) {
    const int64_t host = qn_host_bytes_available();
    const int64_t device = arena_of(exec)->capacity - exec->use[QN_DEVICE].in_use;
    return space == QN_DEVICE ? QN_MIN(host, device) : host;
}

/* Few enough threads to be quick, and no power of two where that is free. */
static int team_size(int lanes, bool largest) {
    if (largest) return QN_MIN(QN_MAX_CPU_TEAM, 1024 / lanes);
    return lanes > 1 ? 2 : 3;
}

static qn_status close_after_kernel(qn_exec *exec, const char *label, qn_status status) {
    const qn_block *damaged = qn_arena_overrun(arena_of(exec));
    qn_arena_close(arena_of(exec));
    if (!damaged) return status;
    return qn_fail(QN_CHECK_FAILED, "kernel %s wrote outside '%s'", label, damaged->label);
}

static bool is_pinned(const qn_exec *exec, const void *address) {
    for (const qn_block *block = exec->newest_block; block; block = block->older)
        if ((uintptr_t)address - (uintptr_t)block->data < (uintptr_t)block->bytes)
            return block->space == QN_PINNED;
    return false;
}

static qn_status run(qn_exec *exec, const qn_job *job) {
    check_state *state = exec->state;
    const char *label = job->form->label;
    if (job->result && !is_pinned(exec, job->result) &&
        check_space(exec, "its result", job->result, job->result_space, job->form->value_bytes))
        return qn_fail(QN_CHECK_FAILED, "kernel %s: %s", label, qn_error_message());

    qn_fault fault = {0};
    const qn_mischief mischief = {state->seed++, qn_record_faults_in, &fault};
    QN_TRY(qn_arena_open(&state->arena));
    qn_status status = job->form->rank == QN_TEAM_RANK ? qn_run_league(exec, job, &mischief)
                                                       : qn_run_range(exec, job, &mischief);
    status = close_after_kernel(exec, label, status);
    qn_record_faults_in(NULL);
    return fault.raised ? qn_fail(QN_CHECK_FAILED, "kernel %s: %s", label, fault.text) : status;
}

qn_status qn_check_threads(qn_exec *exec, const char *label,
                           void (*work)(void *context, qn_team *team), void *context) {
    QN_TRY(qn_arena_open(arena_of(exec)));
    return close_after_kernel(exec, label, qn_run_threads(exec, work, context));
}

const qn_backend_ops qn_check_ops = {start, stop, fence,     alloc,     release,
                                     copy,  zero, available, team_size, run};
