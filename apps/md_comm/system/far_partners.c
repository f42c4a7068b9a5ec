#include "system/system.h"

qn_status md_find_far_partners(QN_UNUSED md_system *sys, QN_UNUSED int distance) {
    return QN_OK; /* PLACEHOLDER */
}

void md_forget_far_partners(md_system *sys) {
    qn_columns_remove(&sys->set, &sys->bonds.arrays.far_partner);
    qn_columns_remove(&sys->set, &sys->bonds.arrays.far_distance);
    sys->bonds.far_reach = 0;
}
