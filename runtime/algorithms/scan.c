#include <quern/scan.h>

#include "arguments.h"
#include "jobs.h"
#include "result.h"

static qn_status offset_scan(qn_exec *exec, qn_scan_job job, int64_t *total) {
    if (!total) return QN_ON_HARDWARE(exec, offset_scan, &job);
    job.total = qn_result_slot(exec, total);
    QN_TRY(QN_ON_HARDWARE(exec, offset_scan, &job));
    QN_TRY(qn_await_result(exec, total));
    if (*total >= 0) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "offset scan: a count is negative, or their total does not fit %d-bit offsets",
                   job.types == QN_SCAN_I32 ? 32 : 64);
}

qn_status qn_offset_scan_i32(qn_exec *exec, qn_const_i32_1d counts, qn_i32_1d offsets,
                             int64_t *total) {
    QN_REQUIRE_VIEW(exec, counts, 0);
    QN_REQUIRE_VIEW(exec, offsets, counts.extent[0] + 1);
    const qn_scan_job job = {QN_SCAN_I32, counts.data, offsets.data, counts.extent[0], NULL};
    return offset_scan(exec, job, total);
}

qn_status qn_offset_scan_i32_i64(qn_exec *exec, qn_const_i32_1d counts, qn_i64_1d offsets,
                                 int64_t *total) {
    QN_REQUIRE_VIEW(exec, counts, 0);
    QN_REQUIRE_VIEW(exec, offsets, counts.extent[0] + 1);
    const qn_scan_job job = {QN_SCAN_I32_I64, counts.data, offsets.data, counts.extent[0], NULL};
    return offset_scan(exec, job, total);
}

qn_status qn_offset_scan_i64(qn_exec *exec, qn_const_i64_1d counts, qn_i64_1d offsets,
                             int64_t *total) {
    QN_REQUIRE_VIEW(exec, counts, 0);
    QN_REQUIRE_VIEW(exec, offsets, counts.extent[0] + 1);
    const qn_scan_job job = {QN_SCAN_I64, counts.data, offsets.data, counts.extent[0], NULL};
    return offset_scan(exec, job, total);
}
