#include "key_sort.h"

#include <quern/sort.h>

qn_status qn_sort_keys(uint64_t *keys, int32_t *places, int64_t count, uint64_t largest) {
    bool sorted = true;
    for (int64_t i = 0; i < count; i++) {
        places[i] = (int32_t)i;
        sorted &= i == 0 || keys[i - 1] <= keys[i];
    }
    if (sorted) return QN_OK;
    qn_exec *exec;
    qn_u64_1d key_view;
    qn_i32_1d place_view;
    QN_TRY(qn_exec_create(&(qn_exec_options){.backend = QN_BACKEND_SERIAL}, &exec));
    qn_status status = qn_view_wrap(exec, &key_view, "ids", QN_DEVICE, keys, count);
    if (status == QN_OK)
        status = qn_view_wrap(exec, &place_view, "places", QN_DEVICE, places, count);
    if (status == QN_OK)
        status = qn_sort_by_key_u64(exec, key_view, place_view, 64 - __builtin_clzll(largest));
    qn_exec_destroy(exec);
    return status;
}
