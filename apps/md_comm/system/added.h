/* Sums of the forces that fixes add to those of the potential, and of their power. */
#ifndef MD_SYSTEM_ADDED_H
#define MD_SYSTEM_ADDED_H

#include "system/common.h"

typedef struct {
    double force[3], power;
} md_added;

QN_INLINE void md_added_init(md_added *sum) {
    sum->force[0] = sum->force[1] = sum->force[2] = sum->power = 0;
}

QN_INLINE void md_added_join(md_added *sum, const md_added *other) {
    for (int axis = 0; axis < 3; axis++) sum->force[axis] += other->force[axis];
    sum->power += other->power;
}

#endif
