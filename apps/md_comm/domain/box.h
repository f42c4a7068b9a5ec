/* The periodic box, and its division into one brick for each rank. */
#ifndef MD_BOX_H
#define MD_BOX_H

#include "common.h"

typedef struct {
    double lo[3], hi[3], length[3];
    int wanted[3];        /* from `processors`; 0 is chosen */
    int grid[3], mine[3]; /* bricks along each axis, and the position of this rank's */
} md_box;

/* Where brick `brick` begins. Bricks outside the grid are those of periodic images. */
QN_INLINE double md_brick_edge(const md_box *box, int axis, int brick) {
    return box->lo[axis] + box->length[axis] * ((double)brick / box->grid[axis]);
}

QN_INLINE double md_box_volume(const md_box *box) {
    return box->length[0] * box->length[1] * box->length[2];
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

/* Makes the box, or moves its walls, and divides it among the ranks. */
qn_status md_set_box(md_state *md, int types, const double lo[3], const double hi[3]);

/* The same for a new system, which starts at step 0. */
qn_status md_new_box(md_state *md, int types, const double lo[3], const double hi[3]);

/* Local. Refuses tilts xy, xz and yz that are more than rounding error, such as cos(90) leaves. */
qn_status md_require_right_angles(const double length[3], const double tilt[3]);

/* Local. Brings a position into the box from any distance. False if its image would overflow. */
bool md_remap(const md_box *box, double x[3], int32_t image[3]);

/* Local. They refuse a command that comes too early, or too late. */
qn_status md_require_box(const md_state *md, const qn_args *args);
qn_status md_require_no_box(const md_state *md, const qn_args *args);

qn_status md_create_box_command(void *state, qn_args *args);
qn_status md_processors_command(void *state, qn_args *args);

#endif
