#include "commands/commands.h"

#include "mesh/points.h"

#define READ_CHOICE(args, what, names) qn_arg_choice_of(args, what, names, QN_COUNT_OF(names))

static fem_settings *settings_of(void *state) {
    return &((fem_study *)state)->settings;
}

fem_settings fem_default_settings(void) {
    return (fem_settings){.problem = FEM_PROBLEM_MINIFE,
                          .storage = FEM_OPERATOR_FREE,
                          .precond = FEM_PRECOND_MULTIGRID,
                          .cg = {.tolerance = 1e-9, .most = 10000},
                          .newton = {.tolerance = 1e-10, .most = 10},
                          .print_every = 20};
}

/* The map folds over from 3 sqrt(3) on. The original fixture keeps its factors in single precision.
 */
static double read_bubble(qn_args *args) {
    return (float)qn_arg_real_in(args, "bubble factor", -5.196, 5.196);
}

qn_status fem_command_mesh(void *state, qn_args *args) {
    const char *const counts[3] = {"nx", "ny", "nz"};
    fem_mesh_spec mesh = {.order = 1, .decompose = FEM_DECOMPOSE_NODE};
    for (int axis = 0; axis < 3; axis++)
        mesh.elements[axis] = qn_arg_int(args, counts[axis], 1, FEM_MAX_ELEMENTS);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "order")) {
            mesh.order = (int)qn_arg_int(args, "order", 1, FEM_MAX_TENSOR_ORDER);
        } else if (qn_arg_is(args, "decompose")) {
            mesh.decompose = READ_CHOICE(args, "decomposition", fem_decomposition_names);
        } else if (qn_arg_is(args, "bubble")) {
            for (int axis = 0; axis < 3; axis++) mesh.bubble[axis] = read_bubble(args);
        } else if (qn_arg_is(args, "kershaw")) {
            mesh.kershaw = qn_arg_real_in(args, "kershaw's epsilon", 1e-3, 1);
        } else if (qn_arg_is(args, "shuffle")) {
            mesh.numbering = qn_arg_yes_no(args, "shuffle") ? FEM_SHUFFLED : FEM_LEXICOGRAPHIC;
        } else {
            qn_arg_unknown(args, "keyword");
        }
    }
    if (fem_mesh_is_skewed(&mesh) && fem_mesh_has_bubble(&mesh))
        qn_args_fail(args, "a mesh has a bubble or the Kershaw map, not both");
    settings_of(state)->mesh = mesh;
    return qn_args_end(args);
}

qn_status fem_command_problem(void *state, qn_args *args) {
    settings_of(state)->problem = READ_CHOICE(args, "problem", fem_problem_names);
    return qn_args_end(args);
}

qn_status fem_command_operator(void *state, qn_args *args) {
    settings_of(state)->storage =
        qn_arg_choice_of(args, "operator", fem_operator_names, FEM_OPERATOR_TENSOR + 1);
    return qn_args_end(args);
}

qn_status fem_command_geometry(void *state, qn_args *args) {
    const char *const names[] = {"stored", "recomputed"};
    settings_of(state)->recomputed = READ_CHOICE(args, "geometry", names);
    return qn_args_end(args);
}

qn_status fem_command_precond(void *state, qn_args *args) {
    settings_of(state)->precond = READ_CHOICE(args, "preconditioner", fem_precond_names);
    return qn_args_end(args);
}

/* Reads `tol` or `maxit` with its value, if that comes next. */
static bool read_stopping_rule(qn_args *args, int64_t limit, fem_stopping_rule *rule) {
    if (qn_arg_is(args, "tol")) {
        rule->tolerance = qn_arg_real_in(args, "tol", 0, 1);
        if (rule->tolerance > 0 && rule->tolerance < 1e-100)
            qn_args_fail(args, "tol %g is out of reach; use 0, or at least 1e-100",
                         rule->tolerance);
    } else if (qn_arg_is(args, "maxit")) {
        rule->most = qn_arg_int(args, "maxit", 1, limit);
    } else {
        return false;
    }
    return true;
}

qn_status fem_command_cg(void *state, qn_args *args) {
    fem_settings *settings = settings_of(state);
    while (qn_args_left(args)) {
        if (read_stopping_rule(args, FEM_MAX_CG_ITERATIONS, &settings->cg)) continue;
        if (qn_arg_is(args, "print")) {
            settings->print_every = qn_arg_int(args, "print", 0, INT64_MAX);
        } else {
            qn_arg_unknown(args, "keyword");
        }
    }
    return qn_args_end(args);
}

qn_status fem_command_newton(void *state, qn_args *args) {
    while (qn_args_left(args))
        if (!read_stopping_rule(args, FEM_MAX_NEWTON_STEPS, &settings_of(state)->newton))
            qn_arg_unknown(args, "keyword");
    return qn_args_end(args);
}

qn_status fem_command_list_ranks(void *state, qn_args *args) {
    settings_of(state)->list_ranks = qn_arg_yes_no(args, "list_ranks");
    return qn_args_end(args);
}
