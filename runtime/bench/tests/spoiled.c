/* Linked around the runtime's algorithms, so that each gives one wrong element. */
#include <quern/scan.h>
#include <quern/select.h>
#include <quern/sort.h>
#include <quern/sum.h>

__typeof__(qn_offset_scan_i32) __real_qn_offset_scan_i32;
__typeof__(qn_select_between) __real_qn_select_between;
__typeof__(qn_sort_by_key_u32) __real_qn_sort_by_key_u32;
__typeof__(qn_comm_sum_device) __real_qn_comm_sum_device;

qn_status __wrap_qn_offset_scan_i32(qn_exec *exec, qn_const_i32_1d counts, qn_i32_1d offsets,
                                    int64_t *total) {
    QN_TRY(__real_qn_offset_scan_i32(exec, counts, offsets, total));
    offsets.data[counts.extent[0] / 2]++;
    return QN_OK;
}

qn_status __wrap_qn_select_between(qn_exec *exec, qn_const_f64_strided x, double lo, double hi,
                                   qn_i32_1d list, int64_t *count, qn_space count_space) {
    QN_TRY(__real_qn_select_between(exec, x, lo, hi, list, count, count_space));
    list.data[1] = list.data[0];
    return QN_OK;
}

qn_status __wrap_qn_sort_by_key_u32(qn_exec *exec, qn_u32_1d keys, qn_i32_1d values, int bits) {
    QN_TRY(__real_qn_sort_by_key_u32(exec, keys, values, bits));
    values.data[1] = values.data[0];
    return QN_OK;
}

/* On the last rank, and in host buffers alone. */
qn_status __wrap_qn_comm_sum_device(qn_comm *comm, qn_exec *exec, qn_f64_1d values) {
    QN_TRY(__real_qn_comm_sum_device(comm, exec, values));
    if (qn_exec_is_host(exec) && qn_comm_rank(comm) == qn_comm_size(comm) - 1)
        values.data[values.extent[0] - 1]++;
    return QN_OK;
}
