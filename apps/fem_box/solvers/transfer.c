/* A transfer has two passes: whole lines are blended across y and z on the fine side, where the
 * data is large, and single values along x on the coarse side. */
#include "solvers/transfer.h"

#include <quern/kernel.h>

#include "mesh/line_runs.h"

/* No axis is coarsened by more than half, so a coarse node reaches at most four fine ones. A fine
 * node takes from two, or from three if it is the middle of a quadratic element and is kept. */
enum { UP_TAPS = 2, WIDE_UP_TAPS = 3, DOWN_TAPS = 4 };

typedef struct {
    fem_mesh_spec fine_mesh, coarse_mesh;
    int axis;
    qn_span fine, coarse; /* the nodes that take part */
    qn_span sources;      /* the nodes that may be read */
    bool down;
    fem_axis_taps taps;
} list_taps_args;
QN_DECLARE_KERNEL(list_taps);

/* Interpolation is linear in the coordinate, so a node at the end of a thin element takes nearly
 * all from its near neighbour. */
QN_KERNEL_INLINE double linear_weight(const list_taps_args *k, int64_t c, int64_t f, int64_t before,
                                      int64_t after) {
    const double start = fem_mesh_coordinate(&k->coarse_mesh, k->axis, before);
    const double share = (fem_mesh_coordinate(&k->fine_mesh, k->axis, f) - start) /
                         (fem_mesh_coordinate(&k->coarse_mesh, k->axis, after) - start);
    return c == after ? share : c == before ? 1 - share : 0;
}

/* Where two linear elements stand for a quadratic one, a hat stands for a parabola, which has 4/3
 * of its stiffness and 8/5 of its mass. At this height the parabola is within a tenth of both. */
QN_KERNEL_INLINE double tap_weight(const list_taps_args *k, int64_t c, int64_t f) {
    const double height = 0.82;
    const fem_mesh_spec *fine = &k->fine_mesh, *coarse = &k->coarse_mesh;
    const int64_t after = fem_mesh_plane_from(fine, coarse, k->axis, f);
    if (fem_mesh_plane_from(coarse, fine, k->axis, after) != f)
        return linear_weight(k, c, f, after - 1, after);
    if (f % fine->order == 0) return c == after;
    return c == after ? height : (1 - height) * linear_weight(k, c, f, after - 1, after + 1);
}

QN_KERNEL_2D(list_taps, k, n, tap) {
    const fem_mesh_spec *fine = &k->fine_mesh, *coarse = &k->coarse_mesh;
    const int64_t target = k->taps.first + n;
    const int64_t source =
        tap + (k->down ? fem_mesh_plane_from(coarse, fine, k->axis, target - (target > 0))
                       : fem_mesh_plane_from(fine, coarse, k->axis, target) - 1);
    const int64_t f = k->down ? source : target, c = k->down ? target : source;
    const bool coupled =
        f >= k->fine.begin && f < k->fine.end && c >= k->coarse.begin && c < k->coarse.end;
    qn_at(k->taps.weight, n, tap) = coupled ? tap_weight(k, c, f) : 0;
    qn_at(k->taps.source, n, tap) =
        (int32_t)QN_MAX(k->sources.begin, QN_MIN(source, k->sources.end - 1));
}

/* Where a field keeps its nodes. */
typedef struct {
    int64_t origin, line, plane;
} field_strides;

QN_KERNEL_INLINE int64_t line_start(const field_strides *field, int64_t y, int64_t z) {
    return field->origin + field->line * y + field->plane * z;
}

typedef struct {
    fem_box_runs targets;
    fem_axis_taps taps[3];
    field_strides from, to;
    qn_const_f64_1d in, minus;
    qn_f64_1d out;
} transfer_args;

typedef transfer_args restrict_lines_args, restrict_along_args, restrict_padded_args,
    prolong_along_args, prolong_lines_args, prolong_wide_along_args, prolong_wide_lines_args;
QN_DECLARE_KERNEL(restrict_lines);
QN_DECLARE_KERNEL(restrict_along);
QN_DECLARE_KERNEL(restrict_padded);
QN_DECLARE_KERNEL(prolong_along);
QN_DECLARE_KERNEL(prolong_lines);
QN_DECLARE_KERNEL(prolong_wide_along);
QN_DECLARE_KERNEL(prolong_wide_lines);

