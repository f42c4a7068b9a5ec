/* The box, and how it is divided. Finely spaced planes cross it along each axis, and move with its
 * faces. Each rank's subdomain lies between whole planes, so all ranks agree on who is near whom.
 * The subdomains are a grid of bricks, or the tiles that a recursive bisection has made. */
#ifndef MD_SYSTEM_BOX_H
#define MD_SYSTEM_BOX_H

#include <quern/boxes.h>
#include <quern/file.h>

#include "system/common.h"

/* Beyond every atom, and short of the holes (atoms.h). */
#define MD_UNBOUNDED 1e90

/* In host memory, which the system's box owns. */
typedef struct {
    int grid[3];
    int64_t *brick_planes[3]; /* where each brick begins, and the last ends */
    bool bisected;            /* then there are tiles in place of the bricks */
    qn_pruned_partition known;
} md_division;

typedef struct {
    double lo[3], hi[3], length[3];
    int dimension;
    bool periodic[3];    /* whether atoms have images along an axis; so never z in two dimensions */
    double clearance[3]; /* that a shrink-wrapped face keeps from the outermost atom */
    double first_lo[3], first_hi[3]; /* inside which a face of style m never comes */
    int planes[3];
    qn_box mine;
    md_division division;
} md_box;

/* Planes beyond the box are those of its periodic images. */
QN_INLINE double md_plane_at(const md_box *box, int axis, int64_t plane) {
    return box->lo[axis] + box->length[axis] * ((double)plane / box->planes[axis]);
}

/* The last plane at or below a coordinate; outside the box, that of the nearest place inside. */
QN_INLINE int md_plane_below(const md_box *box, int axis, double x) {
    const double plane = (x - box->lo[axis]) * (box->planes[axis] / box->length[axis]);
    return plane > 0 ? (int)QN_MIN(plane, box->planes[axis] - 1.0) : 0;
}

/* Where a subdomain ends that reaches to a plane. It goes on through a face that is not periodic.
 */
QN_INLINE double md_subdomain_face(const md_box *box, int axis, int64_t plane) {
    if (box->periodic[axis] || (plane > 0 && plane < box->planes[axis]))
        return md_plane_at(box, axis, plane);
    return plane > 0 ? MD_UNBOUNDED : -MD_UNBOUNDED;
}

QN_INLINE double md_subdomain_length(const md_box *box, int axis) {
    return box->length[axis] / box->planes[axis] * (double)qn_box_length(box->mine, axis);
}

/* An area in two dimensions. */
QN_INLINE double md_box_volume(const md_box *box) {
    return box->length[0] * box->length[1] * (box->dimension == 2 ? 1 : box->length[2]);
}

/* Of a disc in two dimensions. */
QN_INLINE double md_ball_volume(const md_box *box, double radius) {
    return M_PI * radius * radius * (box->dimension == 2 ? 1 : 4 * radius / 3);
}

/* The largest coordinate, which sets the rounding error of a position. */
QN_INLINE double md_box_extent(const md_box *box) {
    double extent = 0;
    for (int axis = 0; axis < 3; axis++)
        extent = fmax(extent, fmax(fabs(box->lo[axis]), fabs(box->hi[axis])));
    return extent;
}

QN_INLINE bool md_box_holds(const md_box *box, const double x[3]) {
    bool inside = true;
    for (int axis = 0; axis < box->dimension; axis++)
        inside &= x[axis] >= box->lo[axis] && x[axis] < box->hi[axis];
    return inside;
}

/* Moves a periodic coordinate by at most one box length towards [lo, hi), with LAMMPS's rounding.
 */
QN_INLINE void md_wrap(const md_box *box, int axis, double *x, int32_t *image) {
    if (!box->periodic[axis]) return;
    if (*x < box->lo[axis]) {
        *x += box->length[axis];
        --*image;
    }
    if (*x >= box->hi[axis]) {
        *x = fmax(*x - box->length[axis], box->lo[axis]);
        ++*image;
    }
}

/* Local. Brings a position into the box from any distance, along the periodic axes. False if it is
 * not finite, or its image would overflow. */
bool md_remap(const md_box *box, double x[3], int32_t image[3]);

/* Local. Before there is a box: its dimension, and a letter of pfsm for each face. */
qn_status md_set_boundary(md_system *sys, int dimension, const char faces[6]);

/* Local. Whether any face is shrink-wrapped. */
bool md_box_shrinks(const md_system *sys);

/* Collective. Moves the shrink-wrapped faces, if there are any, to the outermost atoms. */
qn_status md_shrink_wrap(md_system *sys);

/* Collective. The box in a restart file's group /system. Reading stands for md_set_box. */
void md_write_box(const md_system *sys, qn_file *file);
qn_status md_read_box(md_system *sys, const qn_file *file, int types);

#endif
