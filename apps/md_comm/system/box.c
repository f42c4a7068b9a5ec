/* Making the box, and moving its faces. */
#include "system/box.h"
#include "system/atoms.h"

typedef struct {
    double lowest[3], highest[3];
} md_extremes;

QN_INLINE void md_extremes_init(md_extremes *extremes) {
    for (int axis = 0; axis < 3; axis++) {
        extremes->lowest[axis] = INFINITY;
        extremes->highest[axis] = -INFINITY;
    }
}

QN_INLINE void md_extremes_join(md_extremes *extremes, const md_extremes *other) {
    for (int axis = 0; axis < 3; axis++) {
        extremes->lowest[axis] = QN_MIN(extremes->lowest[axis], other->lowest[axis]);
        extremes->highest[axis] = QN_MAX(extremes->highest[axis], other->highest[axis]);
    }
}

/* Holes (atoms.h) must stay far outside, and squares and volumes finite and normal. */
#define LARGEST_COORDINATE 1e30
#define SHORTEST_SIDE 1e-30

typedef struct {
    qn_const_f64_2d x;
} md_find_extremes_args;
QN_DECLARE_REDUCE(md_find_extremes, md_extremes);

/* An atom that has flown off to no end is left outside, where the exchange reports it. */
QN_REDUCE_KERNEL(md_find_extremes, k, i, extremes, md_extremes) {
    for (int axis = 0; axis < 3; axis++) {
        const double x = qn_at(k->x, i, axis);
        if (!(fabs(x) < LARGEST_COORDINATE)) continue;
        extremes->lowest[axis] = QN_MIN(extremes->lowest[axis], x);
        extremes->highest[axis] = QN_MAX(extremes->highest[axis], x);
    }
}

#if QN_PASS_HOST
#include <string.h>

#include "system/division.h"
#include "system/system.h"

static const char all_periodic[] = "pppppp";

static void take_boundary(md_system *sys, int dimension, const char faces[6]) {
    qn_script_box *seen = &sys->script->box;
    sys->box.dimension = seen->dimension = dimension;
    memmove(seen->boundary, faces, sizeof seen->boundary);
    for (int face = 0; face < 6; face++)
        sys->box.periodic[face / 2] = face / 2 < dimension && faces[face] == 'p';
}

void md_reset_box(md_system *sys) {
    md_division_free(&sys->box.division);
    sys->box = (md_box){0};
    take_boundary(sys, 3, all_periodic);
    for (int axis = 0; axis < 3; axis++) sys->processors[axis] = 0;
}

qn_status md_set_boundary(md_system *sys, int dimension, const char faces[6]) {
    for (int face = 0; face < 6; face += 2)
        if ((faces[face] == 'p') != (faces[face + 1] == 'p'))
            return qn_fail(QN_BAD_INPUT, "both faces along %c must be periodic, or neither",
                           "xyz"[face / 2]);
    take_boundary(sys, dimension, faces);
    return QN_OK;
}

static char face_style(const md_system *sys, int axis, int upper) {
    return sys->script->box.boundary[2 * axis + upper];
}

static void move_faces(md_system *sys, int axis, double lo, double hi) {
    sys->box.lo[axis] = sys->script->box.lo[axis] = lo;
    sys->box.hi[axis] = sys->script->box.hi[axis] = hi;
    sys->box.length[axis] = hi - lo;
}

static qn_status require_flat(const md_system *sys) {
    if (face_style(sys, 2, 0) != 'p')
        return qn_fail(QN_BAD_INPUT, "in two dimensions the boundary along z must be p");
    if (sys->box.lo[2] >= 0 || sys->box.hi[2] <= 0)
        return qn_fail(QN_BAD_INPUT, "in two dimensions the box must straddle z = 0");
    if (sys->processors[2] > 1)
        return qn_fail(QN_BAD_INPUT, "in two dimensions `processors` must have 1 rank along z");
    return QN_OK;
}

static qn_status make_box(md_system *sys, int types, const double lo[3], const double hi[3]) {
    md_box *box = &sys->box;
    for (int axis = 0; axis < 3; axis++) {
        move_faces(sys, axis, lo[axis], hi[axis]);
        box->clearance[axis] = 1e-4 * box->length[axis];
        box->first_lo[axis] = lo[axis];
        box->first_hi[axis] = hi[axis];
        if (!(box->length[axis] >= SHORTEST_SIDE) || fabs(lo[axis]) > LARGEST_COORDINATE ||
            fabs(hi[axis]) > LARGEST_COORDINATE)
            return qn_fail(QN_BAD_INPUT,
                           "the box runs from %g to %g along %c; it needs a positive length, and "
                           "bounds within %g of zero",
                           lo[axis], hi[axis], "xyz"[axis], LARGEST_COORDINATE);
    }
    if (box->dimension == 2) QN_TRY(require_flat(sys));
    QN_TRY(md_divide_box(sys));
    const int *grid = box->division.grid;
    sys->types = types;
    sys->script->box.exists = true;
    qn_print(sys->app, "Created orthogonal box = (%.8g %.8g %.8g) to (%.8g %.8g %.8g)\n", lo[0],
             lo[1], lo[2], hi[0], hi[1], hi[2]);
    qn_print(sys->app, "  %d by %d by %d MPI processor grid\n", grid[0], grid[1], grid[2]);
    return QN_OK;
}

