#include "runs/sizes.h"

#include <inttypes.h>
#include <stdio.h>

#include "mesh/points.h"
#include "solvers/spectrum.h"

enum { WORD = sizeof(double), INDEX = sizeof(int32_t) };

/* Entries that each element adds to the matrix of one axis. */
static int64_t entries_along(int order) {
    return (int64_t)order * (order + 2);
}

int64_t fem_matrix_entries(const fem_mesh_spec *mesh) {
    int64_t entries = 1;
    for (int axis = 0; axis < 3; axis++)
        entries *= entries_along(mesh->order) * mesh->elements[axis] + 1;
    return entries;
}

int64_t fem_dof_count(const fem_settings *settings) {
    return qn_box_volume(fem_mesh_nodes(&settings->mesh)) * fem_components_of(settings->problem);
}

typedef struct {
    double nodes, ghosts, elements, entries, vector, edges;
} level_size;

/* With ghosts, it allows for them on all six faces. */
static level_size size_level(const double elements[3], int order, bool has_ghosts) {
    level_size size = {.nodes = 1, .elements = 1, .entries = 1};
    double side[3], inner = 1;
    for (int axis = 0; axis < 3; axis++) {
        side[axis] = order * elements[axis] + 1;
        size.nodes *= side[axis];
        size.elements *= elements[axis];
        size.entries *= (double)entries_along(order) * elements[axis] + 1;
        size.edges += side[axis];
        inner *= fmax(side[axis] - 2 * order - 1, 0);
    }
    size.ghosts = has_ghosts ? size.nodes - inner : 0;
    size.vector = fem_space_length(side, order);
    return size;
}

static double halo_bytes(const level_size *size) {
    return size->ghosts * (2 * WORD + 6 * INDEX);
}

static double fixture_bytes(const level_size *size, int order) {
    return size->nodes * 3 * (WORD + INDEX) +
           size->elements * fem_element_node_count(order) * INDEX + halo_bytes(size);
}

static double operator_bytes(const level_size *size, int order, fem_operator_form form) {
    const double per_edge_node = 12 * WORD;
    switch (form) {
    case FEM_FORM_CSR: return size->entries * (WORD + INDEX) + size->vector * WORD;
    case FEM_FORM_DIAGONALS: return size->vector * fem_diagonal_count(order) * WORD;
    case FEM_FORM_QUADRATURE: return size->vector * 8 * WORD + size->edges * per_edge_node;
    default: return size->edges * per_edge_node;
    }
}

static level_size size_share(const fem_mesh_layout *layout) {
    double elements[3];
    for (int axis = 0; axis < 3; axis++)
        elements[axis] = (double)qn_box_length(layout->elements, axis);
    return size_level(elements, layout->spec.order, layout->gathered < layout->ranks);
}

/* A transfer's blended lines, and the lists and buffers of its exchange. */
static double transfer_bytes(const fem_mesh_layout *fine, const fem_mesh_layout *coarse,
                             const level_size *size) {
    const double per_node = 2 * WORD + 6 * INDEX;
    const qn_box patch = fem_layout_nodes(coarse, FEM_PATCH);
    const double lines = (double)qn_box_length(patch, 1) * (double)qn_box_length(patch, 2);
    const double halfway = lines * (double)qn_box_length(fine->used, 0) * WORD;
    if (coarse->gathered == fine->gathered) return halfway + size->ghosts * per_node;
    return halfway + fmax(size->nodes, lines * (double)qn_box_length(patch, 0)) * per_node;
}

static double multigrid_bytes(qn_backend backend, const fem_settings *settings,
                              const fem_mesh_layout *finest) {
    const fem_equation equation = {.kind = settings->problem};
    const fem_operator_form form =
        fem_operator_form_of(fem_multigrid_coarse_kind(settings->storage, equation.kind), equation);
    fem_hierarchy meshes;
    /* Too little memory for this shows again when the levels are made. */
    (void)fem_hierarchy_create(backend, finest, &meshes);
    double bytes = fem_mesh_is_skewed(&finest->spec)
                       ? FEM_LANCZOS_VECTORS * size_share(finest).vector * WORD
                       : 0;
    for (int l = 1; l < meshes.levels; l++) {
        const fem_mesh_layout *level = &meshes.level[l];
        const level_size size = size_share(level);
        bytes += operator_bytes(&size, 1, form) + 4 * size.vector * WORD + size.edges * 12 * WORD +
                 transfer_bytes(level - 1, level, &size);
        /* Its tables last only for the assembly, but a gathered level may be a rank's largest. */
        if (level->gathered > level[-1].gathered) bytes += fixture_bytes(&size, 1);
    }
    fem_hierarchy_free(&meshes);
    return bytes;
}

/* The problem that p-multigrid leaves to the levels in lattice order. */
static fem_settings hex8_settings(const fem_settings *settings) {
    fem_settings hex8 = {.mesh = settings->mesh,
                         .problem = fem_lattice_problem(settings->problem),
                         .storage = FEM_OPERATOR_STORED};
    hex8.mesh.order = 1;
    hex8.mesh.numbering = FEM_LEXICOGRAPHIC;
    return hex8;
}

