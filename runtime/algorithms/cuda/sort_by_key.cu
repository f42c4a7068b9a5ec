/* Sorting by key on a GPU, with CUB's radix sort. */
#include <cub/device/device_radix_sort.cuh>

#include <quern/native.h>

#include "../jobs.h"

template <class Key>
static qn_status sort(qn_exec *exec, const qn_key_sort_job &job) {
    const char *const label = "qn_sort_by_key";
    cub::DoubleBuffer<Key> keys((Key *)job.keys, nullptr);
    cub::DoubleBuffer<int32_t> values(job.values, nullptr);
    size_t cub_bytes = 0;
    const auto run = [&](void *cub_memory) {
        const cudaError_t error = cub::DeviceRadixSort::SortPairs(
            cub_memory, cub_bytes, keys, values, (int)job.n, 0, job.key_bits, qn_cuda_stream(exec));
        return qn_cuda_status(error, label);
    };
    QN_TRY(run(nullptr)); /* only sets cub_bytes */

    int64_t bytes = 0;
    qn_place_array(&bytes, (int64_t)cub_bytes, 1);
    const int64_t keys_at = qn_place_array(&bytes, job.n, sizeof(Key));
    const int64_t values_at = qn_place_array(&bytes, job.n, sizeof(int32_t));
    void *workspace = nullptr;
    QN_TRY(qn_workspace(exec, bytes, &workspace));
    keys.d_buffers[1] = (Key *)((char *)workspace + keys_at);
    values.d_buffers[1] = (int32_t *)((char *)workspace + values_at);

    qn_event event = {};
    event.kind = QN_EVENT_FOR;
    event.label = label;
    qn_event_begin(exec, &event);
    const qn_status status = run(workspace);
    qn_event_end(exec, &event);
    if (status != QN_OK || keys.selector == 0) return status;
    QN_TRY(qn_copy_bytes(exec, job.keys, QN_DEVICE, keys.Current(), QN_DEVICE,
                         job.n * (int64_t)sizeof(Key)));
    return qn_copy_bytes(exec, job.values, QN_DEVICE, values.Current(), QN_DEVICE,
                         job.n * (int64_t)sizeof(int32_t));
}

qn_status qn_cuda_sort_by_key(qn_exec *exec, const qn_key_sort_job *job) {
    return job->key_bytes == 8 ? sort<uint64_t>(exec, *job) : sort<uint32_t>(exec, *job);
}
