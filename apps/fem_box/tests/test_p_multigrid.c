/* The parts of p-multigrid, against the algebra that CG needs of them. */
#include "mesh/points.h"
#include "tests/cases.h"

typedef double node_field(const fem_node_space *space, const int64_t node[3], int component,
                          int parameter);

/* A fixed value in [-1, 1] for each node of the mesh, whichever rank has it. */
static double rough(const fem_node_space *space, const int64_t node[3], int component, int seed) {
    const int64_t n =
        seed + 3 * qn_box_number(fem_mesh_nodes(&space->layout.spec), node[0], node[1], node[2]) +
        component;
    return sin(0.7 + (double)(n * n % 100003));
}

/* Trilinear elements of this order hold it. */
static double polynomial(const fem_node_space *space, const int64_t node[3], int component,
                         int degree) {
    double at[3];
    fem_mesh_point(&space->layout.spec, node[0], node[1], node[2], at);
    return pow(0.3 + 0.5 * at[0] - 0.9 * at[1] + (0.2 + 0.1 * component) * at[2], degree);
}

/* Zero but at the owned unknowns. The caller owns it. */
static qn_f64_1d vector_of(const fem_node_space *space, node_field *field, int parameter) {
    qn_f64_1d host, vector;
    qn_i32_1d ids;
    assert_ok(fem_space_vector(space, "field", &vector));
    assert_ok(qn_view_mirror_copy(space->exec, &host, vector, QN_HOST));
    assert_ok(qn_view_mirror_copy(space->exec, &ids, space->fixture->id_at, QN_HOST));
    const qn_box box = qn_box_intersection(space->lattice.owned, space->lattice.unknown);
    for (int64_t n = 0, at[3]; n < qn_box_volume(box); n++) {
        qn_box_cell(box, n, at);
        const int32_t id = qn_at(ids, fem_lattice_index(&space->lattice, at[0], at[1], at[2]));
        for (int c = 0; c < space->components; c++)
            qn_at(host, c * space->component_stride + id) = field(space, at, c, parameter);
    }
    assert_ok(qn_view_copy(space->exec, vector, host));
    qn_view_free(space->exec, &host);
    qn_view_free(space->exec, &ids);
    return vector;
}

static void free_vectors(qn_exec *exec, qn_f64_1d *vectors, int count) {
    for (int v = 0; v < count; v++) qn_view_free(exec, &vectors[v]);
}

/* The low bits of `variant` choose the decomposition and the numbering. */
static fem_mesh_spec skewed_mesh(int order, int variant, int64_t nx, int64_t ny, int64_t nz) {
    return (fem_mesh_spec){.elements = {nx, ny, nz},
                           .order = order,
                           .decompose = variant & 1 ? FEM_DECOMPOSE_ELEM : FEM_DECOMPOSE_NODE,
                           .kershaw = 0.6,
                           .numbering = variant & 2 ? FEM_SHUFFLED : FEM_BY_ENTITY};
}

/* The check back end's threads wait for each other at every barrier, so it takes only some cases.
 */
static int stride_of(const qn_exec *exec) {
    return qn_exec_backend(exec) == QN_BACKEND_CHECK ? 5 : 1;
}

static void test_the_modes_invert_a_line(QN_UNUSED void **state) {
    for (int c = 0; c < 3 * FEM_MAX_TENSOR_ORDER; c++) {
        const int order = 1 + c / 3, nodes = order + 1;
        const fem_integral integral = c % 3;
        const fem_tensor_basis basis =
            fem_tensor_basis_of(order, fem_rule_of(integral), FEM_POINTS_1D(integral, order));
        const fem_line_modes modes = fem_line_modes_of(&basis, FEM_HAS_DIFFUSION(integral));
        const fem_basis_matrix *factor = FEM_HAS_DIFFUSION(integral) ? &basis.slope : &basis.value;
        qn_pack line[FEM_MAX_NODES_1D] = {0};
        for (int a = 0; a < nodes; a++) {
            for (int b = 0; b < nodes; b++) {
                const double sharers = a == b && a % order == 0 ? 2 : 1;
                for (int q = 0; q < basis.points; q++)
                    line[a] += sharers * basis.weight[q] * factor->of[q][a] * factor->of[q][b] *
                               sin(b * b + 1);
            }
        }
        fem_to_modes(&modes, nodes, line);
        for (int m = 0; m < nodes; m++) line[m] /= modes.eigenvalue[m];
        fem_from_modes(&modes, nodes, line);
        for (int a = 0; a < nodes; a++)
            assert_true(fabs(qn_pack_lane(line[a], 0) - sin(a * a + 1)) < 1e-12);
    }
}

