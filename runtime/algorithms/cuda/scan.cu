#include "scan.cuh"

template <class Count, class Offset>
static qn_status scan(qn_exec *exec, const qn_scan_job &job) {
    using Scan = quern::offset_scan<Count, Offset>;
    const int64_t bytes = Scan::status_bytes(job.n);
    void *statuses = nullptr;
    if (bytes > 0) {
        QN_TRY(qn_workspace(exec, bytes, &statuses));
        QN_TRY(qn_zero_bytes(exec, statuses, QN_DEVICE, bytes));
    }
    return quern::launch_offset_scan<Scan>(exec, job, statuses);
}

qn_status qn_cuda_offset_scan(qn_exec *exec, const qn_scan_job *job) {
    if (job->types == QN_SCAN_I32) return scan<int32_t, int32_t>(exec, *job);
    if (job->types == QN_SCAN_I32_I64) return scan<int32_t, int64_t>(exec, *job);
    return scan<int64_t, int64_t>(exec, *job);
}
