/* What no deck can reach: the parts of multigrid, any skew, irregular matrices, worksets and sizes
 * past 2^31. */
#include <quern/profile.h>

#include "runs/sizes.h"
#include "solvers/spectrum.h"
#include "tests/cases.h"

/* A fixed sequence in [-1, 1]. */
static double noise(int64_t n) {
    return sin(0.7 + (double)(n * n % 100003));
}

static void fill_with_noise(const fem_node_space *space, int64_t seed, qn_f64_1d vector) {
    qn_f64_1d host;
    assert_ok(qn_view_create(space->exec, &host, "noise", QN_HOST, vector.extent[0]));
    const qn_box box = space->lattice.owned;
    for (int64_t n = 0, at[3]; n < qn_box_volume(box); n++) {
        qn_box_cell(box, n, at);
        qn_at(host, fem_lattice_index(&space->lattice, at[0], at[1], at[2])) = noise(seed + n);
    }
    assert_ok(qn_view_copy(space->exec, vector, host));
    qn_view_free(space->exec, &host);
}

/* The patch test: on any mesh, a linear field leaves no residual but that of the source. */
static void test_skewed_elements_pass_the_patch_test(void **state) {
    qn_exec *exec = *state;
    for (int order = 1; order <= FEM_MAX_ORDER; order++) {
        fem_run run = {.settings =
                           settings_for(FEM_PROBLEM_MINIFE, FEM_OPERATOR_CSR, order, 4, 3, 3)};
        fem_phase_clock clock = {0};
        assert_ok(fem_set_up_problem(exec, world, true, &run, &clock));
        const fem_box_fixture *fixture = &run.system.fixture;
        const fem_node_space *space = &run.system.space;
        qn_f64_2d x;
        qn_f64_1d linear;
        assert_ok(qn_view_mirror_copy(exec, &x, fixture->coordinates, QN_HOST));
        assert_ok(qn_view_mirror_copy(exec, &linear, run.state, QN_HOST));
        for (int64_t node = 0; node < fixture->used_nodes; node++) {
            const double a = qn_at(x, node, 0), b = qn_at(x, node, 1), c = qn_at(x, node, 2);
            const double moved[3] = {a + 0.3 * b * c, b - 0.2 * a * c + 0.1 * a, c + 0.25 * a * b};
            for (int axis = 0; axis < 3; axis++) qn_at(x, node, axis) = moved[axis];
            qn_at(linear, fem_lattice_index(&space->lattice, lround(4 * order * a),
                                            lround(3 * order * b), lround(3 * order * c))) =
                moved[0] - 2 * moved[1] + 3 * moved[2];
        }
        assert_ok(qn_view_copy(exec, fixture->coordinates, x));
        assert_ok(qn_view_copy(exec, run.state, linear));
        qn_view_free(exec, &x);
        qn_view_free(exec, &linear);

        const fem_assembly_job loaded = {
            .op = &run.system.op, .state = run.state.ro, .load = run.load};
        const fem_assembly_job at_rest = {.op = &run.system.op, .load = run.cg.residual};
        assert_ok(fem_assemble(fixture, &loaded));
        assert_ok(fem_assemble(fixture, &at_rest));
        double gap = 1;
        assert_ok(
            fem_space_distance(space, space->lattice.owned, run.load.ro, run.cg.residual.ro, &gap));
        assert_true(gap < 1e-13);
        assert_true(dot_over_ranks(exec, run.load, run.load) > 1e-3);
        fem_run_release(exec, &run);
    }
}

