/* Which thread of a block takes which line and which node of its batch. */
#include "operators/tensor/gpu_plan.cuh"

#include <algorithm>
#include <vector>

#include <quern/native.h>

namespace {

/* Gives each half of a warp lines that start in different banks, as far as that can be done without
 * another warp. All their values are then in different banks too. */
void deal_lines(const fem_gpu_shape &shape, int nodes, int across, int step, int16_t *threads) {
    const int lines = shape.batch * nodes * across, used = (int)qn_round_up(lines, 32);
    std::vector<int16_t> left;
    for (int line = 0; line < lines; line++) {
        const int start = line % across * step + line / across % nodes * shape.plane +
                          line / (across * nodes) * shape.cube;
        int thread = start % FEM_BANKS;
        while (thread < used && threads[thread] >= 0) thread += FEM_BANKS;
        if (thread < used)
            threads[thread] = (int16_t)start;
        else
            left.push_back((int16_t)start);
    }
    for (int thread = used - 1; !left.empty(); thread--) {
        if (threads[thread] >= 0) continue;
        threads[thread] = left.back();
        left.pop_back();
    }
}

/* The batch's entries with those of each vertex, edge, face and interior together. Consecutive
 * elements tend to have consecutive entities, so a warp's nodes then share cache lines. */
std::vector<int16_t> order_entries(int order, int batch) {
    const int places = fem_element_node_count(order);
    std::vector<int16_t> entries;
    for (int entity = 0, first = 0; first < places; entity++) {
        int nodes = 1;
        for (int axis = 0; axis < 3; axis++)
            if (fem_element_step(2, entity, axis) == 1) nodes *= order - 1;
        for (int element = 0; element < batch; element++)
            for (int node = 0; node < nodes; node++)
                entries.push_back((int16_t)(element * places + first + node));
        first += nodes;
    }
    return entries;
}

__global__ void copy_entries(fem_restriction restriction, int batch, const int16_t *order,
                             qn_u32_2d entries) {
    const int places = (int)restriction.entries.extent[1];
    for (int e = threadIdx.x; e < entries.extent[1]; e += blockDim.x) {
        const int64_t element = (int64_t)blockIdx.x * batch + order[e] / places;
        qn_at(entries, blockIdx.x, e) = qn_at(
            restriction.entries, QN_MIN(element, restriction.elements - 1), order[e] % places);
    }
}

qn_status upload(qn_exec *exec, const std::vector<int16_t> &values, qn_i16_1d to) {
    return qn_copy_bytes(exec, to.data, QN_DEVICE, values.data(), QN_HOST,
                         (int64_t)(values.size() * sizeof(int16_t)));
}

} // namespace

int fem_gpu_batch(fem_tensor_method method, int order) {
    return fem_gpu_shape_of(method.integral, order, method.recomputed).batch;
}

qn_status fem_gpu_plan_create(const fem_tensor_operator *tensor, fem_gpu_plan *plan) {
    qn_exec *exec = tensor->space->exec;
    const fem_tensor_data &data = tensor->data;
    const fem_gpu_shape shape =
        fem_gpu_shape_of(data.method.integral, data.order, data.method.recomputed);
    const int nodes = tensor->basis.nodes, points = tensor->basis.points;
    const int places = fem_element_node_count(data.order);
    const int64_t batches = data.geometry.nodes.extent[0];

    const std::vector<int16_t> order = order_entries(data.order, shape.batch);
    std::vector<int16_t> schedule(2 * shape.threads, -1);
    deal_lines(shape, nodes, nodes, points, &schedule[0]);
    deal_lines(shape, nodes, points, 1, &schedule[shape.threads]);
    for (const int entry : order) {
        const auto step = [&](int axis) {
            return fem_element_step(data.order, entry % places, axis);
        };
        schedule.push_back((int16_t)(entry / places * shape.cube + step(0) + step(1) * points +
                                     step(2) * shape.plane));
    }

    int64_t resident = 0;
    QN_TRY(fem_gpu_resident_blocks(tensor, shape.threads, &resident));
    plan->threads = shape.threads;
    plan->blocks = QN_MIN(batches, resident);
    QN_TRY(qn_view_create(exec, &plan->energies, "warp energies", QN_DEVICE,
                          plan->blocks * (shape.threads / 32)));
    QN_TRY(qn_view_create(exec, &plan->schedule, "block schedule", QN_DEVICE,
                          (int64_t)schedule.size()));
    QN_TRY(qn_view_create(exec, &plan->entries, "batch entries", QN_DEVICE | QN_UNINITIALIZED,
                          batches, (int64_t)order.size()));
    QN_TRY(upload(exec, order, plan->schedule));
    QN_TRY(qn_cuda_launch(exec, "copy_entries", copy_entries, (unsigned)batches, shape.threads, 0,
                          data.restriction, shape.batch, plan->schedule.data, plan->entries));
    return upload(exec, schedule, plan->schedule);
}
