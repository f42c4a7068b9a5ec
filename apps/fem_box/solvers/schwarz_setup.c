/* What Schwarz's sweeps know of the mesh and of the operator. */
#include <quern/kernel.h>

#include "mesh/numbering.h"
#include "mesh/points.h"
#include "solvers/schwarz.h"

typedef struct {
    fem_mesh_spec spec;
    qn_box elements;
    qn_f64_2d stiffness;
} shape_elements_args;
QN_DECLARE_REDUCE(shape_elements, qn_max_f64);

/* The stiffness along each axis is in proportion to the square of that row of cofactors. */
QN_KERNEL_INLINE double square_of(const qn_pack vector[3]) {
    const qn_pack square = fem_dot(vector, vector);
    return qn_pack_lane(square, 0);
}

/* The shares are averaged, and not the stiffnesses, or an element's thin end would decide alone. */
QN_REDUCE_KERNEL_3D(shape_elements, k, z, y, x, distortion, qn_max_f64) {
    const double samples[2] = {0.15, 0.85};
    const int order = k->spec.order;
    qn_pack corners[3 * 8];
    for (int c = 0; c < 8; c++) {
        double point[3];
        fem_mesh_point(&k->spec, order * (x + c % 2), order * (y + c / 2 % 2), order * (z + c / 4),
                       point);
        FEM_EACH_AXIS(d) corners[3 * c + d] = qn_pack_of(point[d]);
    }
    double shares[3] = {0, 0, 0}, squares[3];
    for (int s = 0; s < 8; s++) {
        const fem_trilinear_column column =
            fem_column_at((const double *)corners, QN_PACK, samples[s % 2], samples[s / 2 % 2]);
        const fem_point_metric metric = fem_column_metric(&column, samples[s / 4]);
        FEM_EACH_AXIS(d) squares[d] = square_of(metric.cofactor[d]);
        FEM_EACH_AXIS(d) shares[d] += squares[d] / (8 * (squares[0] + squares[1] + squares[2]));
    }
    const int64_t element = fem_element_number(k->spec.numbering, k->elements, x, y, z);
    FEM_EACH_AXIS(d) qn_at(k->stiffness, d, element) = shares[d];

    const fem_trilinear_column middle = fem_column_at((const double *)corners, QN_PACK, 0.5, 0.5);
    const fem_point_metric centre = fem_column_metric(&middle, 0.5);
    double direct = 0, inverse = 0;
    FEM_EACH_AXIS(d) {
        qn_pack tangent[3];
        FEM_EACH_AXIS(e)
        tangent[e] = middle.tangent[d][e] + (d < 2) * 0.5 * middle.change[d % 2][e];
        direct += square_of(tangent);
        inverse += square_of(centre.cofactor[d]);
    }
    qn_max_f64_add(distortion, sqrt(direct * inverse) / (3 * qn_pack_lane(centre.determinant, 0)));
}

typedef struct {
    fem_restriction restriction;
    fem_line_modes modes;
    int order;
    qn_const_f64_2d stiffness;
    qn_f64_1d sums;
} box_compliances_args;
QN_DECLARE_KERNEL(box_compliances);

/* The inverse of each box's diagonal, as its share of the first component. */
QN_KERNEL_2D(box_compliances, k, element, place) {
    const fem_restriction *restriction = &k->restriction;
    double mass = 1, ratio = 0;
    FEM_EACH_AXIS(d) {
        const int a = fem_lexicographic_step(k->order, qn_at(restriction->lexicographic, place), d);
        mass *= k->modes.mass[a];
        ratio += qn_at(k->stiffness, d, element) * k->modes.stiffness[a] / k->modes.mass[a];
    }
    const uint32_t entry = qn_at(restriction->entries, element, place);
    *fem_share_place(entry, qn_at(restriction->slices, fem_entry_node(entry) / FEM_SLICE),
                     k->sums.data, restriction->slots.data) =
        fem_entry_is_fixed(entry) ? 0 : 1 / (mass * ratio);
}

