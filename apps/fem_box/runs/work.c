#include "runs/work.h"

#include "runs/sizes.h"

enum { WORD = sizeof(double), INDEX = sizeof(int32_t) };

/* The bake-off's own count: twelve contractions at most, without the gain from symmetry. */
static fem_work_model tensor_element_model(const fem_settings *settings, int order) {
    const fem_integral integral = fem_integral_of(settings->problem);
    const double p = order + 1, q = FEM_POINTS_1D(integral, order), points = q * q * q;
    const double corners = 3 * 8, flops_of_metric = 50;
    const double interpolation =
        integral == FEM_COLLOCATED_DIFFUSION ? 0 : 4 * p * q * (p * p + p * q + q * q);
    const double at_point = FEM_HAS_DIFFUSION(integral) * (12 * q + 15) + FEM_HAS_MASS(integral);
    fem_work_model work = {INDEX * p * p * p, fem_components_of(settings->problem) *
                                                  (interpolation + at_point * points)};
    work.bytes += WORD * (settings->recomputed ? corners : FEM_FACTORS(integral) * points);
    if (settings->recomputed) work.flops += flops_of_metric * points;
    return work;
}

fem_work_model fem_product_model(const fem_settings *settings, const fem_mesh_spec *mesh,
                                 fem_equation equation) {
    const double nodes = (double)qn_box_volume(fem_mesh_nodes(mesh)), width = mesh->order + 1;
    const double entries = (double)fem_matrix_entries(mesh), vectors = 2 * WORD * nodes;
    const double elements = (double)(mesh->elements[0] * mesh->elements[1] * mesh->elements[2]);
    switch (fem_operator_form_of(settings->storage, equation)) {
    case FEM_FORM_CSR:
        return (fem_work_model){vectors + (WORD + INDEX) * entries + WORD * nodes, 2 * entries};
    case FEM_FORM_SLICED: /* without the fillers */
        return (fem_work_model){vectors + (WORD + fem_sliced_index_bytes(settings)) * entries,
                                2 * entries};
    case FEM_FORM_DIAGONALS:
        return (fem_work_model){vectors + WORD * (entries + nodes) / 2, 2 * entries};
    case FEM_FORM_SEPARABLE: /* seven products with a banded matrix */
        return (fem_work_model){vectors, 7 * 2 * (mesh->order + 2) * nodes};
    case FEM_FORM_TENSOR: {
        const fem_work_model element = tensor_element_model(settings, mesh->order);
        return (fem_work_model){fem_components_of(equation.kind) * vectors +
                                    elements * element.bytes,
                                elements * element.flops};
    }
    default: /* twelve contractions, and three more for the state */
        return (fem_work_model){vectors + equation.reacts * WORD * nodes,
                                (12 + 3 * equation.reacts) * 2 * pow(width, 4) * elements};
    }
}

static void add_work(fem_work_model *sum, double times, fem_work_model work) {
    sum->bytes += times * work.bytes;
    sum->flops += times * work.flops;
}

static fem_work_model multigrid_model(const fem_settings *settings) {
    const fem_work_model sweep = {5 * WORD, 4}, first_sweep = {3 * WORD, 2},
                         transfers = {4 * WORD, 12};
    const fem_mesh_layout whole = fem_layout_of(&settings->mesh, 0, 1);
    fem_equation equation = fem_equation_of(settings->problem);
    fem_work_model sum = {0};
    fem_settings level = *settings;
    fem_hierarchy meshes;
    (void)fem_hierarchy_create(QN_BACKEND_SERIAL, &whole, &meshes);
    for (int l = 0; l < meshes.levels; l++) {
        const fem_mesh_spec *spec = &meshes.level[l].spec;
        const bool more = l + 1 < meshes.levels;
        const double nodes = (double)qn_box_volume(fem_mesh_nodes(spec));
        const int sweeps = 2 * fem_smoother_for(spec).sweeps - 1;
        add_work(&sum, sweeps + more, fem_product_model(&level, spec, equation));
        add_work(&sum, sweeps * nodes, sweep);
        add_work(&sum, nodes, first_sweep);
        add_work(&sum, more * nodes, transfers);
        level.storage = fem_multigrid_coarse_kind(settings->storage, equation.kind);
        equation.reacts = false;
    }
    fem_hierarchy_free(&meshes);
    return sum;
}

/* A Schwarz sweep reads three vectors, the scales and the table, and makes six contractions. */
static fem_work_model p_multigrid_model(const fem_settings *settings, const fem_p_multigrid *mg) {
    const fem_work_model sweep = {4 * WORD + sizeof(float), 5}, transfers = {4 * WORD, 2};
    const int components = fem_components_of(settings->problem);
    const bool corrected = mg->plan.smoothed < mg->plan.levels;
    fem_settings level = *settings;
    fem_work_model sum = {0};
    for (int l = 0; l < mg->plan.smoothed; l++) {
        level.mesh.order = mg->plan.order[l];
        const int64_t *count = level.mesh.elements;
        const double width = level.mesh.order + 1, dofs = (double)fem_dof_count(&level);
        const double places = (double)(count[0] * count[1] * count[2]) * pow(width, 3);
        const int sweeps = (1 + corrected) * mg->level[l].smoothing.sweeps;
        add_work(&sum, sweeps - 1 + corrected,
                 fem_product_model(&level, &level.mesh, fem_equation_of(level.problem)));
        add_work(&sum, sweeps * dofs, sweep);
        add_work(&sum, corrected * dofs, transfers);
        add_work(&sum, (sweeps + corrected) * places,
                 (fem_work_model){INDEX, components * 12 * width});
        level.problem = mg->plan.between;
        level.recomputed = true;
    }
    const fem_settings hex8 = fem_hex8_settings(settings);
    if (corrected) add_work(&sum, components, multigrid_model(&hex8));
    return sum;
}

fem_work_model fem_iteration_model(const fem_settings *settings, const fem_preconditioner *cycle) {
    const fem_work_model cg_passes = {8 * WORD, 10}, scaling = {2 * WORD, 3};
    const double dofs = (double)fem_dof_count(settings);
    fem_work_model sum =
        fem_product_model(settings, &settings->mesh, fem_equation_of(settings->problem));
    add_work(&sum, dofs, cg_passes);
    if (settings->precond == FEM_PRECOND_JACOBI) add_work(&sum, dofs, scaling);
    if (settings->precond != FEM_PRECOND_MULTIGRID) return sum;
    add_work(&sum, 1,
             settings->mesh.numbering == FEM_LEXICOGRAPHIC
                 ? multigrid_model(settings)
                 : p_multigrid_model(settings, &cycle->p));
    return sum;
}

double fem_minife_flops(const fem_mesh_spec *mesh, int64_t iterations) {
    const double n = (double)(mesh->elements[0] * mesh->elements[1] * mesh->elements[2]);
    const double count = (double)iterations;
    return 2 * (double)fem_matrix_entries(mesh) * (count + 1) + 4 * n * count +
           3 * n * (3 * count + 2);
}
