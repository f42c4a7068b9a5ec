/* The cuda back end: a GPU and its memory. */
#include "backends/host/host.h"
#include "core/environment.h"
#include "core/strided_kernels.h"
#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEAM_THREADS = 128,
    MAX_BLOCK_THREADS = 1024,
    COLLECTIVE_SHARED_BYTES = 4 << 10, /* kept for the static arrays of a team's collectives */
    SAFE_SHARED_BYTES = 32 << 10       /* fits the default 48 KiB beside those */
};

qn_status qn_cuda_status(int error, const char *what) {
    if (error == cudaSuccess) return QN_OK;
    cudaGetLastError(); /* so that one bad launch is not blamed on the next */
    return qn_fail(QN_SYSTEM_FAILED, "GPU error in %s: %s", what,
                   cudaGetErrorString((cudaError_t)error));
}

int qn_cuda_multiprocessors(const qn_exec *exec) {
    return exec->multiprocessors;
}

qn_status qn_cuda_allow_shared(const void *function, int64_t bytes) {
    if (bytes <= SAFE_SHARED_BYTES) return QN_OK;
    return qn_cuda_status((int)cudaFuncSetAttribute(
                              function, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes),
                          "a request for shared memory");
}

/* The first CUDA call. Loaded lazily, a kernel's first launch would spoil its timing. */
static cudaError_t count_devices(int *devices) {
    qn_default_variable("CUDA_MODULE_LOADING=EAGER");
    return cudaGetDeviceCount(devices);
}

bool qn_cuda_present(void) {
    int devices = 0;
    return count_devices(&devices) == cudaSuccess && devices > 0;
}

void qn_cuda_choose_early(int device) {
    int devices = 0;
    if (count_devices(&devices) == cudaSuccess && devices > 0 && device >= 0)
        cudaSetDevice(device % devices);
    cudaGetLastError(); /* the executor will meet any error again, and report it */
}

/* As nvidia-smi prints it. */
static void write_uuid(char *text, cudaUUID_t uuid) {
    text += sprintf(text, "GPU");
    for (int i = 0; i < 16; i++) {
        const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += sprintf(text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid.bytes[i]);
    }
}

static bool has_mps(int device) {
    enum { MPS_ENABLED = 133 }; /* cudaDevAttrMpsEnabled, which older toolkits do not name */
    int enabled = 0;
    if (cudaDeviceGetAttribute(&enabled, (enum cudaDeviceAttr)MPS_ENABLED, device) != cudaSuccess)
        cudaGetLastError();
    return enabled;
}

static qn_status choose_device(qn_exec *exec, qn_cuda_state *state, int wanted) {
    int devices = 0, driver = 0;
    const cudaError_t error = count_devices(&devices);
    if (error != cudaSuccess || devices == 0) {
        cudaDriverGetVersion(&driver);
        return qn_fail(QN_SYSTEM_FAILED, "no usable GPU (%s); use the openmp back end",
                       driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(error));
    }
    exec->device = wanted % devices;
    state->several_devices = devices > 1;
    struct cudaDeviceProp properties;
    QN_TRY_CUDA(cudaSetDevice(exec->device), "start-up");
    QN_TRY_CUDA(cudaGetDeviceProperties(&properties, exec->device), "start-up");
    exec->multiprocessors = properties.multiProcessorCount;
    exec->scratch_bytes_max = (int64_t)properties.sharedMemPerBlockOptin - COLLECTIVE_SHARED_BYTES;
    snprintf(exec->device_name, sizeof exec->device_name, "%s", properties.name);
    write_uuid(exec->device_id, properties.uuid);
    exec->has_mps = has_mps(exec->device);

    struct cudaFuncAttributes attributes;
    if (cudaFuncGetAttributes(&attributes, qn_cuda_form_qn_move_u8.cuda_function) != cudaSuccess)
        return qn_fail(QN_SYSTEM_FAILED,
                       "this build is for GPU architecture %s, and cannot run on the %s; rebuild "
                       "with -DCMAKE_CUDA_ARCHITECTURES=%d, or use the openmp back end",
                       QN_BUILD_CUDA_ARCH, properties.name,
                       10 * properties.major + properties.minor);
    return QN_OK;
}