typedef struct {
    fem_system system;
    fem_restriction restriction;
} bare_level;

static fem_p_side lay_out(qn_exec *exec, fem_mesh_spec spec, fem_problem_kind kind,
                          bare_level *level) {
    const fem_mesh_layout layout = fem_layout_of(&spec, qn_comm_rank(world), qn_comm_size(world));
    assert_ok(fem_system_lay_out(exec, world, &layout, kind, &level->system));
    assert_ok(fem_restriction_create(&level->system.space, &level->restriction));
    return (fem_p_side){&level->system.space, &level->restriction};
}

static void check_polynomials(qn_exec *exec, const fem_p_transfer *transfer) {
    const fem_node_space *fine = transfer->fine.space, *coarse = transfer->coarse.space;
    qn_f64_1d v[] = {vector_of(coarse, polynomial, coarse->lattice.order),
                     vector_of(fine, polynomial, coarse->lattice.order),
                     vector_of(fine, polynomial, 0)};
    double gap = 1;
    assert_ok(qn_view_fill(exec, v[2], 0));
    assert_ok(fem_p_prolong(transfer, v[0], v[2]));
    assert_ok(fem_space_distance(fine, fine->lattice.owned, v[1].ro, v[2].ro, &gap));
    assert_true(gap < 1e-14 * sqrt(dot_over_ranks(exec, v[1], v[1])));
    free_vectors(exec, v, QN_COUNT_OF(v));
}

/* With `sum` = start + P u and `down` = P^T (load - product), both sides are (load - product) . P
 * u.
 */
static void check_transposes(qn_exec *exec, const fem_p_transfer *transfer) {
    enum { LOAD, PRODUCT, START, SUM, U, DOWN, VECTORS };
    const fem_node_space *fine = transfer->fine.space, *coarse = transfer->coarse.space;
    qn_f64_1d v[VECTORS];
    for (int n = 0; n < VECTORS; n++)
        v[n] = vector_of(n < U ? fine : coarse, rough, 1000 * (n == SUM ? START : n));
    assert_ok(fem_p_restrict(transfer, v[LOAD].ro, v[PRODUCT].ro, v[DOWN]));
    assert_ok(fem_p_prolong(transfer, v[U], v[SUM]));
    const double below = dot_over_ranks(exec, v[DOWN], v[U]);
    const double above =
        dot_over_ranks(exec, v[LOAD], v[SUM]) - dot_over_ranks(exec, v[LOAD], v[START]) -
        dot_over_ranks(exec, v[PRODUCT], v[SUM]) + dot_over_ranks(exec, v[PRODUCT], v[START]);
    assert_true(fabs(below) > 1e-3);
    assert_true(fabs(above - below) < 1e-14 * dot_over_ranks(exec, v[LOAD], v[LOAD]));
    free_vectors(exec, v, VECTORS);
}

