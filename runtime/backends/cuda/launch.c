/* Chooses the grid of a single-source kernel, and starts it. */
#include "state.h"

#include <string.h>

enum {
    SMALL_BLOCK = 128,     /* spreads a short range over more multiprocessors */
    SHORT_RANGE = 1 << 17, /* items */
    VECTOR_WAYS = 4        /* items that a thread of a SIMD reduction loads at once */
};

static qn_cuda_grid describe(const qn_exec *exec, const qn_job *job) {
    const qn_cuda_state *state = exec->state;
    const qn_cuda_queue *queue = qn_cuda_queue_of(exec->queue);
    qn_cuda_grid grid = {.count = job->count,
                         .partials = queue->partials,
                         .finished = queue->finished,
                         .result = job->result};
    if (job->result && job->result_space == QN_HOST) grid.result = state->host_result;
    for (int axis = 0; axis < job->form->rank; axis++) {
        const int64_t extent = job->shape->end[axis] - job->shape->begin[axis];
        grid.begin[axis] = job->shape->begin[axis];
        grid.extent[axis] = extent;
        if (axis > 0 && extent > 1 && job->count <= UINT32_MAX)
            grid.reciprocal[axis] = UINT64_MAX / (uint64_t)extent + 1;
    }
    return grid;
}

static dim3 block_of(const qn_job *job) {
    if (job->form->rank == QN_TEAM_RANK)
        return (dim3){(unsigned)job->lanes, (unsigned)job->team_size, 1};
    const bool small = job->form->pattern == QN_PATTERN_FOR && job->count < SHORT_RANGE;
    return (dim3){small ? SMALL_BLOCK : QN_CUDA_BLOCK, 1, 1};
}

static int64_t blocks_of(const qn_job *job, dim3 block) {
    const qn_kernel_form *form = job->form;
    const bool several = form->pattern == QN_PATTERN_REDUCE && form->vectorised && form->rank == 1;
    const int64_t items_per_block =
        form->rank == QN_TEAM_RANK ? 1 : (int64_t)block.x * (several ? VECTOR_WAYS : 1);
    const int64_t blocks = qn_ceil_div(job->count, items_per_block);
    if (form->pattern == QN_PATTERN_FOR) return blocks;
    return QN_MAX(QN_MIN(blocks, QN_CUDA_VALUE_BLOCKS), 1);
}

qn_status qn_cuda_run(qn_exec *exec, const qn_job *job) {
    const qn_cuda_state *state = exec->state;
    const qn_kernel_form *form = job->form;
    const dim3 block = block_of(job);
    const int64_t blocks = blocks_of(job, block);
    if (blocks > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "kernel %s has more iterations than a GPU grid", form->label);
    const int64_t shared = form->rank == QN_TEAM_RANK ? job->shape->scratch_bytes : 0;
    cudaStream_t stream = qn_cuda_stream(exec);
    QN_TRY(qn_cuda_allow_shared(form->cuda_function, shared));

    qn_cuda_grid grid = describe(exec, job);
    void *parameters[] = {(void *)job->args, &grid};
    for (int pass = 0; pass < (form->pattern == QN_PATTERN_SCAN ? 2 : 1); pass++) {
        grid.final = pass == 1;
        const cudaError_t error =
            cudaLaunchKernel(form->cuda_function, (dim3){(unsigned)blocks, 1, 1}, block, parameters,
                             (size_t)shared, stream);
        QN_TRY(qn_cuda_status((int)error, form->label));
    }
    if (grid.result != state->host_result) return QN_OK;
    QN_TRY(qn_cuda_await(exec, exec->queue, form->label));
    memcpy(job->result, state->host_result, (size_t)form->value_bytes);
    return QN_OK;
}
