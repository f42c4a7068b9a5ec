#include "runs/trials.h"

#include <quern/kernel.h>

#include "mesh/points.h"

/* Each kernel takes one component. */
typedef struct {
    fem_node_lattice lattice;
    fem_mesh_spec spec;
    qn_f64_1d vector;
} smooth_arch_args;
QN_DECLARE_KERNEL(smooth_arch);

/* It vanishes on the faces that have Dirichlet values, and is level along the other axes. */
QN_KERNEL_3D(smooth_arch, k, z, y, x) {
    double at[3], value = 1;
    fem_mesh_point(&k->spec, x, y, z, at);
    for (int axis = 0; axis < 3; axis++)
        if (k->lattice.unknown.lo[axis] > 0) value *= at[axis] * (1 - at[axis]);
    qn_at(k->vector, fem_node_index(&k->lattice, x, y, z)) = value;
}

typedef struct {
    fem_node_lattice lattice;
    qn_f64_1d vector, product;
    qn_const_f64_1d weights;
} mark_lone_nodes_args, weigh_lone_nodes_args;
QN_DECLARE_KERNEL(mark_lone_nodes);
QN_DECLARE_KERNEL(weigh_lone_nodes);

/* No element holds two of the marked nodes, so the product there is the diagonal. */
QN_KERNEL_3D(mark_lone_nodes, k, z, y, x) {
    const int64_t stride = k->lattice.order + 1;
    qn_at(k->vector, fem_node_index(&k->lattice, x, y, z)) =
        x % stride == 1 && y % stride == 1 && z % stride == 1;
}

QN_KERNEL_3D(weigh_lone_nodes, k, z, y, x) {
    const int64_t i = fem_node_index(&k->lattice, x, y, z);
    qn_at(k->product, i) *= qn_at(k->vector, i) * qn_at(k->weights, i);
}

typedef struct {
    qn_const_f64_1d a, b;
} dot_nodes_args;
QN_DECLARE_REDUCE(dot_nodes, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL(dot_nodes, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->a, i) * qn_at(k->b, i);
}

#if QN_PASS_HOST
qn_status fem_dot_components(const fem_node_space *space, qn_const_f64_1d a, qn_const_f64_1d b,
                             double dots[FEM_MAX_COMPONENTS]) {
    const int64_t count = space->fixture ? space->fixture->owned_nodes : space->length;
    for (int c = 0; c < FEM_MAX_COMPONENTS; c++) dots[c] = 0;
    for (int c = 0; c < space->components; c++) {
        const int64_t first = c * space->component_stride;
        QN_TRY(qn_reduce(space->exec, dot_nodes, qn_range(first, first + count), &dots[c], .a = a,
                         .b = b));
    }
    qn_comm_reduce(space->comm, QN_OP_SUM, QN_F64, dots, FEM_MAX_COMPONENTS);
    return QN_OK;
}

qn_status fem_step_trial(const fem_cg_solver *cg, qn_const_f64_1d load, fem_step_balance *balance) {
    const fem_node_space *space = &cg->system->space;
    const bool has_moved = cg->iterations > 0 && qn_at(cg->history, 0) > 0;
    QN_TRY(fem_dot_components(space, load, cg->solution.ro, balance->work));
    QN_TRY(fem_dot_components(space, cg->residual.ro, cg->solution.ro, balance->unbalanced));
    balance->orthogonality = 0;
    for (int c = 0; has_moved && c < space->components; c++)
        qn_max_f64_add(&balance->orthogonality, fabs(balance->unbalanced[c] / balance->work[c]));
    return QN_OK;
}

static qn_shape owned_unknowns(const fem_node_space *space) {
    return fem_box_shape(qn_box_intersection(space->lattice.owned, space->lattice.unknown));
}

qn_status fem_residual_trial(const fem_cg_solver *cg, qn_const_f64_1d afresh, double *gap) {
    const fem_node_space *space = &cg->system->space;
    double norm = 0;
    QN_TRY(fem_space_distance(space, space->lattice.unknown, afresh, cg->residual.ro, gap));
    QN_TRY(fem_space_distance(space, space->lattice.owned, cg->residual.ro, (qn_const_f64_1d){0},
                              &norm));
    const double believed = qn_at(cg->history, cg->iterations);
    if (!(fabs(norm - believed) <= 1e-9 * norm)) qn_max_f64_add(gap, fabs(norm - believed));
    return QN_OK;
}

int64_t fem_idle_iterations(const fem_cg_solver *cg, double rounding) {
    int64_t idle = 0;
    for (int64_t k = 1; k <= cg->iterations; k++)
        idle +=
            qn_at(cg->history, k) > rounding && qn_at(cg->history, k) == qn_at(cg->history, k - 1);
    return idle;
}

