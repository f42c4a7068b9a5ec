#include "system/system.h"

qn_status md_find_far_partners(QN_UNUSED md_system *sys, QN_UNUSED int distance) {
    return QN_OK; /* PLACEHOLDER */
}