QN_KERNEL_INLINE void blend_lines(int taps, const transfer_args *k, int64_t z, int64_t y,
                                  int64_t run) {
    const bool down = taps == DOWN_TAPS;
    const fem_axis_taps *along_y = &k->taps[1], *along_z = &k->taps[2];
    double weight_y[DOWN_TAPS], weight_z[DOWN_TAPS];
    int64_t offset_y[DOWN_TAPS], offset_z[DOWN_TAPS];
    QN_UNROLL(4)
    for (int t = 0; t < taps; t++) {
        weight_y[t] = qn_at(along_y->weight, y - along_y->first, t);
        weight_z[t] = qn_at(along_z->weight, z - along_z->first, t);
        offset_y[t] = k->from.line * qn_at(along_y->source, y - along_y->first, t);
        offset_z[t] = line_start(&k->from, 0, qn_at(along_z->source, z - along_z->first, t));
    }
    const qn_span span = fem_run_span(&k->targets, run);
    for (int64_t x = span.begin; x < span.end; x += QN_PACK) {
        double *out = &qn_at(k->out, line_start(&k->to, y, z) + x);
        qn_pack sum = down ? qn_pack_of(0) : qn_pack_load(out);
        QN_UNROLL(4)
        for (int tz = 0; tz < taps; tz++) {
            if (weight_z[tz] == 0) continue;
            qn_pack plane = qn_pack_of(0);
            QN_UNROLL(4)
            for (int ty = 0; ty < taps; ty++) {
                const int64_t at = offset_z[tz] + offset_y[ty] + x;
                qn_pack value = qn_pack_load(&qn_at(k->in, at));
                if (down) value -= qn_pack_load(&qn_at(k->minus, at));
                plane += weight_y[ty] * value;
            }
            sum += weight_z[tz] * plane;
        }
        qn_pack_store_first(out, sum, span.end - x);
    }
}

QN_KERNEL_3D(restrict_lines, k, z, y, run) {
    blend_lines(DOWN_TAPS, k, z, y, run);
}

QN_KERNEL_3D(prolong_lines, k, z, y, run) {
    blend_lines(UP_TAPS, k, z, y, run);
}

QN_KERNEL_3D(prolong_wide_lines, k, z, y, run) {
    blend_lines(WIDE_UP_TAPS, k, z, y, run);
}

QN_KERNEL_INLINE void blend_along(int taps, const transfer_args *k, int64_t z, int64_t y,
                                  int64_t x) {
    const fem_axis_taps *along = &k->taps[0];
    double sum = 0;
    QN_UNROLL(4)
    for (int t = 0; t < taps; t++)
        sum += qn_at(along->weight, x - along->first, t) *
               qn_at(k->in, line_start(&k->from, y, z) + qn_at(along->source, x - along->first, t));
    qn_at(k->out, line_start(&k->to, y, z) + x) = sum;
}

QN_KERNEL_3D(restrict_along, k, z, y, x) {
    blend_along(DOWN_TAPS, k, z, y, x);
}

/* A rank that gathers has nodes beyond its patch, to which the other ranks' sums will be added. */
QN_KERNEL_3D(restrict_padded, k, z, y, x) {
    if (qn_box_contains(k->targets.box, x, y, z)) {
        blend_along(DOWN_TAPS, k, z, y, x);
    } else {
        qn_at(k->out, line_start(&k->to, y, z) + x) = 0;
    }
}

QN_KERNEL_3D(prolong_along, k, z, y, x) {
    blend_along(UP_TAPS, k, z, y, x);
}

QN_KERNEL_3D(prolong_wide_along, k, z, y, x) {
    blend_along(WIDE_UP_TAPS, k, z, y, x);
}

#if QN_PASS_HOST

static qn_span span_of(qn_box box, int axis) {
    return (qn_span){box.lo[axis], box.hi[axis]};
}

/* The fine nodes that a correction reaches. */
static qn_box corrected_nodes(const fem_level_transfer *transfer) {
    return transfer->corrects_ghosts ? transfer->fine->lattice.used : transfer->fine->lattice.owned;
}

static bool keeps_middle_nodes(const fem_level_transfer *transfer) {
    const fem_mesh_spec *fine = &transfer->fine->layout.spec,
                        *coarse = &transfer->coarse->layout.spec;
    for (int axis = 0; axis < 3; axis++)
        if (coarse->elements[axis] > fine->elements[axis]) return true;
    return false;
}

