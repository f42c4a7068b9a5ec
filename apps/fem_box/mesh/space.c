#include "mesh/space.h"

#include <quern/kernel.h>

#include "mesh/line_runs.h"

typedef struct {
    qn_box box;
    int64_t first;
    qn_i32_2d shell;
} list_shell_args;
QN_DECLARE_KERNEL(list_shell);

QN_KERNEL_3D(list_shell, k, z, y, x) {
    const int64_t row = k->first + qn_box_number(k->box, x, y, z);
    qn_at(k->shell, row, 0) = (int32_t)x;
    qn_at(k->shell, row, 1) = (int32_t)y;
    qn_at(k->shell, row, 2) = (int32_t)z;
}

typedef struct {
    qn_const_i32_1d ghosts; /* or empty, if they follow each other from `first` */
    int64_t first, component_stride;
    qn_f64_1d nodes;
} zero_ghosts_args;
QN_DECLARE_KERNEL(zero_ghosts);

QN_KERNEL_2D(zero_ghosts, k, component, g) {
    const int64_t ghost = k->ghosts.extent[0] > 0 ? qn_at(k->ghosts, g) : k->first + g;
    qn_at(k->nodes, component * k->component_stride + ghost) = 0;
}

typedef struct {
    fem_node_lattice lattice;
    int64_t offset; /* of the component */
    qn_const_f64_1d a, b;
    double b_weight;
} square_distance_args;
QN_DECLARE_REDUCE(square_distance, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL_3D(square_distance, k, z, y, x, sum, qn_sum_f64) {
    const int64_t i = k->offset + fem_node_index(&k->lattice, x, y, z);
    const double difference = qn_at(k->a, i) - k->b_weight * qn_at(k->b, i);
    *sum += difference * difference;
}

#if QN_PASS_HOST

/* Doubles in a multiple of the widest load that a GPU warp makes. */
enum { GUARD_UNIT = 32 };

static double guard_length(const double side[3], int order) {
    const double farthest = order * (side[0] * side[1] + side[0] + 1) + 2 * QN_MAX_PACK;
    return ceil(farthest / GUARD_UNIT) * GUARD_UNIT;
}

double fem_space_length(const double side[3], int order) {
    return side[0] * side[1] * side[2] + 2 * guard_length(side, order);
}

static qn_status list_rows_around(fem_node_space *space, qn_box outer, qn_box inner,
                                  int64_t *listed) {
    qn_box boxes[FEM_SHELL_BOXES];
    fem_box_shell(outer, inner, boxes);
    for (int s = 0; s < FEM_SHELL_BOXES; *listed += qn_box_volume(boxes[s++]))
        QN_TRY(qn_launch(space->exec, list_shell, fem_box_shape(boxes[s]), .box = boxes[s],
                         .first = *listed, .shell = space->shell));
    return QN_OK;
}

static qn_box or_nothing(qn_box box) {
    return qn_box_volume(box) > 0 ? box : qn_box_of_size(0, 0, 0);
}

/* The shell costs a kernel of its own, with scattered rows, which a short product cannot win back.
 * The check back end has a small limit, so that small tests take both paths. */
static bool gains_from_overlap(const fem_node_space *space) {
    const fem_mesh_layout *layout = &space->layout;
    const double least_rows = qn_exec_is_host(space->exec)                       ? 4096
                              : qn_exec_backend(space->exec) == QN_BACKEND_CHECK ? 32
                                                                                 : 1e6;
    const double nodes = (double)qn_box_volume(fem_mesh_nodes(&layout->spec));
    return layout->gathered < layout->ranks &&
           nodes * layout->gathered / layout->ranks >= least_rows;
}

/* A row at the end of a line costs ten of a whole line's, since it shares no cache line
 * with the next. So only enough planes to hide the exchange have their ends left for later. */
static qn_status split_rows(fem_node_space *space) {
    enum { OVERLAPPED_SHARE = 8 };
    const fem_node_lattice *lattice = &space->lattice;
    qn_box inner = lattice->owned, lower = lattice->owned, upper = lattice->owned;
    space->overlaps = gains_from_overlap(space);
    for (int axis = 0; axis < 3 && space->overlaps; axis++) {
        inner.lo[axis] += lattice->used.lo[axis] < inner.lo[axis];
        inner.hi[axis] -= lattice->used.hi[axis] > inner.hi[axis] ? lattice->order : 0;
    }
    if (space->overlaps)
        lower.hi[2] = lower.lo[2] + qn_ceil_div(qn_box_length(lower, 2), OVERLAPPED_SHARE);
    upper.lo[2] = lower.hi[2];
    space->interior = or_nothing(qn_box_intersection(inner, lower));
    space->later = or_nothing(upper);

    const int64_t others =
        qn_box_volume(lattice->rows) - qn_box_volume(space->interior) - qn_box_volume(space->later);
    QN_TRY(qn_view_create(space->exec, &space->shell, "shell rows", QN_DEVICE | QN_LAYOUT_NATIVE,
                          others, 3));
    QN_TRY(list_rows_around(space, lattice->rows, lattice->owned, &space->ghost_rows));
    int64_t listed = space->ghost_rows;
    return list_rows_around(space, lower, space->interior, &listed);
}

static void start_space(qn_exec *exec, qn_comm *comm, qn_box unknown, int64_t guard,
                        fem_node_space *space) {
    const fem_mesh_layout *layout = &space->layout;
    const qn_box owned = layout->owned, used = layout->used;
    const bool shares_rows = layout->spec.decompose == FEM_DECOMPOSE_ELEM;
    space->exec = exec;
    space->comm = comm;
    space->lattice = (fem_node_lattice){.order = layout->spec.order,
                                        .owned = owned,
                                        .used = used,
                                        .unknown = unknown,
                                        .rows = shares_rows ? used : owned,
                                        .line = qn_box_length(used, 0),
                                        .plane = qn_box_length(used, 0) * qn_box_length(used, 1),
                                        .origin = guard + qn_box_number(used, 0, 0, 0)};
}

qn_status fem_space_create(qn_exec *exec, qn_comm *comm, qn_box unknown, fem_node_space *space) {
    const fem_mesh_layout *layout = &space->layout;
    double side[3];
    for (int axis = 0; axis < 3; axis++) side[axis] = (double)qn_box_length(layout->used, axis);
    const int64_t guard = (int64_t)guard_length(side, layout->spec.order);
    start_space(exec, comm, unknown, guard, space);
    space->nodes = (qn_span){guard, guard + qn_box_volume(layout->used)};
    space->components = 1;
    space->length = space->component_stride = space->nodes.end + guard;
    QN_TRY(qn_halo_create(comm, exec, &space->halo));
    QN_TRY(fem_layout_plan(layout, FEM_USED, &layout->used, space->halo));
    return split_rows(space);
}

qn_status fem_space_create_numbered(qn_exec *exec, qn_comm *comm, qn_box unknown, int components,
                                    const fem_box_fixture *fixture, fem_node_space *space) {
    start_space(exec, comm, unknown, 0, space);
    space->lattice.ids = fixture->id_at.ro;
    space->fixture = fixture;
    space->halo = fixture->halo;
    space->components = components;
    /* An odd multiple, so that the components use different cache sets, with an entry to spare for
     * loads that overshoot. */
    space->component_stride =
        (qn_ceil_div(fixture->used_nodes + 1, FEM_NUMBERED_UNIT) | 1) * FEM_NUMBERED_UNIT;
    space->length = components * space->component_stride;
    space->nodes = (qn_span){0, space->length - space->component_stride + fixture->used_nodes};
    return QN_OK;
}

void fem_space_free(fem_node_space *space) {
    if (space->exec) qn_view_free(space->exec, &space->shell);
    if (!space->fixture) qn_halo_destroy(space->halo);
    *space = (fem_node_space){0};
}

qn_status fem_space_vector(const fem_node_space *space, const char *label, qn_f64_1d *vector) {
    return qn_view_create(space->exec, vector, label, QN_DEVICE, space->length);
}

int64_t fem_space_stride(const fem_node_space *space) {
    return (qn_ceil_div(space->length, GUARD_UNIT) | 1) * GUARD_UNIT;
}

qn_f64_1d fem_space_nodes(const fem_node_space *space, qn_f64_1d vector) {
    return qn_view_range(vector, space->nodes.begin, space->nodes.end);
}

qn_f64_1d fem_space_component(const fem_node_space *space, qn_f64_1d vector, int component) {
    return qn_view_range(vector, component * space->component_stride,
                         (component + 1) * space->component_stride);
}

/* A vector as the halo takes it: (node, component). */
static qn_status halo_field(const fem_node_space *space, qn_f64_1d vector, qn_f64_2d *field) {
    return qn_view_wrap(space->exec, field, "nodal field", QN_DEVICE | QN_LAYOUT_LEFT,
                        vector.data + space->nodes.begin,
                        space->component_stride - space->nodes.begin, space->components);
}

qn_status fem_space_share_begin(const fem_node_space *space, qn_f64_1d vector) {
    qn_f64_2d field;
    QN_TRY(halo_field(space, vector, &field));
    return qn_halo_forward_begin(space->halo, field);
}

qn_status fem_space_share_end(const fem_node_space *space) {
    return qn_halo_forward_end(space->halo);
}

qn_status fem_space_share(const fem_node_space *space, qn_f64_1d vector) {
    QN_TRY(fem_space_share_begin(space, vector));
    return fem_space_share_end(space);
}

qn_status fem_space_clear_ghosts(const fem_node_space *space, qn_f64_1d vector) {
    const qn_halo_lists *lists = qn_halo_lists_of(space->halo);
    return qn_launch(
        space->exec, zero_ghosts, qn_range_2d(space->components, qn_halo_received(space->halo)),
        .ghosts = lists->receive_index, .first = lists->first_received,
        .component_stride = space->component_stride, .nodes = fem_space_nodes(space, vector));
}

qn_status fem_space_collect(const fem_node_space *space, qn_f64_1d vector) {
    qn_f64_2d field;
    QN_TRY(halo_field(space, vector, &field));
    QN_TRY(qn_halo_reverse(space->halo, field));
    return fem_space_clear_ghosts(space, vector);
}

qn_status fem_space_complete(const fem_node_space *space, qn_f64_1d vector) {
    return space->layout.spec.decompose == FEM_DECOMPOSE_ELEM
               ? fem_space_collect(space, vector)
               : fem_space_clear_ghosts(space, vector);
}

qn_status fem_space_distance(const fem_node_space *space, qn_box box, qn_const_f64_1d a,
                             qn_const_f64_1d b, double *distance) {
    const bool has_b = b.extent[0] > 0;
    double sum = 0;
    for (int c = 0; c < space->components; c++) {
        double part = 0;
        QN_TRY(qn_reduce(space->exec, square_distance,
                         fem_box_shape(qn_box_intersection(box, space->lattice.owned)), &part,
                         .lattice = space->lattice, .offset = c * space->component_stride, .a = a,
                         .b = has_b ? b : a, .b_weight = has_b));
        sum += part;
    }
    *distance = sqrt(qn_comm_reduce_f64(space->comm, QN_OP_SUM, sum));
    return QN_OK;
}

#endif
