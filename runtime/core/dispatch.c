/* Validates a launch and hands it to the back end. */
#include "executor.h"

#include <inttypes.h>

enum { MAX_LANES = 32 };

int qn_team_size(const qn_exec *exec, int lanes) {
    return exec->ops->team_size(QN_MAX(lanes, 1), false);
}

int qn_team_size_max(const qn_exec *exec, int lanes) {
    return exec->ops->team_size(QN_MAX(lanes, 1), true);
}

int64_t qn_scratch_bytes_max(const qn_exec *exec) {
    return exec->scratch_bytes_max;
}

static qn_status count_items(qn_job *job) {
    const qn_shape *shape = job->shape;
    const int rank = QN_MAX(job->form->rank, 1);
    if (shape->rank != rank)
        return qn_fail(QN_BAD_INPUT, "kernel %s takes a shape of %d axes, not %d", job->form->label,
                       rank, shape->rank);
    job->count = 1;
    for (int axis = 0; axis < rank; axis++) {
        int64_t extent;
        if (shape->end[axis] < shape->begin[axis])
            return qn_fail(QN_BAD_INPUT,
                           "kernel %s was given the backward range [%" PRId64 ", %" PRId64 ")",
                           job->form->label, shape->begin[axis], shape->end[axis]);
        if (__builtin_sub_overflow(shape->end[axis], shape->begin[axis], &extent) ||
            __builtin_mul_overflow(job->count, extent, &job->count))
            return qn_fail(QN_BAD_INPUT, "kernel %s has over 2^63 iterations", job->form->label);
    }
    return QN_OK;
}

static qn_status size_teams(const qn_exec *exec, qn_job *job) {
    const qn_shape *shape = job->shape;
    const char *label = job->form->label;
    if (shape->begin[0] != 0 || job->count > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "the league of kernel %s must run from 0 to under 2^31",
                       label);
    job->lanes = shape->lanes == 0 ? 1 : shape->lanes;
    if (job->lanes < 0 || job->lanes > MAX_LANES || (job->lanes & (job->lanes - 1)) != 0)
        return qn_fail(QN_BAD_INPUT, "kernel %s asks for %d lanes; use 1, 2, 4, 8, 16 or 32", label,
                       job->lanes);
    job->team_size = shape->team_size == 0 ? qn_team_size(exec, job->lanes) : shape->team_size;
    if (job->team_size < 0 || job->team_size > qn_team_size_max(exec, job->lanes))
        return qn_fail(QN_BAD_INPUT, "kernel %s asks for teams of %d; the %s back end allows %d",
                       label, job->team_size, qn_backend_name(exec->backend),
                       qn_team_size_max(exec, job->lanes));
    if (shape->scratch_bytes < 0 || shape->scratch_bytes > exec->scratch_bytes_max)
        return qn_fail(QN_BAD_INPUT,
                       "kernel %s asks for %" PRId64 " bytes of scratch; a team can have %" PRId64,
                       label, shape->scratch_bytes, exec->scratch_bytes_max);
    return QN_OK;
}

static qn_status run(qn_exec *exec, const qn_job *job) {
    if (job->count == 0 && job->result == NULL) return QN_OK;
    return exec->ops->run(exec, job);
}

qn_status qn_dispatch(qn_exec *exec, const qn_kernel_forms *forms, const qn_shape *shape,
                      const void *args, void *result, qn_space result_space) {
    const char *label = forms->host->label;
    qn_job job = {.form = exec->backend == QN_BACKEND_CUDA    ? forms->cuda
                          : exec->backend == QN_BACKEND_CHECK ? forms->check
                                                              : forms->host,
                  .shape = shape,
                  .args = args,
                  .result = result,
                  .result_space = result_space};
    if (!job.form)
        return qn_fail(
            QN_BAD_INPUT,
            "kernel %s was compiled with QN_HOST_ONLY, so it needs the serial or openmp back end",
            label);
    if (job.form->args_bytes != forms->args_bytes || job.form->value_bytes != forms->value_bytes)
        return qn_fail(QN_BAD_INPUT,
                       "kernel %s is declared with arguments of %d bytes and a value of %d, but "
                       "defined with %d and %d",
                       label, forms->args_bytes, forms->value_bytes, job.form->args_bytes,
                       job.form->value_bytes);
    QN_TRY(count_items(&job));
    if (job.form->rank == QN_TEAM_RANK) QN_TRY(size_teams(exec, &job));
    if (job.form->pattern == QN_PATTERN_REDUCE && !result)
        return qn_fail(QN_BAD_INPUT, "kernel %s needs a place for its result", job.form->label);
    if (exec->listener_count == 0) return run(exec, &job);

    static const qn_event_kind kinds[] = {[QN_PATTERN_FOR] = QN_EVENT_FOR,
                                          [QN_PATTERN_REDUCE] = QN_EVENT_REDUCE,
                                          [QN_PATTERN_SCAN] = QN_EVENT_SCAN};
    qn_event event = {.kind = kinds[job.form->pattern], .label = job.form->label};
    qn_event_begin(exec, &event);
    const qn_status status = run(exec, &job);
    qn_event_end(exec, &event);
    return status;
}
