#include "runs/sizes.h"

#include <inttypes.h>
#include <stdio.h>

#include <quern/items.h>

#include "mesh/points.h"
#include "operators/tensor/cpu.h"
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
    double side[3];
} level_size;

/* With ghosts, it allows for them on all six faces. */
static level_size size_level(const double elements[3], int order, bool has_ghosts) {
    level_size size = {.nodes = 1, .elements = 1, .entries = 1};
    double *side = size.side, inner = 1;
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

/* The fixture's three tables, which a bake-off run drops once it has its operator. */
static double table_bytes(const level_size *size, int order) {
    return size->nodes * 3 * (WORD + INDEX) +
           size->elements * fem_element_node_count(order) * INDEX;
}

static double fixture_bytes(const level_size *size, int order) {
    return table_bytes(size, order) + halo_bytes(size);
}

/* A restriction lists each node's elements while it is made. */
static double sharer_bytes(const level_size *size) {
    return size->nodes * (FEM_MOST_SHARERS + 1) * INDEX;
}

static double numbered_vector_bytes(const level_size *size, int components) {
    return components * (size->nodes + 2 * FEM_NUMBERED_UNIT) * WORD;
}

/* Of the tuned form, which takes no less than the portable one. */
static double tensor_bytes(qn_backend backend, int threads, fem_tensor_method method,
                           const fem_mesh_spec *spec, int components, const level_size *size) {
    const double bytes = fem_tensor_bytes(method, spec, components, size->elements, size->nodes);
    if (backend == QN_BACKEND_CUDA) return bytes + fem_gpu_plan_bytes(method, spec, size->elements);
    return bytes + fem_cpu_plan_bytes(spec, components, threads, size->elements, size->nodes);
}

static double operator_bytes(const level_size *size, int order, fem_operator_form form) {
    const double per_edge_node = 12 * WORD;
    switch (form) {
    case FEM_FORM_DIAGONALS: return size->vector * fem_diagonal_count(order) * WORD;
    case FEM_FORM_QUADRATURE: return size->vector * 8 * WORD + size->edges * per_edge_node;
    default: return size->edges * per_edge_node;
    }
}

static bool shares_columns(const fem_settings *settings) {
    return settings->mesh.numbering == FEM_LEXICOGRAPHIC && !settings->vendor;
}

double fem_sliced_index_bytes(const fem_settings *settings) {
    return shares_columns(settings) ? (double)INDEX / FEM_SLICE_ROWS : INDEX;
}

/* A slice is as wide as its longest row. In lattice order, lines of hex27 nodes have long and short
 * rows by turns, and so have planes; a slice that spans two has both. */
static double slice_values(const fem_mesh_spec *mesh, const level_size *size) {
    const double widest = 2 * mesh->order + 1, mean = mesh->order + 2;
    const bool in_order = mesh->numbering == FEM_LEXICOGRAPHIC;
    double width = 1, stride = 1;
    for (int axis = 0; axis < 3; stride *= size->side[axis++]) {
        const double spanning = in_order ? fmin(FEM_SLICE_ROWS / stride, 1) : 1;
        width *= mean + (widest - mean) * spanning;
    }
    return width * (size->nodes + FEM_SLICE_ROWS);
}

static double stored_entries(const fem_settings *settings, const level_size *size) {
    return settings->storage == FEM_OPERATOR_SLICED ? slice_values(&settings->mesh, size)
                                                    : size->entries;
}

/* With its values, and with what a vendor adds. */
static double sparse_bytes(const fem_settings *settings, const level_size *size) {
    const bool sliced = settings->storage == FEM_OPERATOR_SLICED;
    const double entries = stored_entries(settings, size);
    const double offsets = size->vector * (sliced ? 2.0 / FEM_SLICE_ROWS : 1);
    const double index = sliced ? fem_sliced_index_bytes(settings) : INDEX;
    const double bytes = entries * (WORD + index) + offsets * WORD;
    if (!settings->vendor) return bytes + size->vector / FEM_SLICE_ROWS * 2 * INDEX;
    return bytes + entries * settings->vendor->entry_bytes + offsets * INDEX +
           2 * size->vector * WORD;
}

static level_size size_share(const fem_mesh_layout *layout) {
    double elements[3];
    for (int axis = 0; axis < 3; axis++)
        elements[axis] = (double)qn_box_length(layout->elements, axis);
    return size_level(elements, layout->spec.order, layout->gathered < layout->ranks);
}

/* A transfer's blended lines and taps, and the lists and buffers of its exchange. */
static double transfer_bytes(const fem_mesh_layout *fine, const fem_mesh_layout *coarse,
                             const level_size *size) {
    const double per_node = 2 * WORD + 6 * INDEX;
    const qn_box patch = fem_layout_nodes(coarse, FEM_PATCH);
    const double lines = (double)qn_box_length(patch, 1) * (double)qn_box_length(patch, 2);
    const double taps = (size_share(fine).edges + size->edges) * 4 * (WORD + INDEX);
    const double local = lines * (double)qn_box_length(fine->used, 0) * WORD + taps;
    if (coarse->gathered == fine->gathered) return local + size->ghosts * per_node;
    return local + fmax(size->nodes, lines * (double)qn_box_length(patch, 0)) * per_node;
}

static double multigrid_bytes(qn_backend backend, const fem_settings *settings,
                              const fem_mesh_layout *finest) {
    const fem_equation equation = {.kind = settings->problem};
    const fem_operator_form form =
        fem_operator_form_of(fem_multigrid_coarse_kind(settings->storage, equation.kind), equation);
    fem_hierarchy meshes;
    /* Too little memory for this shows again when the levels are made. */
    (void)fem_hierarchy_create(backend, finest, &meshes);
    double bytes = 0, peak = 0;
    for (int l = 1; l < meshes.levels; l++) {
        const fem_mesh_layout *level = &meshes.level[l];
        const level_size size = size_share(level);
        bytes += operator_bytes(&size, 1, form) + 4 * size.vector * WORD + size.edges * 12 * WORD +
                 transfer_bytes(level - 1, level, &size);
        peak = fmax(peak, bytes + fixture_bytes(&size, 1)); /* its tables last for its assembly */
    }
    fem_hierarchy_free(&meshes);
    if (fem_smoother_for(&finest->spec).guessed)
        bytes += FEM_LANCZOS_VECTORS * size_share(finest).vector * WORD;
    return fmax(bytes, peak);
}

fem_settings fem_hex8_settings(const fem_settings *settings) {
    fem_settings hex8 = {.mesh = settings->mesh,
                         .problem = fem_lattice_problem(settings->problem),
                         .storage = FEM_OPERATOR_STORED};
    hex8.mesh.order = 1;
    hex8.mesh.numbering = FEM_LEXICOGRAPHIC;
    return hex8;
}

/* The tables that are dropped after a level's set-up count for the largest level only. */
static double p_multigrid_bytes(qn_backend backend, int threads, const fem_settings *settings,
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
        const double vector = numbered_vector_bytes(&size, components);
        const bool smoothed = l < plan.smoothed;
        if (l > 0) kept += (smoothed ? 4 : 2) * vector + size.nodes * INDEX + halo_bytes(&size);
        if (l > 0 || (smoothed && settings->storage < FEM_OPERATOR_FREE)) {
            kept += tensor_bytes(backend, threads, method, &spec, components, &size);
            passing = fmax(passing, fixture_bytes(&size, spec.order) + sharer_bytes(&size));
        }
        if (smoothed) kept += size.nodes * sizeof(float) + size.elements * 3 * WORD;
    }
    if (plan.smoothed == plan.levels) return kept + passing;
    const fem_settings hex8 = fem_hex8_settings(settings);
    const fem_mesh_layout layout = fem_layout_of(&hex8.mesh, finest->rank, finest->ranks);
    const level_size size = size_share(&layout);
    return kept + fmax(passing, fixture_bytes(&size, 1)) + 4 * size.vector * WORD +
           operator_bytes(&size, 1, FEM_FORM_DIAGONALS) + halo_bytes(&size) +
           multigrid_bytes(backend, &hex8, &layout);
}