qn_status md_set_box(md_system *sys, int types, const double lo[3], const double hi[3]) {
    QN_TRY(make_box(sys, types, lo, hi));
    const md_box *box = &sys->box;
    for (int axis = 0; axis < 3; axis++)
        move_faces(sys, axis,
                   box->lo[axis] - (face_style(sys, axis, 0) == 's' ? box->clearance[axis] : 0),
                   box->hi[axis] + (face_style(sys, axis, 1) == 's' ? box->clearance[axis] : 0));
    return QN_OK;
}

bool md_box_shrinks(const md_system *sys) {
    const char *faces = sys->script->box.boundary;
    return memchr(faces, 's', 6) != NULL || memchr(faces, 'm', 6) != NULL;
}

qn_status md_shrink_wrap(md_system *sys) {
    if (!md_box_shrinks(sys)) return QN_OK;
    const md_box *box = &sys->box;
    md_extremes mine;
    QN_TRY(qn_reduce(sys->exec, md_find_extremes, sys->set.count, &mine, .x = sys->atoms.x.ro));
    double outermost[3][2];
    for (int axis = 0; axis < 3; axis++) {
        outermost[axis][0] = -mine.lowest[axis];
        outermost[axis][1] = mine.highest[axis];
    }
    qn_comm_reduce(sys->comm, QN_OP_MAX, QN_F64, outermost, 6);

    for (int axis = 0; axis < 3; axis++) {
        const char below = face_style(sys, axis, 0), above = face_style(sys, axis, 1);
        const double lowest = -outermost[axis][0], highest = outermost[axis][1];

        /* The clearance may be less than rounding, far from the origin. */
        double lo = lowest - box->clearance[axis];
        double hi = fmax(highest + box->clearance[axis], nextafter(highest, INFINITY));
        if (below != 's') lo = below == 'm' ? fmin(lo, box->first_lo[axis]) : box->lo[axis];
        if (above != 's') hi = above == 'm' ? fmax(hi, box->first_hi[axis]) : box->hi[axis];
        if (lowest <= highest && lo < hi) move_faces(sys, axis, lo, hi);
    }
    sys->script->clock.version++;
    return QN_OK;
}

void md_write_box(const md_system *sys, qn_file *file) {
    const md_box *box = &sys->box;
    char faces[sizeof all_periodic] = {0};
    memcpy(faces, sys->script->box.boundary, sizeof faces - 1);
    qn_file_set(file, "/system", "lo", QN_F64, QN_DIMS(3), box->lo);
    qn_file_set(file, "/system", "hi", QN_F64, QN_DIMS(3), box->hi);
    qn_file_set_i64(file, "/system", "dimension", box->dimension);
    qn_file_set_text(file, "/system", "boundary", faces);
    qn_file_set(file, "/system", "first_lo", QN_F64, QN_DIMS(3), box->first_lo);
    qn_file_set(file, "/system", "first_hi", QN_F64, QN_DIMS(3), box->first_hi);
}

/* A file that names no boundary has three periodic dimensions. */
qn_status md_read_box(md_system *sys, const qn_file *file, int types) {
    double lo[3], hi[3];
    QN_TRY(qn_file_get(file, "/system", "lo", QN_F64, QN_DIMS(3), lo));
    QN_TRY(qn_file_get(file, "/system", "hi", QN_F64, QN_DIMS(3), hi));
    take_boundary(sys, 3, all_periodic);
    if (!qn_file_has_attribute(file, "/system", "boundary")) return make_box(sys, types, lo, hi);

    int64_t dimension;
    char faces[sizeof all_periodic];
    QN_TRY(qn_file_get_i64(file, "/system", "dimension", &dimension));
    QN_TRY(qn_restart_get_name(file, "/system", "boundary", faces, sizeof faces));
    if (dimension < 2 || dimension > 3 || strspn(faces, "pfsm") != sizeof faces - 1 ||
        md_set_boundary(sys, (int)dimension, faces) != QN_OK)
        return qn_fail_damaged(file, "dimension or boundary");
    QN_TRY(make_box(sys, types, lo, hi));
    md_box *box = &sys->box;
    QN_TRY(qn_file_get(file, "/system", "first_lo", QN_F64, QN_DIMS(3), box->first_lo));
    QN_TRY(qn_file_get(file, "/system", "first_hi", QN_F64, QN_DIMS(3), box->first_hi));
    for (int axis = 0; axis < 3; axis++)
        if (!(fabs(box->first_lo[axis]) + fabs(box->first_hi[axis]) <= 2 * LARGEST_COORDINATE))
            return qn_fail_damaged(file, "least box");
    return QN_OK;
}

bool md_remap(const md_box *box, double x[3], int32_t image[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (!isfinite(x[axis])) return false;
        if (!box->periodic[axis]) continue;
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
#endif
