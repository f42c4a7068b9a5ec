/* Sets that are joined step by step. Each item starts as its own leader. */
#ifndef SPARTA_SCAN_GEOMETRY_DISJOINT_SETS_H
#define SPARTA_SCAN_GEOMETRY_DISJOINT_SETS_H

#include <quern/portable.h>

/* The lowest item of the set. */
static inline int32_t sp_set_of(int32_t *leader, int32_t item) {
    while (leader[item] != item) item = leader[item] = leader[leader[item]];
    return item;
}

static inline void sp_join_sets(int32_t *leader, int32_t a, int32_t b) {
    a = sp_set_of(leader, a);
    b = sp_set_of(leader, b);
    leader[QN_MAX(a, b)] = QN_MIN(a, b);
}

#endif