/* The tuned products may not count on the pattern of a box's matrix. */
static void test_tuned_csr_takes_any_sorted_rows(void **state) {
    qn_exec *exec = *state;
    const fem_settings settings = settings_for(FEM_PROBLEM_MINIFE, FEM_OPERATOR_CSR, 1, 9, 6, 5);
    fem_run run;
    solve_case(exec, &settings, &run);
    const fem_node_space *space = &run.system.space;
    fem_operator *op = &run.system.op;
    fem_sparse_matrix host;
    assert_ok(qn_view_mirror_copy(exec, &host.offsets, op->sparse.offsets, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &host.columns, op->sparse.columns, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &host.values, op->sparse.values, QN_HOST));
    for (int64_t row = 0; row < space->length; row++) {
        int32_t column = (int32_t)(space->nodes.begin + row % 7);
        for (int64_t e = qn_at(host.offsets, row); e < qn_at(host.offsets, row + 1); e++) {
            qn_at(host.columns, e) = column += 1 + (noise(e) > 0.8);
            qn_at(host.values, e) = noise(3 * e);
        }
    }
    assert_ok(qn_view_copy(exec, op->sparse.columns, host.columns));
    assert_ok(qn_view_copy(exec, op->sparse.values, host.values));
    qn_view_free(exec, &host.offsets);
    qn_view_free(exec, &host.columns);
    qn_view_free(exec, &host.values);

    fill_with_noise(space, 1, run.state);
    assert_ok(fem_space_share(space, run.state));
    assert_ok(fem_operator_apply(op, run.state, run.cg.product, run.cg.scalars.data));
    op->tuned = false;
    assert_ok(fem_operator_apply(op, run.state, run.load, run.cg.scalars.data));
    double gap = 1;
    assert_ok(
        fem_space_distance(space, space->lattice.owned, run.load.ro, run.cg.product.ro, &gap));
    assert_true(gap < 1e-12);
    assert_true(dot_over_ranks(exec, run.load, run.load) > 100);
    fem_run_release(exec, &run);
}

enum { MILD, STRETCHED, SKEWED, SHAPES };

static void deform(fem_mesh_spec *mesh, int shape) {
    if (shape == MILD) return;
    const double bubble[3] = {4.5, -4, 3};
    for (int axis = 0; axis < 3; axis++) mesh->bubble[axis] = shape == STRETCHED ? bubble[axis] : 0;
    mesh->kershaw = shape == SKEWED ? 0.2 : 0;
}

/* CG needs that of its preconditioner. */
static void test_the_cycle_is_symmetric_and_positive(void **state) {
    qn_exec *exec = *state;
    for (int c = 0; c < SHAPES * FEM_MAX_ORDER; c++) {
        const int order = 1 + c / SHAPES;
        fem_run run;
        fem_settings settings = settings_for(FEM_PROBLEM_MANUFACTURED, FEM_OPERATOR_STORED, order,
                                             11 / order, 7 / order, 3);
        deform(&settings.mesh, c % SHAPES);
        settings.mesh.decompose = c % SHAPES == SKEWED ? FEM_DECOMPOSE_NODE : FEM_DECOMPOSE_ELEM;
        settings.cg.most = 1;
        solve_case(exec, &settings, &run);
        const fem_cg_solver *cg = &run.cg;
        fill_with_noise(&run.system.space, 1, run.state);
        fill_with_noise(&run.system.space, 5000, run.load);
        assert_ok(fem_preconditioner_apply(&cg->cycle, run.state.ro, cg->solution, cg->product,
                                           cg->scalars.data));
        assert_ok(fem_preconditioner_apply(&cg->cycle, run.load.ro, cg->direction, cg->product,
                                           cg->scalars.data));
        const double own = dot_over_ranks(exec, run.state, cg->solution);
        assert_true(own > 0);
        assert_true(fabs(dot_over_ranks(exec, run.load, cg->solution) -
                         dot_over_ranks(exec, run.state, cg->direction)) < 1e-13 * own);
        fem_run_release(exec, &run);
    }
}

/* On cubes the eigenvectors are products of sines. */
static void test_lanczos_finds_the_largest_eigenvalue(void **state) {
    qn_exec *exec = *state;
    for (int side = 2; side <= 8; side += 3) {
        fem_run run;
        fem_settings settings =
            settings_for(FEM_PROBLEM_MINIFE, FEM_OPERATOR_STORED, 1, side, side, side);
        settings.precond = FEM_PRECOND_JACOBI;
        settings.cg.most = 1;
        solve_case(exec, &settings, &run);
        const double c = cos(M_PI / side), largest = 1 + c * c / 4 + c * c * c / 4;
        double high = 0;
        assert_ok(fem_estimate_eigenvalue(&run.system, NULL, NULL, NULL, &high));
        assert_true(high > 1.09 * largest && high < (1.1 + 1e-12) * largest);
        fem_run_release(exec, &run);
    }
}