/* Pieces of the file's rows, and copies of what a device holds. */
static double output_bytes(qn_backend backend, const fem_settings *settings, const level_size *size,
                           int ranks) {
    const int order = settings->mesh.order, components = fem_components_of(settings->problem);
    const double pieces = fmax(
        qn_items_bytes(size->nodes, (int64_t)(4 + components) * WORD, ranks),
        qn_items_bytes(size->elements, (int64_t)(1 + fem_element_node_count(order)) * WORD, ranks));
    if (backend != QN_BACKEND_CUDA && backend != QN_BACKEND_CHECK) return pieces;
    if (settings->problem == FEM_PROBLEM_FIXTURE)
        return pieces + table_bytes(size, order) + size->nodes * WORD;
    return pieces + components * size->vector * WORD + size->nodes * INDEX;
}

/* What a solve keeps beside its fixture and its operator. */
static double solver_bytes(qn_backend backend, int threads, const fem_settings *settings,
                           const fem_mesh_layout *layout, const level_size *size) {
    const int order = settings->mesh.order;
    const bool numbered = settings->mesh.numbering != FEM_LEXICOGRAPHIC;
    const double vector = numbered
                              ? numbered_vector_bytes(size, fem_components_of(settings->problem))
                              : size->vector * WORD;
    const int vectors[] = {
        [FEM_PRECOND_NONE] = 5, [FEM_PRECOND_JACOBI] = 6, [FEM_PRECOND_MULTIGRID] = 7};
    const double workset = size->elements * 0.4 * (fem_element_node_count(order) + 1) * INDEX;
    double bytes = vectors[settings->precond] * vector + (double)settings->cg.most * WORD;
    if (!fem_is_bake_off(settings->problem)) bytes += vector + workset; /* the state's */
    /* A mesh past the limit on indices is refused anyway, and its levels take seconds to find. */
    if (settings->precond != FEM_PRECOND_MULTIGRID || size->vector > INT32_MAX) return bytes;
    return bytes + (numbered ? p_multigrid_bytes(backend, threads, settings, layout)
                             : multigrid_bytes(backend, settings, layout));
}

