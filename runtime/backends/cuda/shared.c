/* GPU memory shared through CUDA IPC. */
#include "core/shared.h"

#include <string.h>

#include <cuda_runtime_api.h>

QN_STATIC_ASSERT(sizeof(cudaIpcMemHandle_t) <= sizeof(qn_shared_name), "a name holds a handle");

/* A failure is an answer here, and must not be blamed on the next launch. */
static bool works(cudaError_t error) {
    if (error != cudaSuccess) cudaGetLastError();
    return error == cudaSuccess;
}

static bool zero(int device, char *first, int64_t bytes) {
    cudaSetDevice(device);
    return works(cudaMemsetAsync(first, 0, (size_t)bytes, cudaStreamPerThread)) &&
           works(cudaStreamSynchronize(cudaStreamPerThread));
}

static void destroy(int device, const qn_shared *memory) {
    cudaSetDevice(device);
    works(cudaFree(memory->data));
}

static bool create(int device, qn_shared *memory) {
    cudaIpcMemHandle_t handle;
    cudaSetDevice(device);
    if (!works(cudaMalloc((void **)&memory->data, (size_t)memory->bytes))) return false;
    if (!zero(device, memory->data, memory->bytes) ||
        !works(cudaIpcGetMemHandle(&handle, memory->data))) {
        destroy(device, memory);
        return false;
    }
    memcpy(memory->name.bytes, &handle, sizeof handle);
    return true;
}

/* It fails where the memory's GPU is another one that this one cannot reach. */
static bool open_shared(int device, qn_shared *memory) {
    cudaIpcMemHandle_t handle;
    memcpy(&handle, memory->name.bytes, sizeof handle);
    cudaSetDevice(device);
    return works(
        cudaIpcOpenMemHandle((void **)&memory->data, handle, cudaIpcMemLazyEnablePeerAccess));
}

static void close_shared(int device, const qn_shared *memory) {
    cudaSetDevice(device);
    works(cudaIpcCloseMemHandle(memory->data));
}

static bool read_shared(int device, void *to, const void *from, int64_t bytes) {
    cudaSetDevice(device);
    return works(cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDeviceToHost,
                                 cudaStreamPerThread)) &&
           works(cudaStreamSynchronize(cudaStreamPerThread));
}

static void settle(int device) {
    cudaSetDevice(device);
    works(cudaDeviceSynchronize());
}

static void *attach(int device, void *host, int64_t bytes) {
    void *seen = NULL;
    cudaSetDevice(device);
    /* Another GPU of this process may have registered it. */
    works(cudaHostRegister(host, (size_t)bytes, cudaHostRegisterMapped | cudaHostRegisterPortable));
    return works(cudaHostGetDevicePointer(&seen, host, 0)) ? seen : NULL;
}

static void detach(int device, void *host) {
    cudaSetDevice(device);
    works(cudaHostUnregister(host));
}

const qn_shared_ops qn_cuda_shared_ops = {create,      open_shared, close_shared, destroy, zero,
                                          read_shared, settle,      attach,       detach};
