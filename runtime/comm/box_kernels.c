#include "box_kernels.h"

QN_KERNEL(qn_list_box, k, n) {
    int64_t cell[3];
    qn_box_cell(k->part, n, cell);
    qn_at(k->list, n) = (int32_t)qn_box_number(k->storage, cell[0], cell[1], cell[2]);
}