/* The projections have no Dirichlet nodes, which would cut a polynomial off. */
static void test_transfers_keep_polynomials_and_are_transposes(void **state) {
    qn_exec *exec = *state;
    for (int c = 0; c < 2 * FEM_MAX_TENSOR_ORDER; c += stride_of(exec)) {
        const int order = 1 + c / 2;
        const fem_problem_kind kind =
            (c % 2 ? FEM_PROBLEM_BP3 : FEM_PROBLEM_BP1) + (order % 3 == 1);
        const int lower = fem_p_plan_for(FEM_PROBLEM_BP5, order).order[1], variant = order + c % 2;
        bare_level levels[2] = {0};
        const fem_p_transfer transfer = fem_p_transfer_between(
            lay_out(exec, skewed_mesh(order, variant, 3, 2, 2), kind, levels),
            lay_out(exec, skewed_mesh(lower, variant, 3, 2, 2), kind, levels + 1));
        if (fem_is_projection(kind)) check_polynomials(exec, &transfer);
        check_transposes(exec, &transfer);
        for (int l = 0; l < 2; l++) {
            fem_restriction_free(exec, &levels[l].restriction);
            fem_system_free(&levels[l].system);
        }
    }
}

static void solve_once(qn_exec *exec, fem_problem_kind kind, fem_operator_kind storage,
                       fem_mesh_spec mesh, fem_run *run) {
    fem_settings settings = settings_for(kind, storage, mesh.order, 1, 1, 1);
    settings.mesh = mesh;
    settings.cg.most = settings.newton.most = 1;
    solve_case(exec, &settings, run);
}

static void test_the_cycle_is_symmetric_positive_and_repeatable(void **state) {
    const struct {
        fem_problem_kind kind;
        fem_operator_kind storage;
        int order, variant;
    } cases[] = {{FEM_PROBLEM_BP2, FEM_OPERATOR_TENSOR, 3, 1},
                 {FEM_PROBLEM_BP3, FEM_OPERATOR_TENSOR, 4, 2},
                 {FEM_PROBLEM_BP4, FEM_OPERATOR_RECOMPUTED, 1, 3},
                 {FEM_PROBLEM_BP5, FEM_OPERATOR_TENSOR, 7, 1},
                 {FEM_PROBLEM_BP6, FEM_OPERATOR_TENSOR, 1, 0},
                 {FEM_PROBLEM_FENL, FEM_OPERATOR_TENSOR, 2, 1},
                 {FEM_PROBLEM_MANUFACTURED, FEM_OPERATOR_CSR, 2, 2}};
    enum { U, V, OF_U, OF_V, AGAIN, VECTORS };
    qn_exec *exec = *state;
    for (int c = 0; c < QN_COUNT_OF(cases); c += stride_of(exec)) {
        fem_run run;
        solve_once(exec, cases[c].kind, cases[c].storage,
                   skewed_mesh(cases[c].order, cases[c].variant, 3, 2, 2), &run);
        const fem_cg_solver *cg = &run.cg;
        qn_f64_1d v[VECTORS];
        for (int n = 0; n < VECTORS; n++) v[n] = vector_of(&run.system.space, rough, 1000 * n);
        for (int n = OF_U; n < VECTORS; n++)
            assert_ok(fem_preconditioner_apply(&cg->cycle, v[n == OF_V ? V : U].ro, v[n],
                                               cg->product, cg->scalars.data));
        double dot = 0;
        assert_ok(qn_copy_bytes(exec, &dot, QN_HOST, cg->scalars.data, QN_DEVICE, sizeof dot));
        const double own = dot_over_ranks(exec, v[U], v[OF_U]);
        assert_true(own > 0);
        assert_true(fabs(qn_comm_reduce_f64(world, QN_OP_SUM, dot) - own) < 1e-13 * own);
        assert_true(fabs(dot_over_ranks(exec, v[V], v[OF_U]) -
                         dot_over_ranks(exec, v[U], v[OF_V])) < 1e-13 * own);
        assert_true(dot_over_ranks(exec, v[V], v[AGAIN]) == dot_over_ranks(exec, v[V], v[OF_U]));
        free_vectors(exec, v, VECTORS);
        fem_run_release(exec, &run);
    }
}

int run_p_multigrid_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_transfers_keep_polynomials_and_are_transposes),
        cmocka_unit_test(test_the_cycle_is_symmetric_positive_and_repeatable),
    };
    const struct CMUnitTest others[] = {
        cmocka_unit_test(test_the_modes_invert_a_line),
    };
    return qn_test_each_backend(tests) + cmocka_run_group_tests(others, NULL, NULL);
}
