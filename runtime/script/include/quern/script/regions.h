/* Named parts of space, for kernels and host code. A region includes its own boundary. */
#ifndef QUERN_SCRIPT_REGIONS_H
#define QUERN_SCRIPT_REGIONS_H

#include <math.h>

#include <quern/script/names.h>

enum { QN_REGION_PART_LIMIT = 16 };

typedef enum {
    QN_REGION_BLOCK,
    QN_REGION_CYLINDER,
    QN_REGION_SPHERE,
    QN_REGION_PLANE,
    QN_REGION_UNION,
    QN_REGION_INTERSECT
} qn_region_shape;
#define QN_REGION_SHAPES "block|cylinder|sphere|plane|union|intersect"

/* A block reaches from `point` to `far`, and so does a cylinder along its axis. A plane has `far`
 * as its normal. A union or an intersection joins the `joined` regions before it. */
typedef struct {
    qn_region_shape shape;
    bool outside;
    int8_t axis, joined;
    double point[3], far[3], radius_squared;
} qn_region_part;

/* A block, or all that is outside it; or else its parts in postfix order, which that block bounds.
 */
typedef struct {
    qn_named id;
    double lo[3], hi[3];
    bool outside;
    int parts;
    qn_region_part part[QN_REGION_PART_LIMIT];
} qn_region;

QN_INLINE bool qn_block_contains(const double lo[3], const double hi[3], const double x[3]) {
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) inside &= x[axis] >= lo[axis] && x[axis] <= hi[axis];
    return inside;
}

QN_INLINE bool qn_shape_contains(const qn_region_part *part, const double x[3]) {
    if (part->shape == QN_REGION_BLOCK) return qn_block_contains(part->point, part->far, x);
    double squared = 0, ahead = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double offset = x[axis] - part->point[axis];
        if (part->shape == QN_REGION_CYLINDER && axis == part->axis) {
            if (x[axis] < part->point[axis] || x[axis] > part->far[axis]) return false;
        } else {
            /* Lattice sites lie on surfaces, so no compiler may fuse a product with its sum. */
            squared += fma(offset, offset, 0.0);
            ahead += fma(offset, part->far[axis], 0.0);
        }
    }
    return part->shape == QN_REGION_PLANE ? ahead >= 0 : squared <= part->radius_squared;
}

QN_INLINE bool qn_region_contains(const qn_region *region, const double x[3]) {
    if (region->parts == 0) return qn_block_contains(region->lo, region->hi, x) != region->outside;
    uint32_t stack = 0; /* a bit for each region that is yet to be joined */
    for (const qn_region_part *part = region->part; part < region->part + region->parts; part++) {
        const uint32_t top = (UINT32_C(1) << part->joined) - 1;
        const bool inside = part->shape == QN_REGION_UNION       ? (stack & top) != 0
                            : part->shape == QN_REGION_INTERSECT ? (stack & top) == top
                                                                 : qn_shape_contains(part, x);
        stack = stack >> part->joined << 1 | (inside != part->outside);
    }
    return stack & 1;
}

#endif