static qn_status start(qn_exec *exec, const qn_exec_options *options) {
    qn_cuda_state *state = exec->state = calloc(1, sizeof(qn_cuda_state));
    if (!state) return qn_fail(QN_SYSTEM_FAILED, "out of memory for an executor");
    exec->threads = 1;
    QN_TRY(choose_device(exec, state, options->device));
    exec->queue_ops = &qn_cuda_queue_ops;
    QN_TRY(exec->queue_ops->open(exec, &exec->main_queue));
    QN_TRY_CUDA(cudaMallocHost(&state->host_result, QN_MAX_VALUE_BYTES + sizeof *exec->alarm),
                "start-up");
    exec->alarm = (int32_t *)((char *)state->host_result + QN_MAX_VALUE_BYTES);
    *exec->alarm = 0;
    return QN_OK;
}

static void stop(qn_exec *exec) {
    qn_cuda_state *state = exec->state;
    if (exec->queue_ops) exec->queue_ops->close(exec, &exec->main_queue);
    if (state && state->host_result) cudaFreeHost(state->host_result);
    free(state);
}

static qn_status fence(qn_exec *exec) {
    for (const qn_queue *queue = &exec->main_queue; queue; queue = queue->next)
        QN_TRY(qn_cuda_await(exec, queue, "earlier work"));
    return QN_OK;
}

static qn_status await_selected(qn_exec *exec) {
    return qn_cuda_await(exec, exec->queue, "earlier work");
}

static qn_status alloc(qn_exec *exec, qn_block *block) {
    if (block->space == QN_HOST) return qn_host_alloc(exec, block);
    const size_t bytes = (size_t)QN_MAX(block->bytes, 1);
    qn_cuda_stream(exec);
    const cudaError_t error = block->space == QN_DEVICE ? cudaMalloc(&block->origin, bytes)
                                                        : cudaMallocHost(&block->origin, bytes);
    if (error == cudaSuccess) block->data = block->origin;
    const qn_status status = qn_cuda_status((int)error, "an allocation");
    return error == cudaErrorMemoryAllocation ? QN_OK : status;
}

static void release(qn_exec *exec, qn_block *block) {
    if (block->space == QN_HOST) {
        qn_host_free(exec, block);
        return;
    }
    qn_cuda_stream(exec);
    for (const qn_queue *queue = &exec->main_queue; queue; queue = queue->next)
        cudaStreamSynchronize(qn_cuda_queue_of(queue)->stream);
    if (block->space == QN_DEVICE)
        cudaFree(block->origin);
    else
        cudaFreeHost(block->origin);
}

static qn_status copy(qn_exec *exec, const qn_transfer *what) {
    if (what->wait && what->to_space != QN_DEVICE && what->from_space != QN_DEVICE) {
        QN_TRY(await_selected(exec));
        memcpy(what->to, what->from, (size_t)what->bytes);
        return QN_OK;
    }
    QN_TRY_CUDA(cudaMemcpyAsync(what->to, what->from, (size_t)what->bytes, cudaMemcpyDefault,
                                qn_cuda_stream(exec)),
                "a copy");
    return what->wait ? await_selected(exec) : QN_OK;
}

static qn_status zero(qn_exec *exec, void *first, qn_space space, int64_t bytes) {
    if (space == QN_DEVICE)
        return qn_cuda_status((int)cudaMemsetAsync(first, 0, (size_t)bytes, qn_cuda_stream(exec)),
                              "zeroing");
    if (space == QN_PINNED) QN_TRY(await_selected(exec));
    memset(first, 0, (size_t)bytes);
    return QN_OK;
}

static int64_t available(const qn_exec *exec, qn_space space) {
    size_t unused = 0, total = 0;
    if (space != QN_DEVICE) return qn_host_bytes_available();
    qn_cuda_stream(exec);
    cudaMemGetInfo(&unused, &total);
    return (int64_t)unused;
}

static int team_size(int lanes, bool largest) {
    return (largest ? MAX_BLOCK_THREADS : TEAM_THREADS) / lanes;
}

const qn_backend_ops qn_cuda_ops = {start, stop, fence,     alloc,     release,
                                    copy,  zero, available, team_size, qn_cuda_run};
