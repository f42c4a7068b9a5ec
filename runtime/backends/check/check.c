/* The check back end: the CPU, made as unforgiving as a GPU. */
#include "check.h"
#include "arena.h"
#include "faults.h"
#include "queues.h"

#include <omp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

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
    exec->queue_ops = &qn_check_queue_ops;
    exec->scratch_bytes_max = MAX_SCRATCH_BYTES;
    qn_cpu_name(exec->device_name, sizeof exec->device_name);
    return qn_arena_create(&state->arena);
}

static void stop(qn_exec *exec) {
    if (exec->state) qn_arena_destroy(arena_of(exec));
    free(exec->state);
}

static qn_status fence(qn_exec *exec) {
    for (const qn_queue *queue = exec->main_queue.next; queue; queue = queue->next)
        QN_TRY(qn_check_catch_up(exec, queue));
    return qn_heed_alarm(exec);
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
    for (const qn_queue *queue = exec->main_queue.next; queue; queue = queue->next)
        qn_check_catch_up(exec, queue);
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

/* Without a source it zeroes. */
static qn_status transfer_now(qn_exec *exec, void *described) {
    const qn_transfer *what = described;
    QN_TRY(qn_arena_open(arena_of(exec)));
    if (what->from)
        qn_host_copy(exec, what->to, what->from, what->bytes);
    else
        qn_host_set(exec, what->to, 0, what->bytes);
    qn_arena_close(arena_of(exec));
    return QN_OK;
}

static qn_status transfer(qn_exec *exec, qn_transfer what) {
    if (what.wait || !qn_check_holds_work(exec)) {
        QN_TRY(qn_check_catch_up(exec, exec->queue));
        QN_TRY(qn_heed_alarm(exec));
        return transfer_now(exec, &what);
    }
    void *held;
    QN_TRY(qn_check_hold(exec, transfer_now, sizeof what, &held));
    memcpy(held, &what, sizeof what);
    return QN_OK;
}

static qn_status copy(qn_exec *exec, const qn_transfer *what) {
    QN_TRY(check_space(exec, "a copy's destination", what->to, what->to_space, what->bytes));
    QN_TRY(check_space(exec, "a copy's source", what->from, what->from_space, what->bytes));
    return transfer(exec, *what);
}

static qn_status zero(qn_exec *exec, void *first, qn_space space, int64_t bytes) {
    QN_TRY(check_space(exec, "the range to zero", first, space, bytes));
    return transfer(exec, (qn_transfer){.to = first, .bytes = bytes, .wait = space != QN_DEVICE});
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

static qn_status run_now(qn_exec *exec, const qn_job *job) {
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

typedef struct {
    qn_job job;
    qn_shape shape;
    max_align_t args[];
} held_launch;

static qn_status run_held(qn_exec *exec, void *held) {
    return run_now(exec, &((held_launch *)held)->job);
}

static qn_status run(qn_exec *exec, const qn_job *job) {
    if (!qn_check_holds_work(exec) || (job->result && job->result_space == QN_HOST)) {
        QN_TRY(qn_check_catch_up(exec, exec->queue));
        QN_TRY(qn_heed_alarm(exec));
        return run_now(exec, job);
    }
    const size_t args_bytes = (size_t)job->form->args_bytes;
    void *room;
    QN_TRY(qn_check_hold(exec, run_held, sizeof(held_launch) + args_bytes, &room));
    held_launch *held = room;
    *held = (held_launch){*job, *job->shape};
    held->job.shape = &held->shape;
    held->job.args = memcpy(held->args, job->args, args_bytes);
    return QN_OK;
}

qn_status qn_check_threads(qn_exec *exec, const char *label,
                           void (*work)(void *context, qn_team *team), void *context) {
    QN_TRY(qn_check_catch_up(exec, exec->queue));
    QN_TRY(qn_arena_open(arena_of(exec)));
    return close_after_kernel(exec, label, qn_run_threads(exec, work, context));
}

const qn_backend_ops qn_check_ops = {start, stop, fence,     alloc,     release,
                                     copy,  zero, available, team_size, run};