typedef struct {
    qn_const_f64_1d inverse_diagonal;
    qn_f64_1d sums;
    qn_f32_1d scale;
} square_scales_args, keep_scales_args;
QN_DECLARE_KERNEL(square_scales);
QN_DECLARE_KERNEL(keep_scales);

/* If each box kept only its diagonal, these scales would make the sweep Jacobi's. */
QN_KERNEL(square_scales, k, node) {
    const double sum = qn_at(k->sums, node);
    if (sum > 0) qn_at(k->sums, node) = qn_at(k->inverse_diagonal, node) / sum;
}

/* Rounding a scale leaves the sweep symmetric. */
QN_SIMD_KERNEL(keep_scales, k, node) {
    qn_at(k->scale, node) = (float)sqrt(qn_at(k->sums, node));
}

#if QN_PASS_HOST

qn_status fem_schwarz_create(const fem_system *system, const fem_restriction *restriction,
                             fem_schwarz *schwarz) {
    const fem_node_space *space = &system->space;
    const fem_mesh_layout *layout = &space->layout;
    const fem_integral integral = fem_integral_of(system->op.equation.kind);
    const int order = layout->spec.order;
    const fem_tensor_basis basis =
        fem_tensor_basis_of(order, fem_rule_of(integral), FEM_POINTS_1D(integral, order));
    *schwarz = (fem_schwarz){.system = system,
                             .restriction = restriction,
                             .modes = fem_line_modes_of(&basis, FEM_HAS_DIFFUSION(integral))};
    QN_TRY(qn_view_create(space->exec, &schwarz->scale, "Schwarz scales", QN_DEVICE,
                          space->component_stride));
    QN_TRY(qn_view_create(space->exec, &schwarz->stiffness, "Schwarz boxes",
                          QN_DEVICE | QN_UNINITIALIZED, 3,
                          restriction->elements + FEM_SCHWARZ_MOST_ELEMENTS));
    QN_TRY(qn_view_fill(space->exec, schwarz->stiffness, 1));
    double distortion = 1;
    QN_TRY(qn_reduce(space->exec, shape_elements, fem_box_shape(layout->elements), &distortion,
                     .spec = layout->spec, .elements = layout->elements,
                     .stiffness = schwarz->stiffness));
    schwarz->distortion = qn_comm_reduce_f64(space->comm, QN_OP_MAX, distortion);
    return QN_OK;
}

void fem_schwarz_free(fem_schwarz *schwarz) {
    if (!schwarz->system) return;
    qn_view_free(schwarz->system->space.exec, &schwarz->stiffness);
    qn_view_free(schwarz->system->space.exec, &schwarz->scale);
    *schwarz = (fem_schwarz){0};
}

qn_status fem_schwarz_update(const fem_schwarz *schwarz, qn_f64_1d sums) {
    const fem_node_space *space = &schwarz->system->space;
    const fem_restriction *restriction = schwarz->restriction;
    const square_scales_args scales = {schwarz->system->inverse_diagonal.ro, sums, schwarz->scale};
    QN_TRY(qn_view_fill(space->exec, sums, 0));
    QN_TRY(qn_launch(space->exec, box_compliances,
                     qn_range_2d(restriction->elements, restriction->entries.extent[1]),
                     .restriction = *restriction, .modes = schwarz->modes,
                     .order = space->lattice.order, .stiffness = schwarz->stiffness.ro,
                     .sums = sums));
    QN_TRY(fem_restriction_add_shares(space->exec, restriction, sums));
    QN_TRY(fem_space_complete(space, sums));
    QN_TRY(qn_launch_with(space->exec, square_scales, restriction->owned_nodes, scales));
    QN_TRY(fem_space_share(space, sums));
    return qn_launch_with(space->exec, keep_scales, space->fixture->used_nodes, scales);
}

#endif