/* The tables that are dropped after a level's set-up count only if they outweigh Lanczos's vectors.
 */
static double p_multigrid_bytes(qn_backend backend, const fem_settings *settings,
                                const fem_mesh_layout *finest) {
    const fem_p_plan plan = fem_p_plan_for(settings->problem, settings->mesh.order);
    const fem_tensor_method method = {.integral = fem_integral_of(plan.between),
                                      .recomputed = true};
    const int components = fem_components_of(settings->problem);
    fem_mesh_spec spec = settings->mesh;
    double kept = 0, passing = 0;
    for (int l = 0; l < plan.levels; l++) {
        spec.order = plan.order[l];
        const fem_mesh_layout layout = fem_layout_of(&spec, finest->rank, finest->ranks);
        const level_size size = size_share(&layout);
        const double vector = components * (size.nodes + 2 * FEM_NUMBERED_UNIT) * WORD;
        const bool smoothed = l < plan.smoothed;
        if (l > 0) kept += (smoothed ? 4 : 2) * vector + size.nodes * INDEX + halo_bytes(&size);
        if (l > 0 || (smoothed && settings->storage == FEM_OPERATOR_CSR)) {
            kept += fem_tensor_bytes(method, &spec, components, size.elements, size.nodes);
            passing = fmax(passing, fixture_bytes(&size, spec.order) +
                                        size.nodes * (FEM_MOST_SHARERS + 1) * INDEX);
        }
        if (!smoothed) continue;
        kept += size.nodes * sizeof(float) + size.elements * 3 * WORD;
        passing = fmax(passing, FEM_LANCZOS_VECTORS * vector);
    }
    if (plan.smoothed == plan.levels) return kept + passing;
    const fem_settings hex8 = hex8_settings(settings);
    const fem_mesh_layout layout = fem_layout_of(&hex8.mesh, finest->rank, finest->ranks);
    const level_size size = size_share(&layout);
    return kept + fmax(passing, fixture_bytes(&size, 1)) + 4 * size.vector * WORD +
           operator_bytes(&size, 1, FEM_FORM_DIAGONALS) + halo_bytes(&size) +
           multigrid_bytes(backend, &hex8, &layout);
}

fem_rank_needs fem_needs_of_rank(qn_backend backend, const fem_settings *settings,
                                 const fem_mesh_layout *layout) {
    const int order = settings->mesh.order, corners = fem_element_node_count(order);
    const level_size size = size_share(layout);
    fem_rank_needs needs = {.device_bytes = fixture_bytes(&size, order) + size.nodes * WORD,
                            .largest_index = size.vector};
    /* Copies from the device, in the file's types, and again in the order of global ids. */
    needs.output_bytes = fixture_bytes(&size, order) + size.nodes * 14 * WORD +
                         size.elements * (3 * corners + 5) * WORD;
    if (settings->problem == FEM_PROBLEM_FIXTURE) return needs;

    const fem_operator_form form =
        fem_operator_form_of(settings->storage, fem_equation_of(settings->problem));
    const int vectors[] = {
        [FEM_PRECOND_NONE] = 6, [FEM_PRECOND_JACOBI] = 7, [FEM_PRECOND_MULTIGRID] = 8};
    const double workset = size.elements / 4 * (corners + 1) * INDEX;
    needs.device_bytes += operator_bytes(&size, order, form) + workset +
                          vectors[settings->precond] * size.vector * WORD +
                          (double)settings->cg.most * WORD;
    if (settings->precond == FEM_PRECOND_MULTIGRID)
        needs.device_bytes += layout->spec.numbering == FEM_LEXICOGRAPHIC
                                  ? multigrid_bytes(backend, settings, layout)
                                  : p_multigrid_bytes(backend, settings, layout);
    return needs;
}

qn_status fem_require_room(qn_app *app, const fem_settings *settings) {
    const int64_t *count = settings->mesh.elements;
    char what[96];
    snprintf(what, sizeof what, "a mesh of %" PRId64 " x %" PRId64 " x %" PRId64 " elements",
             count[0], count[1], count[2]);
    const fem_mesh_layout layout = fem_layout_of(&settings->mesh, app->rank, app->ranks);
    const fem_rank_needs needs = fem_needs_of_rank(qn_exec_backend(app->exec), settings, &layout);
    QN_TRY(qn_require_memory(app, what, needs.device_bytes, app->fields ? needs.output_bytes : 0));
    const double largest = qn_comm_reduce_f64(app->comm, QN_OP_MAX, needs.largest_index);
    if (largest <= INT32_MAX) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "%s gives one rank %.3g nodes, and the limit is %d; use more ranks", what,
                   largest, INT32_MAX);
}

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
    const fem_settings hex8 = hex8_settings(settings);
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
