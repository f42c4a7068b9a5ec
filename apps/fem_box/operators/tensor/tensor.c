#include "operators/tensor/tensor.h"

#include "mesh/points.h"

fem_integral fem_integral_of(fem_problem_kind kind) {
    if (fem_is_bake_off(kind)) return (fem_integral)((kind - FEM_PROBLEM_BP1) / 2);
    return kind == FEM_PROBLEM_FENL ? FEM_LEAN_REACTION : FEM_LEAN_DIFFUSION;
}

#if QN_HAVE_CUDA
static bool is_tuned_for_gpu(const fem_tensor_operator *tensor) {
    return tensor->data.method.tuned && qn_exec_backend(tensor->space->exec) == QN_BACKEND_CUDA;
}
#endif

static qn_status make_plan(fem_tensor_operator *tensor) {
#if QN_HAVE_CUDA
    if (is_tuned_for_gpu(tensor)) return fem_gpu_plan_create(tensor, &tensor->gpu);
#endif
    return fem_cpu_plan_create(tensor, &tensor->cpu);
}

qn_status fem_tensor_create(const fem_node_space *space, fem_tensor_method method,
                            fem_tensor_operator *tensor) {
    qn_exec *exec = space->exec;
    const int order = space->lattice.order;
    *tensor = (fem_tensor_operator){
        .space = space,
        .data = {.method = method, .order = order, .components = space->components},
        .basis = fem_tensor_basis_of(order, fem_rule_of(method.integral),
                                     FEM_POINTS_1D(method.integral, order))};
    tensor->halved = fem_halve_basis(&tensor->basis);
    QN_TRY(qn_view_create(exec, &tensor->basis_copy, "basis", QN_DEVICE, sizeof tensor->basis));
    QN_TRY(qn_copy_bytes(exec, tensor->basis_copy.data, QN_DEVICE, &tensor->basis, QN_HOST,
                         sizeof tensor->basis));
    tensor->data.basis = (const void *)tensor->basis_copy.data;

    int batch = fem_pack_width(exec);
#if QN_HAVE_CUDA
    if (is_tuned_for_gpu(tensor)) batch = fem_gpu_batch(method, order);
#endif
    QN_TRY(fem_restriction_create(space, &tensor->data.restriction));
    QN_TRY(fem_geometry_create(tensor, batch));
    QN_TRY(qn_view_create(exec, &tensor->energies, "element energies", QN_DEVICE,
                          tensor->data.geometry.nodes.extent[0]));
    if (method.tuned) QN_TRY(make_plan(tensor));
    return fem_tensor_linearise(tensor, (qn_const_f64_1d){0});
}

void fem_tensor_free(fem_tensor_operator *tensor) {
    if (!tensor->space) return;
    qn_exec *exec = tensor->space->exec;
    fem_cpu_plan_free(exec, tensor->cpu);
    qn_view_free(exec, &tensor->gpu.entries);
    qn_view_free(exec, &tensor->gpu.schedule);
    qn_view_free(exec, &tensor->gpu.energies);
    fem_restriction_free(exec, &tensor->data.restriction);
    qn_view_free(exec, &tensor->data.geometry.nodes);
    qn_view_free(exec, &tensor->data.geometry.factors);
    qn_view_free(exec, &tensor->basis_copy);
    qn_view_free(exec, &tensor->energies);
    *tensor = (fem_tensor_operator){0};
}

qn_status fem_tensor_apply(const fem_tensor_operator *tensor, fem_tensor_product product) {
    fem_tensor_form *form = tensor->data.method.tuned ? fem_tensor_cpu : fem_tensor_portable;
#if QN_HAVE_CUDA
    if (is_tuned_for_gpu(tensor)) form = fem_tensor_gpu;
#endif
    QN_TRY(form(tensor, product));
    return fem_space_complete(tensor->space, product.out);
}

qn_status fem_tensor_diagonal(const fem_tensor_operator *tensor, qn_f64_1d diagonal) {
    QN_TRY(fem_tensor_portable_diagonal(tensor, diagonal));
    return fem_space_complete(tensor->space, diagonal);
}

double fem_tensor_bytes(fem_tensor_method method, const fem_mesh_spec *spec, int components,
                        double elements, double nodes) {
    const double places = fem_element_node_count(spec->order), inner = pow(spec->order - 1, 3);
    const double points = pow(FEM_POINTS_1D(method.integral, spec->order), 3);
    const double factors = method.recomputed ? 0 : FEM_FACTORS(method.integral) * points;
    const double map = 3 * (fem_mesh_has_bubble(spec) ? places : 8);
    /* A node on a face of the rank's box has as many slots as one inside. */
    const double slots = spec->numbering == FEM_SHUFFLED
                             ? FEM_MOST_SHARERS * nodes
                             : (places - inner) * nodes / pow(spec->order, 3);
    return elements * ((factors + map + 1) * sizeof(double) + places * sizeof(uint32_t)) +
           components * slots * sizeof(double);
}

double fem_gpu_plan_bytes(fem_tensor_method method, const fem_mesh_spec *spec, double elements) {
    const double largest_batch = 64, energies_and_schedule = 1e5;
    return (elements + largest_batch) * fem_element_node_count(spec->order) * sizeof(uint32_t) +
           fem_tensor_bytes(method, spec, 0, largest_batch, 0) + energies_and_schedule;
}
