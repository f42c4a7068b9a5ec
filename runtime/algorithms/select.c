#include <quern/select.h>

#include "arguments.h"
#include "jobs.h"
#include "result.h"

static qn_status select_into(qn_exec *exec, qn_select_job job, qn_i32_1d list, int64_t *count,
                             qn_space count_space) {
    job.list = list.data;
    job.capacity = list.extent[0];
    job.count = count_space == QN_HOST ? qn_result_slot(exec, count) : count;
    QN_TRY(QN_ON_HARDWARE(exec, select, &job));
    return count_space == QN_HOST ? qn_await_result(exec, count) : QN_OK;
}

qn_status qn_select_flagged(qn_exec *exec, qn_const_u8_1d flags, qn_i32_1d list, int64_t *count,
                            qn_space count_space) {
    QN_REQUIRE_VIEW(exec, flags, 0);
    QN_REQUIRE_32_BIT(flags);
    QN_REQUIRE_VIEW(exec, list, 0);
    const qn_select_job job = {.by_flag = true, .flags = flags.data, .n = flags.extent[0]};
    return select_into(exec, job, list, count, count_space);
}

qn_status qn_select_between(qn_exec *exec, qn_const_f64_strided x, double lo, double hi,
                            qn_i32_1d list, int64_t *count, qn_space count_space) {
    QN_REQUIRE_VIEW(exec, x, 0);
    QN_REQUIRE_32_BIT(x);
    QN_REQUIRE_VIEW(exec, list, 0);
    const qn_select_job job = {
        .x = x.data, .stride = x.stride[0], .lo = lo, .hi = hi, .n = x.extent[0]};
    return select_into(exec, job, list, count, count_space);
}