static qn_status make_taps(const fem_level_transfer *transfer, int axis, bool down,
                           fem_axis_taps *taps) {
    const fem_node_space *fine = transfer->fine, *coarse = transfer->coarse;
    const qn_box fine_nodes = down ? fine->lattice.owned : corrected_nodes(transfer);
    const qn_box targets = down ? transfer->patch : fine_nodes;
    const qn_box sources = down ? fine_nodes : transfer->patch;
    const int64_t count = qn_box_length(targets, axis);
    const int64_t width = down ? DOWN_TAPS : keeps_middle_nodes(transfer) ? WIDE_UP_TAPS : UP_TAPS;
    const int flags = QN_DEVICE | QN_LAYOUT_NATIVE | QN_UNINITIALIZED;
    taps->first = targets.lo[axis];
    QN_TRY(qn_view_create(fine->exec, &taps->source, "transfer sources", flags, count, width));
    QN_TRY(qn_view_create(fine->exec, &taps->weight, "transfer weights", flags, count, width));
    return qn_launch(fine->exec, list_taps, qn_range_2d(count, width),
                     .fine_mesh = fine->layout.spec, .coarse_mesh = coarse->layout.spec,
                     .axis = axis,
                     .fine = span_of(qn_box_intersection(fine_nodes, fine->lattice.unknown), axis),
                     .coarse = span_of(coarse->lattice.unknown, axis),
                     .sources = span_of(sources, axis), .down = down, .taps = *taps);
}

static bool owns_nodes(const fem_node_space *space) {
    return qn_box_volume(space->lattice.owned) > 0;
}

/* A patch has one layer of coarse nodes around the rank's share. That holds the fine ghosts too if
 * no fine element straddles two coarse ones. */
static bool elements_nest(const fem_mesh_spec *fine, const fem_mesh_spec *coarse) {
    for (int axis = 0; axis < 3; axis++)
        if (coarse->ticks[axis] ? fine->order > 1
                                : fine->elements[axis] % coarse->elements[axis] != 0)
            return false;
    return true;
}

qn_status fem_transfer_create(const fem_node_space *fine, const fem_node_space *coarse,
                              fem_level_transfer *transfer) {
    *transfer = (fem_level_transfer){.fine = fine,
                                     .coarse = coarse,
                                     .patch = fem_layout_nodes(&coarse->layout, FEM_PATCH),
                                     .corrects_ghosts =
                                         elements_nest(&fine->layout.spec, &coarse->layout.spec)};
    QN_TRY(qn_halo_create(fine->comm, fine->exec, &transfer->halo));
    QN_TRY(fem_layout_plan(&coarse->layout, FEM_PATCH,
                           owns_nodes(coarse) ? &coarse->lattice.used : &transfer->patch,
                           transfer->halo));
    if (!owns_nodes(coarse))
        QN_TRY(qn_view_create(fine->exec, &transfer->lone_patch, "transfer patch", QN_DEVICE,
                              qn_box_volume(transfer->patch)));
    if (!owns_nodes(fine)) return QN_OK;
    for (int axis = 0; axis < 3; axis++) {
        QN_TRY(make_taps(transfer, axis, true, &transfer->down[axis]));
        QN_TRY(make_taps(transfer, axis, false, &transfer->up[axis]));
    }
    transfer->halfway_box = transfer->patch;
    transfer->halfway_box.lo[0] = corrected_nodes(transfer).lo[0];
    transfer->halfway_box.hi[0] = corrected_nodes(transfer).hi[0];
    return qn_view_create(fine->exec, &transfer->halfway, "transfer lines", QN_DEVICE,
                          qn_box_volume(transfer->halfway_box) + QN_MAX_PACK);
}

void fem_transfer_free(fem_level_transfer *transfer) {
    if (!transfer->fine) return;
    qn_exec *exec = transfer->fine->exec;
    for (int axis = 0; axis < 3; axis++) {
        qn_view_free(exec, &transfer->down[axis].source);
        qn_view_free(exec, &transfer->down[axis].weight);
        qn_view_free(exec, &transfer->up[axis].source);
        qn_view_free(exec, &transfer->up[axis].weight);
    }
    qn_view_free(exec, &transfer->halfway);
    qn_view_free(exec, &transfer->lone_patch);
    qn_halo_destroy(transfer->halo);
    *transfer = (fem_level_transfer){0};
}

