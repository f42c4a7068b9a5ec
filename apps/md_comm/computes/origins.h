/* Where each atom was when a compute first saw it. Restart files keep that by the compute's ID. */
#ifndef MD_COMPUTES_ORIGINS_H
#define MD_COMPUTES_ORIGINS_H

#include <stdio.h>

#include "system/motion.h"
#include "system/system.h"

enum { MD_ORIGIN_KNOWN = 3 }; /* the last component, which is zero for a new atom */

/* Turns a position into a displacement. */
QN_KERNEL_INLINE void md_subtract_origin(const qn_f64_2d *origin, int64_t i, double x[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (qn_at(*origin, i, MD_ORIGIN_KNOWN) == 0) qn_at(*origin, i, axis) = x[axis];
        x[axis] -= qn_at(*origin, i, axis);
    }
    qn_at(*origin, i, MD_ORIGIN_KNOWN) = 1;
}

#if QN_PASS_HOST
/* Local. The caller removes the field. */
static inline qn_status md_add_origins(md_system *sys, const qn_source *compute,
                                       qn_f64_2d *origin) {
    char name[QN_FIELD_NAME_LIMIT];
    snprintf(name, sizeof name, "origin_of_%s", compute->id.name);
    return qn_columns_add(&sys->set, QN_FIELD(origin), name, MD_ORIGIN_KNOWN + 1,
                          QN_MIGRATES | QN_STORED | QN_OPTIONAL);
}
#endif

#endif
