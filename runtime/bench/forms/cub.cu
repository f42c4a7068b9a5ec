/* The cub variant: NVIDIA's own scan and selection. */
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <quern/native.h>

#include "bench/measurement.h"
#include "bench/measurements/lists.h"

namespace {

/* CUB is first asked how much memory it wants. */
template <class Algorithm>
qn_status with_workspace(trial *t, Algorithm algorithm) {
    size_t bytes = 0;
    void *memory = nullptr;
    QN_TRY(qn_cuda_status(algorithm(memory, bytes), "CUB"));
    QN_TRY(qn_workspace(t->exec, (int64_t)bytes, &memory));
    return qn_cuda_status(algorithm(memory, bytes), "CUB");
}

/* A zero after the counts gives the last offset. */
qn_status scan(trial *t) {
    return with_workspace(t, [&](void *memory, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(memory, bytes, t->given.data, t->offsets.data,
                                             (int)t->n + 1, qn_cuda_stream(t->exec));
    });
}

struct passes {
    __host__ __device__ bool operator()(double x) const {
        return x >= SELECT_LOW && x <= SELECT_HIGH;
    }
};

qn_status select_in_order(trial *t) {
    const auto flags = thrust::make_transform_iterator((const double *)t->b.data, passes());
    return with_workspace(t, [&](void *memory, size_t &bytes) {
        return cub::DeviceSelect::Flagged(memory, bytes, thrust::counting_iterator<int32_t>(0),
                                          flags, t->list.data, t->count.data, t->n,
                                          qn_cuda_stream(t->exec));
    });
}

} // namespace

const form cub_forms[] = {
    {"scan", scan}, {"select", select_in_order}, {"send_list", select_in_order}, {}};