static field_strides strides_of(const fem_node_space *space) {
    return (field_strides){space->lattice.origin, space->lattice.line, space->lattice.plane};
}

static field_strides strides_of_box(qn_box box) {
    return (field_strides){qn_box_number(box, 0, 0, 0), qn_box_length(box, 0),
                           qn_box_length(box, 0) * qn_box_length(box, 1)};
}

/* Where the patch is kept: within a vector of the coarse level, or alone. */
typedef struct {
    qn_box box;
    qn_f64_1d values;
} coarse_field;

static coarse_field field_with_patch(const fem_level_transfer *transfer, qn_f64_1d vector) {
    const fem_node_space *coarse = transfer->coarse;
    return owns_nodes(coarse)
               ? (coarse_field){coarse->lattice.used, fem_space_nodes(coarse, vector)}
               : (coarse_field){transfer->patch, transfer->lone_patch};
}

qn_status fem_transfer_restrict(const fem_level_transfer *transfer, qn_const_f64_1d load,
                                qn_const_f64_1d product, qn_f64_1d coarse) {
    qn_exec *exec = transfer->fine->exec;
    const fem_axis_taps *taps = transfer->down;
    const coarse_field sums = field_with_patch(transfer, coarse);
    if (owns_nodes(transfer->fine)) {
        qn_box owned_lines = transfer->halfway_box;
        owned_lines.lo[0] = transfer->fine->lattice.owned.lo[0];
        owned_lines.hi[0] = transfer->fine->lattice.owned.hi[0];
        const fem_box_runs lines = fem_runs_of(exec, owned_lines);
        QN_TRY(qn_launch(exec, restrict_lines, fem_runs_shape(lines), .targets = lines,
                         .taps = {taps[0], taps[1], taps[2]}, .from = strides_of(transfer->fine),
                         .to = strides_of_box(transfer->halfway_box), .in = load, .minus = product,
                         .out = transfer->halfway));
    }
    const transfer_args along = {.targets = {.box = transfer->patch},
                                 .taps = {taps[0]},
                                 .from = strides_of_box(transfer->halfway_box),
                                 .to = strides_of_box(sums.box),
                                 .in = transfer->halfway.ro,
                                 .out = sums.values};
    QN_TRY(qn_box_volume(sums.box) == qn_box_volume(transfer->patch)
               ? qn_launch_with(exec, restrict_along, fem_box_shape(sums.box), along)
               : qn_launch_with(exec, restrict_padded, fem_box_shape(sums.box), along));
    return qn_halo_reverse(transfer->halo, sums.values);
}

qn_status fem_transfer_prolong(const fem_level_transfer *transfer, qn_f64_1d coarse,
                               qn_f64_1d fine) {
    qn_exec *exec = transfer->fine->exec;
    const coarse_field correction = field_with_patch(transfer, coarse);
    QN_TRY(qn_halo_forward(transfer->halo, correction.values));
    if (!owns_nodes(transfer->fine)) return QN_OK;
    const fem_axis_taps *taps = transfer->up;
    const field_strides halfway = strides_of_box(transfer->halfway_box);
    const fem_box_runs lines = fem_runs_of(exec, corrected_nodes(transfer));
    const transfer_args along = {.taps = {taps[0]},
                                 .from = strides_of_box(correction.box),
                                 .to = halfway,
                                 .in = correction.values.ro,
                                 .out = transfer->halfway};
    const transfer_args across = {.targets = lines,
                                  .taps = {taps[0], taps[1], taps[2]},
                                  .from = halfway,
                                  .to = strides_of(transfer->fine),
                                  .in = transfer->halfway.ro,
                                  .out = fine};
    const qn_shape points = fem_box_shape(transfer->halfway_box);
    if (keeps_middle_nodes(transfer)) {
        QN_TRY(qn_launch_with(exec, prolong_wide_along, points, along));
        return qn_launch_with(exec, prolong_wide_lines, fem_runs_shape(lines), across);
    }
    QN_TRY(qn_launch_with(exec, prolong_along, points, along));
    return qn_launch_with(exec, prolong_lines, fem_runs_shape(lines), across);
}

#endif