static mark_lone_nodes_args lone_nodes_of(const fem_cg_solver *cg, int component) {
    const fem_node_space *space = &cg->system->space;
    return (mark_lone_nodes_args){
        space->lattice, fem_space_component(space, cg->direction, component),
        fem_space_component(space, cg->product, component),
        fem_space_component(space, cg->system->inverse_diagonal, component).ro};
}

qn_status fem_diagonal_trial(const fem_cg_solver *cg, double *gap) {
    const fem_node_space *space = &cg->system->space;
    qn_exec *exec = space->exec;
    qn_f64_1d dots;
    QN_TRY(qn_view_create(exec, &dots, "trial energies", QN_DEVICE, FEM_ENERGY_TERMS));
    QN_TRY(qn_view_fill(exec, cg->direction, 0));
    for (int c = 0; c < space->components; c++)
        QN_TRY(qn_launch_with(exec, mark_lone_nodes, owned_unknowns(space), lone_nodes_of(cg, c)));
    QN_TRY(fem_operator_apply(&cg->system->op, cg->direction, cg->product, dots.data));
    for (int c = 0; c < space->components; c++)
        QN_TRY(qn_launch_with(exec, weigh_lone_nodes, owned_unknowns(space), lone_nodes_of(cg, c)));
    QN_TRY(
        fem_space_distance(space, space->lattice.unknown, cg->product.ro, cg->direction.ro, gap));
    qn_view_free(exec, &dots);
    double marked = 0;
    QN_TRY(fem_space_distance(space, space->lattice.unknown, cg->direction.ro, (qn_const_f64_1d){0},
                              &marked));
    if (marked == 0 && qn_box_contains(space->lattice.unknown, 1, 1, 1)) *gap = NAN;
    return QN_OK;
}

/* Hex8 elements follow the arch less well the more they are sheared. Where one spans the cube they
 * may have no unknown at all, and then a higher order has only its smoothers. */
double fem_cycle_limit(const fem_mesh_spec *mesh) {
    const int64_t fewest = QN_MIN(mesh->elements[0], QN_MIN(mesh->elements[1], mesh->elements[2]));
    if (fewest == 1 && mesh->order > 1 && mesh->numbering != FEM_LEXICOGRAPHIC)
        return nextafter(1, 0);
    return fem_mesh_is_skewed(mesh) ? 1 - 0.4 * mesh->kershaw : 0.6;
}

qn_status fem_cycle_trial(const fem_cg_solver *cg, qn_f64_1d work, double *left) {
    const fem_node_space *space = &cg->system->space;
    qn_exec *exec = space->exec;
    qn_f64_1d dots;
    enum { CYCLES = 2 };
    double host[FEM_ENERGY_TERMS + CYCLES];
    QN_TRY(qn_view_create(exec, &dots, "trial energies", QN_DEVICE, QN_COUNT_OF(host)));
    QN_TRY(qn_view_fill(exec, cg->direction, 0));
    for (int c = 0; c < space->components; c++)
        QN_TRY(qn_launch(exec, smooth_arch, owned_unknowns(space), .lattice = space->lattice,
                         .spec = space->layout.spec,
                         .vector = fem_space_component(space, cg->direction, c)));
    QN_TRY(fem_operator_apply(&cg->system->op, cg->direction, cg->product, dots.data));
    QN_TRY(qn_view_fill(exec, work, 0));
    for (int c = 0; c < CYCLES; c++)
        QN_TRY(fem_preconditioner_apply(&cg->cycle, cg->product.ro, cg->preconditioned, work,
                                        dots.data + FEM_ENERGY_TERMS + c));
    QN_TRY(qn_copy_bytes(exec, host, QN_HOST, dots.data, QN_DEVICE, sizeof host));
    qn_view_free(exec, &dots);
    qn_comm_reduce(space->comm, QN_OP_SUM, QN_F64, host, QN_COUNT_OF(host));
    const double energy = host[0] + host[1] + host[2], *removed = host + FEM_ENERGY_TERMS;
    /* On thin meshes the coarse levels overshoot, which CG makes up for. */
    *left = removed[0] >= energy ? 0 : 1 - removed[0] / energy;
    if (energy == 0 && qn_box_volume(space->lattice.unknown) > 0)
        *left = NAN; /* nothing was tried */
    /* Sums left over from an earlier cycle would pass for such an overshoot. */
    if (fabs(removed[1] - removed[0]) > 1e-12 * fabs(removed[0])) *left = fmax(*left, 1);
    return QN_OK;
}
#endif
