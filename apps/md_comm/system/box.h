/* The periodic box. Equally spaced planes cut it along each axis, into a grid of bricks. Each
 * rank has one, its subdomain, so owners and neighbours follow by arithmetic. */
#ifndef MD_SYSTEM_BOX_H
#define MD_SYSTEM_BOX_H

#include <quern/boxes.h>

#include "system/common.h"

typedef struct {
    double lo[3], hi[3], length[3];
    int dimension;
    bool periodic[3]; /* whether atoms have images along an axis; so never z in two dimensions */
    int planes[3];
    qn_box mine;
} md_box;

/* Planes beyond the box are those of its periodic images. */
QN_INLINE double md_plane_at(const md_box *box, int axis, int64_t plane) {
    return box->lo[axis] + box->length[axis] * ((double)plane / box->planes[axis]);
}

/* The last plane at or below a coordinate that is inside the box. */
QN_INLINE int md_plane_below(const md_box *box, int axis, double x) {
    const int plane = (int)((x - box->lo[axis]) * (box->planes[axis] / box->length[axis]));
    return QN_MIN(plane, box->planes[axis] - 1);
}

/* The rank whose subdomain holds a position that is inside the box. */
QN_INLINE int md_owner_at(const md_box *box, const double x[3]) {
    return qn_brick_rank(box->planes, md_plane_below(box, 0, x[0]), md_plane_below(box, 1, x[1]),
                         md_plane_below(box, 2, x[2]));
}

/* In planes. The inverse of qn_brick_rank. */
QN_INLINE qn_box md_subdomain_of(const md_box *box, int rank) {
    qn_box brick;
    for (int axis = 2; axis >= 0; axis--) {
        brick.lo[axis] = rank % box->planes[axis];
        brick.hi[axis] = brick.lo[axis] + 1;
        rank /= box->planes[axis];
    }
    return brick;
}

QN_INLINE double md_subdomain_length(const md_box *box, int axis) {
    return box->length[axis] / box->planes[axis] * (double)qn_box_length(box->mine, axis);
}

/* An area in two dimensions. */
QN_INLINE double md_box_volume(const md_box *box) {
    return box->length[0] * box->length[1] * (box->dimension == 2 ? 1 : box->length[2]);
}

/* The largest coordinate, which sets the rounding error of a position. */
QN_INLINE double md_box_extent(const md_box *box) {
    double extent = 0;
    for (int axis = 0; axis < 3; axis++)
        extent = fmax(extent, fmax(fabs(box->lo[axis]), fabs(box->hi[axis])));
    return extent;
}

/* Moves a coordinate by at most one box length towards [lo, hi), with LAMMPS's rounding. */
QN_INLINE void md_wrap(const md_box *box, int axis, double *x, int32_t *image) {
    if (*x < box->lo[axis]) {
        *x += box->length[axis];
        --*image;
    }
    if (*x >= box->hi[axis]) {
        *x = fmax(*x - box->length[axis], box->lo[axis]);
        ++*image;
    }
}

/* Local. Brings a position into the box from any distance. False if its image would overflow. */
bool md_remap(const md_box *box, double x[3], int32_t image[3]);

#endif