/* In the roots' natural order, 64 sweeps would magnify an error by more than 10^25 on the way. */
static void test_the_sweeps_make_chebyshev_s_polynomial_stably(QN_UNUSED void **state) {
    const double low = 0.002, high = 4.5;
    for (int sweeps = 1; sweeps <= FEM_MAX_SWEEPS; sweeps++) {
        const fem_smoother smoother = fem_chebyshev(low, high, sweeps);
        const double scale = cosh(sweeps * acosh((high + low) / (high - low)));
        for (int sample = 0; sample < 200; sample++) {
            const double angle = M_PI * sample / 199;
            const double eigenvalue = (high + low) / 2 - (high - low) / 2 * cos(angle);
            double left = 1;
            for (int s = 0; s < sweeps; s++) {
                left *= 1 - smoother.weight[s] * eigenvalue;
                assert_true(fabs(left) < 1e4);
            }
            assert_true(fabs(left - cos(sweeps * angle) / scale) < 1e-9);
        }
    }
}

/* The strongest bubble on the longest axis has the most levels. */
static void test_any_stretching_coarsens_to_two_elements(QN_UNUSED void **state) {
    const int64_t sides[][3] = {{100000, 3, 300}, {301, 301, 301}, {1, 2, 77}};
    for (int c = 0; c < QN_COUNT_OF(sides); c++) {
        const fem_mesh_spec spec = {.elements = {sides[c][0], sides[c][1], sides[c][2]},
                                    .order = 1,
                                    .bubble = {5.196, -5.196, 5.196}};
        const fem_mesh_layout finest = fem_layout_of(&spec, 0, 1);
        fem_hierarchy meshes;
        assert_ok(fem_hierarchy_create(QN_BACKEND_SERIAL, &finest, &meshes));
        double nodes = 0;
        for (int l = 0; l < meshes.levels; l++)
            nodes += (double)qn_box_volume(meshes.level[l].owned);
        assert_true(nodes < 12 * (double)qn_box_volume(finest.owned));
        assert_in_range(qn_box_volume(meshes.level[meshes.levels - 1].owned), 8, 27);
        fem_hierarchy_free(&meshes);
    }
}

static void test_a_workset_gathers_the_rows_of_its_cells(void **state) {
    qn_exec *exec = *state;
    const fem_mesh_spec spec = {.elements = {9, 3, 4}, .order = 2};
    int32_t ids[] = {7, 0, -1, 7, 11};
    fem_box_fixture fixture;
    qn_i32_1d listed, cells;
    qn_i32_2d nodes, got, table;
    const fem_mesh_layout layout = fem_layout_of(&spec, qn_comm_rank(world), qn_comm_size(world));
    assert_ok(fem_fixture_create(exec, world, &layout, &fixture));
    assert_ok(qn_view_wrap(exec, &listed, "cells", QN_HOST, ids, QN_COUNT_OF(ids)));
    assert_ok(qn_view_mirror_copy(exec, &cells, listed, QN_DEVICE));
    assert_ok(qn_view_create(exec, &nodes, "nodes", QN_DEVICE, QN_COUNT_OF(ids), 27));
    assert_ok(fem_fixture_gather(exec, &fixture, cells.ro, nodes));
    assert_ok(qn_view_mirror_copy(exec, &got, nodes, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &table, fixture.element_nodes, QN_HOST));
    for (int c = 0; c < QN_COUNT_OF(ids); c++)
        for (int place = 0; place < 27; place++)
            assert_int_equal(qn_at(got, c, place), ids[c] < 0 ? 0 : qn_at(table, ids[c], place));
    fem_fixture_free(exec, &fixture);
}

static uint64_t count_event(void *counts, const qn_event *event) {
    ((int *)counts)[event->kind]++;
    return 0;
}

static void ignore_end(QN_UNUSED void *counts, QN_UNUSED const qn_event *event,
                       QN_UNUSED uint64_t token) {}

