#include "runs/study.h"

#include <inttypes.h>
#include <stdio.h>

#include <quern/report.h>

#include "mesh/points.h"

const char *const fem_problem_names[] = {"minife", "fenl", "manufactured", "fixture", "bp1",
                                         "bp2",    "bp3",  "bp4",          "bp5",     "bp6"};
const char *const fem_operator_names[] = {"csr",  "sliced", "stored",
                                          "free", "tensor", "recomputed"};
const char *const fem_precond_names[] = {"none", "jacobi", "multigrid"};
const char *const fem_decomposition_names[] = {"node", "elem"};

static qn_status refuse_mismatches(const fem_settings *settings) {
    const fem_mesh_spec *mesh = &settings->mesh;
    const char *problem = fem_problem_names[settings->problem];
    if (fem_is_bake_off(settings->problem)) {
        if (fem_mesh_has_bubble(mesh))
            return qn_fail(QN_BAD_INPUT, "problem %s takes no bubble; deform it with kershaw",
                           problem);
        if (settings->storage < FEM_OPERATOR_FREE)
            return qn_fail(QN_BAD_INPUT, "problem %s is matrix-free; use operator tensor, not %s",
                           problem, fem_operator_names[settings->storage]);
        return QN_OK;
    }
    if (mesh->order > FEM_MAX_ORDER)
        return qn_fail(QN_BAD_INPUT, "problem %s has order 1 or 2; order %d is for bp1 to bp6",
                       problem, mesh->order);
    if (settings->problem == FEM_PROBLEM_FIXTURE) return QN_OK;
    if (settings->recomputed)
        return qn_fail(QN_BAD_INPUT, "geometry recomputed is for bp1 to bp6, not for problem %s",
                       problem);
    if (settings->storage == FEM_OPERATOR_STORED && mesh->numbering == FEM_SHUFFLED)
        return qn_fail(QN_BAD_INPUT, "operator stored needs the nodes in order; for a shuffled "
                                     "mesh use csr, sliced or tensor");
    return QN_OK;
}

static qn_status refuse_for_vendor(const fem_settings *settings) {
    const fem_vendor *vendor = settings->vendor;
    if (!vendor || settings->storage == FEM_OPERATOR_CSR ||
        (settings->storage == FEM_OPERATOR_SLICED && vendor->takes_slices))
        return QN_OK;
    return qn_fail(QN_BAD_INPUT, "the %s variant is not available for operator %s; use csr%s",
                   vendor->name, fem_operator_names[settings->storage],
                   vendor->takes_slices ? " or sliced" : "");
}

qn_status fem_settle(fem_settings *settings) {
    fem_mesh_spec *mesh = &settings->mesh;
    if (mesh->order == 0)
        return qn_fail(QN_BAD_INPUT, "there is no mesh; put 'mesh NX NY NZ' before run");
    QN_TRY(refuse_mismatches(settings));
    if (settings->problem == FEM_PROBLEM_FIXTURE) return QN_OK;
    QN_TRY(refuse_for_vendor(settings));
    const bool shuffled = mesh->numbering == FEM_SHUFFLED;
    const bool has_lattice_form =
        !fem_is_bake_off(settings->problem) && !fem_mesh_is_skewed(mesh) && !shuffled;
    if (settings->storage == FEM_OPERATOR_FREE && !has_lattice_form)
        settings->storage = FEM_OPERATOR_TENSOR;
    if (settings->recomputed) settings->storage = FEM_OPERATOR_RECOMPUTED;
    if (settings->storage >= FEM_OPERATOR_TENSOR && !shuffled) mesh->numbering = FEM_BY_ENTITY;
    return QN_OK;
}

void fem_run_release(qn_exec *exec, fem_run *run) {
    fem_cg_free(&run->cg);
    qn_view_free(exec, &run->field);
    qn_view_free(exec, &run->state);
    qn_view_free(exec, &run->load);
    fem_fixture_free(exec, &run->system.fixture);
    fem_system_free(&run->system);
    *run = (fem_run){.settings = run->settings};
}

void fem_describe_mesh(qn_app *app, const fem_settings *settings) {
    const fem_mesh_spec *mesh = &settings->mesh;
    const int64_t *count = mesh->elements, nodes = qn_box_volume(fem_mesh_nodes(mesh));
    char element[16], shape[48] = "";
    snprintf(element, sizeof element, "hex%d", fem_element_node_count(mesh->order));
    if (fem_mesh_is_skewed(mesh)) snprintf(shape, sizeof shape, " kershaw %g", mesh->kershaw);
    const char *shuffled = mesh->numbering == FEM_SHUFFLED ? " shuffled" : "";
    const char *problem = fem_problem_names[settings->problem];
    const char *cut = fem_decomposition_names[mesh->decompose];
    qn_print(app,
             "Problem %s: %" PRId64 " x %" PRId64 " x %" PRId64 " %s elements, %" PRId64
             "%s nodes,%s%s decomposed by %s\n",
             problem, count[0], count[1], count[2], element, nodes, shuffled, shape,
             *shape ? "," : "", cut);

    char method[64] = "";
    if (settings->problem != FEM_PROBLEM_FIXTURE)
        snprintf(method, sizeof method, " %s %s", fem_operator_names[settings->storage],
                 fem_precond_names[settings->precond]);
    qn_note(app, "case", "%s %" PRId64 "x%" PRId64 "x%" PRId64 " %s%s%s %s%s", problem, count[0],
            count[1], count[2], element, shape, shuffled, cut, method);
    qn_note(app, "precision", "double");
    qn_note(app, "nodes", "%" PRId64, nodes);
}
