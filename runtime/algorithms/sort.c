#include <quern/sort.h>

#include "arguments.h"
#include "jobs.h"

static qn_status sort_cells(qn_exec *exec, qn_const_i32_1d cell, const int64_t *id,
                            qn_i32_1d offsets, qn_i32_1d order) {
    const qn_cell_sort_job job = {
        cell.data, id, offsets.data, order.data, cell.extent[0], offsets.extent[0] - 1};
    return QN_ON_HARDWARE(exec, sort_by_cell, &job);
}

qn_status qn_sort_by_cell(qn_exec *exec, qn_const_i32_1d cell, qn_i32_1d offsets, qn_i32_1d order) {
    QN_REQUIRE_VIEW(exec, cell, 0);
    QN_REQUIRE_32_BIT(cell);
    QN_REQUIRE_VIEW(exec, offsets, 1);
    QN_REQUIRE_32_BIT(offsets);
    QN_REQUIRE_VIEW(exec, order, cell.extent[0]);
    return sort_cells(exec, cell, NULL, offsets, order);
}

qn_status qn_sort_by_cell_and_id(qn_exec *exec, qn_const_i32_1d cell, qn_const_i64_1d id,
                                 qn_i32_1d offsets, qn_i32_1d order) {
    QN_REQUIRE_VIEW(exec, cell, 0);
    QN_REQUIRE_32_BIT(cell);
    QN_REQUIRE_VIEW(exec, id, cell.extent[0]);
    QN_REQUIRE_VIEW(exec, offsets, 1);
    QN_REQUIRE_32_BIT(offsets);
    QN_REQUIRE_VIEW(exec, order, cell.extent[0]);
    return sort_cells(exec, cell, id.data, offsets, order);
}

static qn_status sort_keys(qn_exec *exec, qn_key_sort_job job) {
    if (job.key_bits < 0 || job.key_bits > 8 * job.key_bytes) {
        return qn_fail(QN_BAD_INPUT, "sort by key: `key_bits` is %d, but must be 0 to %d",
                       job.key_bits, 8 * job.key_bytes);
    }
    if (job.n < 2 || job.key_bits == 0) return QN_OK;
    return QN_ON_HARDWARE(exec, sort_by_key, &job);
}

qn_status qn_sort_by_key_u32(qn_exec *exec, qn_u32_1d keys, qn_i32_1d values, int key_bits) {
    QN_REQUIRE_VIEW(exec, keys, 0);
    QN_REQUIRE_32_BIT(keys);
    QN_REQUIRE_VIEW(exec, values, keys.extent[0]);
    return sort_keys(exec, (qn_key_sort_job){keys.data, values.data, keys.extent[0], 4, key_bits});
}

qn_status qn_sort_by_key_u64(qn_exec *exec, qn_u64_1d keys, qn_i32_1d values, int key_bits) {
    QN_REQUIRE_VIEW(exec, keys, 0);
    QN_REQUIRE_32_BIT(keys);
    QN_REQUIRE_VIEW(exec, values, keys.extent[0]);
    return sort_keys(exec, (qn_key_sort_job){keys.data, values.data, keys.extent[0], 8, key_bits});
}
