#include <quern/boxes.h>

#include "md.h"

/* Holes (atoms.h) must stay far outside, and squares and volumes finite and normal. */
static const double largest_coordinate = 1e30, shortest_side = 1e-30;

qn_status md_set_box(md_state *md, int types, const double lo[3], const double hi[3]) {
    md_box box = md->box;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = lo[axis];
        box.hi[axis] = hi[axis];
        box.length[axis] = hi[axis] - lo[axis];
        box.grid[axis] = box.wanted[axis];
        if (!(box.length[axis] >= shortest_side) || fabs(lo[axis]) > largest_coordinate ||
            fabs(hi[axis]) > largest_coordinate)
            return qn_fail(QN_BAD_INPUT,
                           "the box runs from %g to %g along %c; it needs a positive length, and "
                           "bounds within %g of zero",
                           lo[axis], hi[axis], "xyz"[axis], largest_coordinate);
    }
    QN_TRY(qn_brick_grid(md->app->ranks, box.length, box.grid));
    qn_brick_position(box.grid, md->app->rank, box.mine);
    md->box = box;
    md->types = types;
    qn_print(md->app, "Created orthogonal box = (%.8g %.8g %.8g) to (%.8g %.8g %.8g)\n", lo[0],
             lo[1], lo[2], hi[0], hi[1], hi[2]);
    qn_print(md->app, "  %d by %d by %d MPI processor grid\n", box.grid[0], box.grid[1],
             box.grid[2]);
    return QN_OK;
}

qn_status md_new_box(md_state *md, int types, const double lo[3], const double hi[3]) {
    md->clock = (md_clock){.dt = md->clock.dt, .marked_time = md_time(&md->clock)};
    return md_set_box(md, types, lo, hi);
}

qn_status md_require_right_angles(const double length[3], const double tilt[3]) {
    static const char *const names[] = {"xy", "xz", "yz"};
    for (int n = 0; n < 3; n++) {
        const int edge = QN_MIN(n + 1, 2);
        if (fabs(tilt[n]) > 1e-14 * fabs(length[edge]))
            return qn_fail(QN_BAD_INPUT,
                           "the tilt %s is %g, and triclinic boxes are supported only with right "
                           "angles",
                           names[n], tilt[n]);
    }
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

qn_status md_require_box(const md_state *md, const qn_args *args) {
    if (md->types > 0) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s needs a box; put create_box, read_data or read_restart first",
                   qn_args_command(args));
}

qn_status md_require_no_box(const md_state *md, const qn_args *args) {
    if (md->types == 0) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s cannot be used once there is a box; move it up, or use clear",
                   qn_args_command(args));
}

qn_status md_create_box_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_no_box(md, args));
    const int types = (int)qn_arg_int(args, "number of atom types", 1, MD_TYPE_LIMIT);
    const md_region *region = md_arg_region(md, args);
    QN_TRY(qn_args_end(args));
    if (region->outside)
        return qn_fail(QN_BAD_INPUT, "region %s has `side out`, so it has no bounds", region->name);
    return md_new_box(md, types, region->lo, region->hi);
}

qn_status md_processors_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_no_box(md, args));
    int wanted[3];
    for (int axis = 0; axis < 3; axis++)
        wanted[axis] =
            qn_arg_is(args, "*") ? 0 : (int)qn_arg_int(args, "number of ranks", 1, INT32_MAX);

    /* These only suggest which rank gets which brick. */
    const bool placed = qn_args_left(args) > 0;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "grid"))
            qn_arg_choice(args, "grid style", "onelevel|numa");
        else if (qn_arg_is(args, "map"))
            qn_arg_choice(args, "map style", "cart|cart/reorder|xyz|xzy|yxz|yzx|zxy|zyx");
        else
            qn_arg_unknown(args, "keyword");
    }
    QN_TRY(qn_args_end(args));
    if (placed) md_say_no_effect(md, MD_IDLE_PLACEMENT);
    for (int axis = 0; axis < 3; axis++) md->box.wanted[axis] = wanted[axis];
    return qn_brick_grid(md->app->ranks, (const double[]){1, 1, 1}, wanted);
}