/* A device can then replay it. Any wait among several ranks is their transport's. */
static void test_a_later_cycle_neither_allocates_nor_waits(QN_UNUSED void **state) {
    for (int storage = FEM_OPERATOR_CSR; storage <= FEM_OPERATOR_TENSOR; storage++) {
        fem_settings settings = storage == FEM_OPERATOR_TENSOR
                                    ? bake_off_settings(FEM_PROBLEM_BP4, 4, 3, 2, 1)
                                    : settings_for(FEM_PROBLEM_MINIFE, storage, 1, 10, 8, 4);
        settings.precond = FEM_PRECOND_MULTIGRID;
        if (storage == FEM_OPERATOR_STORED) deform(&settings.mesh, SKEWED);
        settings.cg.most = 1;
        int counts[QN_EVENT_REGION + 1] = {0};
        qn_exec *exec = NULL;
        fem_run run;
        assert_ok(
            qn_exec_create(&(qn_exec_options){.backend = QN_BACKEND_CHECK, .threads = 1}, &exec));
        solve_case(exec, &settings, &run);
        const fem_cg_solver *cg = &run.cg;
        assert_ok(qn_listen(
            exec, &(qn_listener){.begin = count_event, .end = ignore_end, .context = counts}));
        assert_ok(fem_preconditioner_apply(&cg->cycle, cg->residual.ro, cg->preconditioned,
                                           cg->product, cg->scalars.data));
        assert_ok(fem_cg_multiply(cg));
        assert_true(counts[QN_EVENT_FOR] > 0);
        assert_int_equal(counts[QN_EVENT_ALLOC] + counts[QN_EVENT_FREE], 0);
        if (ranks == 1) assert_int_equal(counts[QN_EVENT_FENCE] + counts[QN_EVENT_COPY], 0);
        fem_run_release(exec, &run);
        qn_exec_destroy(exec);
    }
}

/* 682^3 on four ranks overflows miniFE's counts. */
static void test_counts_pass_two_to_the_31(QN_UNUSED void **state) {
    fem_settings settings = settings_for(FEM_PROBLEM_MINIFE, FEM_OPERATOR_CSR, 1, 682, 682, 682);
    assert_int_equal(fem_matrix_entries(&settings.mesh), INT64_C(2047) * 2047 * 2047);
    const struct {
        int64_t side;
        int ranks;
        bool fits;
    } meshes[] = {{682, 4, true}, {1288, 1, true}, {1290, 1, false}, {1290, 2, true}};
    for (int m = 0; m < QN_COUNT_OF(meshes); m++) {
        for (int axis = 0; axis < 3; axis++) settings.mesh.elements[axis] = meshes[m].side;
        const fem_mesh_layout layout = fem_layout_of(&settings.mesh, 0, meshes[m].ranks);
        const fem_rank_needs needs = fem_needs_of_rank(QN_BACKEND_SERIAL, 1, &settings, &layout);
        assert_int_equal(needs.largest_index <= INT32_MAX, meshes[m].fits);
        assert_true(needs.device_bytes >
                    12.0 * (double)fem_matrix_entries(&settings.mesh) / layout.ranks);
    }
}

int run_part_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_skewed_elements_pass_the_patch_test),
        cmocka_unit_test(test_tuned_csr_takes_any_sorted_rows),
        cmocka_unit_test(test_the_cycle_is_symmetric_and_positive),
        cmocka_unit_test(test_lanczos_finds_the_largest_eigenvalue),
        cmocka_unit_test(test_a_workset_gathers_the_rows_of_its_cells),
    };
    const struct CMUnitTest sizes[] = {
        cmocka_unit_test(test_a_later_cycle_neither_allocates_nor_waits),
        cmocka_unit_test(test_the_sweeps_make_chebyshev_s_polynomial_stably),
        cmocka_unit_test(test_any_stretching_coarsens_to_two_elements),
        cmocka_unit_test(test_counts_pass_two_to_the_31),
    };
    return qn_test_each_backend(tests) + cmocka_run_group_tests(sizes, NULL, NULL);
}
