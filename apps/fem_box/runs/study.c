#include "runs/study.h"

#include <inttypes.h>
#include <stdio.h>

#include <quern/report.h>

const char *const fem_problem_names[] = {"minife", "fenl", "manufactured", "fixture"};
const char *const fem_operator_names[] = {"csr", "stored", "free"};
const char *const fem_precond_names[] = {"none", "jacobi", "multigrid"};
const char *const fem_decomposition_names[] = {"node", "elem"};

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
    const char *element = mesh->order == 1 ? "hex8" : "hex27";
    const char *problem = fem_problem_names[settings->problem];
    const char *cut = fem_decomposition_names[mesh->decompose];
    qn_print(app,
             "Problem %s: %" PRId64 " x %" PRId64 " x %" PRId64 " %s elements, %" PRId64
             " nodes, decomposed by %s\n",
             problem, count[0], count[1], count[2], element, nodes, cut);

    char method[64] = "";
    if (settings->problem != FEM_PROBLEM_FIXTURE)
        snprintf(method, sizeof method, " %s %s", fem_operator_names[settings->storage],
                 fem_precond_names[settings->precond]);
    qn_note(app, "case", "%s %" PRId64 "x%" PRId64 "x%" PRId64 " %s %s%s", problem, count[0],
            count[1], count[2], element, cut, method);
    qn_note(app, "precision", "double");
    qn_note(app, "nodes", "%" PRId64, nodes);
}
