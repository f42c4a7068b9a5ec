/* Making the box, and dividing it among the ranks. */
#include "system/system.h"

/* Holes (atoms.h) must stay far outside, and squares and volumes finite and normal. */
static const double largest_coordinate = 1e30, shortest_side = 1e-30;

void md_reset_box(md_system *sys) {
    sys->box = (md_box){.dimension = 3, .periodic = {true, true, true}};
    for (int axis = 0; axis < 3; axis++) sys->processors[axis] = 0;
}

qn_status md_set_box(md_system *sys, int types, const double lo[3], const double hi[3]) {
    md_box *box = &sys->box;
    for (int axis = 0; axis < 3; axis++) {
        box->lo[axis] = sys->script->box.lo[axis] = lo[axis];
        box->hi[axis] = sys->script->box.hi[axis] = hi[axis];
        box->length[axis] = hi[axis] - lo[axis];
        box->planes[axis] = sys->processors[axis];
        if (!(box->length[axis] >= shortest_side) || fabs(lo[axis]) > largest_coordinate ||
            fabs(hi[axis]) > largest_coordinate)
            return qn_fail(QN_BAD_INPUT,
                           "the box runs from %g to %g along %c; it needs a positive length, and "
                           "bounds within %g of zero",
                           lo[axis], hi[axis], "xyz"[axis], largest_coordinate);
    }
    const int *grid = box->planes;
    QN_TRY(qn_brick_grid(sys->app->ranks, box->length, box->planes));
    box->mine = md_subdomain_of(box, sys->app->rank);
    sys->types = types;
    sys->script->box.exists = true;
    qn_print(sys->app, "Created orthogonal box = (%.8g %.8g %.8g) to (%.8g %.8g %.8g)\n", lo[0],
             lo[1], lo[2], hi[0], hi[1], hi[2]);
    qn_print(sys->app, "  %d by %d by %d MPI processor grid\n", grid[0], grid[1], grid[2]);
    return QN_OK;
}

bool md_remap(const md_box *box, double x[3], int32_t image[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double boxes = floor((x[axis] - box->lo[axis]) / box->length[axis]);
        if (!(fabs(boxes) + fabs((double)image[axis]) < INT32_MAX / 2.0)) return false;
        if (fabs(boxes) > 1) {
            x[axis] -= boxes * box->length[axis];
            image[axis] += (int32_t)boxes;
        }
        md_wrap(box, axis, &x[axis], &image[axis]);
    }
    return true;
}