/* The peak comes while the operator is made, or in the solve. */
static double solve_bytes(qn_backend backend, int threads, const fem_settings *settings,
                          const fem_mesh_layout *layout, const level_size *size) {
    const fem_mesh_spec *mesh = &settings->mesh;
    const fem_operator_form form =
        fem_operator_form_of(settings->storage, fem_equation_of(settings->problem));
    const bool numbered = mesh->numbering != FEM_LEXICOGRAPHIC;
    double kept = operator_bytes(size, mesh->order, form), making = 0;
    if (form == FEM_FORM_TENSOR) {
        const fem_tensor_method method = {.integral = fem_integral_of(settings->problem),
                                          .recomputed = settings->recomputed};
        kept = tensor_bytes(backend, threads, method, mesh, fem_components_of(settings->problem),
                            size);
        making = fmax(kept, sharer_bytes(size) +
                                size->elements * fem_element_node_count(mesh->order) * INDEX);
    } else if (fem_form_is_sparse(form)) {
        kept = sparse_bytes(settings, size);
        making = size->entries * INDEX + size->vector * WORD +
                 numbered * fem_graph_work_bytes(mesh->order, size->elements, size->nodes);
    }
    const double tables = table_bytes(size, mesh->order);
    kept += solver_bytes(backend, threads, settings, layout, size) +
            !fem_is_bake_off(settings->problem) * tables;
    /* Numbered spaces fill up their packs and slices, and have short lists that are not counted. */
    return (numbered ? 1.05 : 1) *
           (halo_bytes(size) + size->nodes * INDEX + fmax(making + tables, kept));
}

fem_rank_needs fem_needs_of_rank(qn_backend backend, int threads, const fem_settings *settings,
                                 const fem_mesh_layout *layout) {
    const level_size size = size_share(layout);
    const double for_fixture =
        fixture_bytes(&size, settings->mesh.order) + size.nodes * (WORD + INDEX);
    return (fem_rank_needs){.device_bytes =
                                settings->problem == FEM_PROBLEM_FIXTURE
                                    ? for_fixture
                                    : solve_bytes(backend, threads, settings, layout, &size),
                            .output_bytes = output_bytes(backend, settings, &size, layout->ranks),
                            .largest_index = size.vector};
}

static bool has_restriction(const fem_settings *settings) {
    return settings->problem != FEM_PROBLEM_FIXTURE &&
           settings->mesh.numbering != FEM_LEXICOGRAPHIC &&
           (settings->storage >= FEM_OPERATOR_TENSOR || settings->precond == FEM_PRECOND_MULTIGRID);
}

static qn_status limit_count(qn_app *app, const char *what, double count, const char *things,
                             int32_t limit) {
    const double largest = qn_comm_reduce_f64(app->comm, QN_OP_MAX, count);
    if (largest <= limit) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s gives one rank %.10g %s, and the limit is %d; use more ranks",
                   what, largest, things, limit);
}

qn_status fem_require_room(qn_app *app, const fem_settings *settings) {
    const int64_t *count = settings->mesh.elements;
    char what[96];
    snprintf(what, sizeof what, "a mesh of %" PRId64 " x %" PRId64 " x %" PRId64 " elements",
             count[0], count[1], count[2]);
    const fem_mesh_layout layout = fem_layout_of(&settings->mesh, app->rank, app->ranks);
    const level_size size = size_share(&layout);
    if (has_restriction(settings))
        QN_TRY(limit_count(app, what, size.nodes, "nodes", (1 << FEM_NODE_BITS) - 1));
    if (settings->vendor && settings->problem != FEM_PROBLEM_FIXTURE)
        QN_TRY(limit_count(app, what, stored_entries(settings, &size), "entries for the library",
                           INT32_MAX));
    const fem_rank_needs needs = fem_needs_of_rank(qn_exec_backend(app->exec),
                                                   qn_exec_threads(app->exec), settings, &layout);
    QN_TRY(qn_require_memory(app, what, needs.device_bytes, app->fields ? needs.output_bytes : 0));
    return limit_count(app, what, needs.largest_index, "nodes", INT32_MAX);
}
