/* The tensor operator's forms, against each other and against plain sums. */
#include "solvers/system.h"
#include "tests/cases.h"
#include "tests/plain_sums.h"

/* ---- The operator ---- */

typedef struct {
    const tensor_case *with;
    fem_system system;
    fem_tensor_operator tensor;
    int64_t *ids; /* of the used nodes */
    qn_f64_1d in, out, host, energy;
} trial;

static void set_field(const trial *on, int seed, qn_f64_1d vector) {
    const fem_node_space *space = &on->system.space;
    memset(on->host.data, 0, (size_t)space->length * sizeof(double));
    for (int c = 0; c < space->components; c++)
        for (int64_t node = 0; node < on->system.fixture.used_nodes; node++)
            qn_at(on->host, c * space->component_stride + node) =
                multiples[c] * noise(seed, on->ids[node]);
    assert_ok(qn_view_copy(space->exec, vector, on->host));
}

/* Collective. Everything but the owned nodes must be zero. */
static double *collect_out(const trial *on) {
    const fem_node_space *space = &on->system.space;
    const int64_t nodes = node_count(&on->with->mesh);
    double *field = new_field(on->with);
    assert_ok(qn_view_copy(space->exec, on->host, on->out));
    for (int64_t i = 0; i < space->components * space->component_stride; i++) {
        const int64_t c = i / space->component_stride, node = i % space->component_stride;
        if (node < on->system.fixture.owned_nodes)
            field[c * nodes + on->ids[node]] = qn_at(on->host, i);
        else
            assert_true(qn_at(on->host, i) == 0);
    }
    qn_comm_reduce(world, QN_OP_SUM, QN_F64, field, space->components * nodes);
    return field;
}

static void move_vertices(qn_exec *exec, trial *on) {
    const fem_box_fixture *fixture = &on->system.fixture;
    qn_i32_2d grid;
    qn_f64_2d coordinates;
    assert_ok(qn_view_mirror_copy(exec, &grid, fixture->node_grid, QN_HOST));
    assert_ok(qn_view_mirror(exec, &coordinates, fixture->coordinates, QN_HOST));
    for (int64_t node = 0; node < fixture->used_nodes; node++) {
        const int64_t at[3] = {qn_at(grid, node, 0), qn_at(grid, node, 1), qn_at(grid, node, 2)};
        double point[3];
        moved_point(&on->with->mesh, at, point);
        for (int d = 0; d < 3; d++) qn_at(coordinates, node, d) = point[d];
        on->ids[node] = global_id(&on->with->mesh, at);
    }
    assert_ok(qn_view_copy(exec, fixture->coordinates, coordinates));
    qn_view_free(exec, &grid);
    qn_view_free(exec, &coordinates);
}

static void start(qn_exec *exec, const tensor_case *with, trial *on) {
    const fem_mesh_layout layout = fem_layout_of(&with->mesh, my_rank, ranks);
    const fem_node_space *space = &on->system.space;
    *on =
        (trial){.with = with, .ids = calloc((size_t)node_count(&with->mesh) + 1, sizeof(int64_t))};
    if (!on->ids) abort();
    assert_ok(fem_system_lay_out(exec, world, &layout, with->method.kind, &on->system));
    move_vertices(exec, on);
    assert_ok(fem_tensor_create(space, with->method, &on->tensor));
    assert_ok(fem_space_vector(space, "in", &on->in));
    assert_ok(fem_space_vector(space, "out", &on->out));
    assert_ok(qn_view_create(exec, &on->host, "host", QN_HOST, space->length));
    assert_ok(qn_view_create(exec, &on->energy, "energy", QN_DEVICE, 1));
    if (with->method.kind != FEM_PROBLEM_FENL) return;
    set_field(on, SEED_STATE, on->in);
    assert_ok(fem_tensor_linearise(&on->tensor, on->in.ro));
}

static void finish(trial *on) {
    qn_exec *exec = on->system.space.exec;
    qn_view_free(exec, &on->in);
    qn_view_free(exec, &on->out);
    qn_view_free(exec, &on->host);
    qn_view_free(exec, &on->energy);
    fem_tensor_free(&on->tensor);
    fem_system_free(&on->system);
    free(on->ids);
}

/* Collective. Nothing of what `out` and the energy held may be left. */
static outcome multiply(const trial *on, int seed, bool unconstrained) {
    qn_exec *exec = on->system.space.exec;
    set_field(on, seed, on->in);
    set_field(on, SEED_STATE, on->out);
    assert_ok(qn_view_fill(exec, on->energy, 7));
    const fem_tensor_product product = {
        .in = on->in.ro, .out = on->out, .energy = on->energy.data, .unconstrained = unconstrained};
    assert_ok(fem_tensor_apply(&on->tensor, product));
    outcome found = {collect_out(on)};
    download(exec, &found.energy, on->energy);
    qn_comm_reduce(world, QN_OP_SUM, QN_F64, &found.energy, 1);
    return found;
}

static int64_t length_of(const tensor_case *with) {
    return fem_components_of(with->method.kind) * node_count(&with->mesh);
}

static double dot_with(const tensor_case *with, int seed, const double *field) {
    const int64_t nodes = node_count(&with->mesh);
    long double sum = 0;
    for (int64_t i = 0; i < length_of(with); i++)
        sum += multiples[i / nodes] * noise(seed, i % nodes) * field[i];
    return (double)sum;
}

#define ROUNDING 1e-12

static void assert_agree(const tensor_case *with, const char *what, const double *found,
                         const double *expected, int64_t count) {
    const fem_tensor_method *method = &with->method;
    double largest = 0;
    for (int64_t i = 0; i < count; i++) largest = fmax(largest, fabs(expected[i]));
    for (int64_t i = 0; i < count; i++) {
        if (fabs(found[i] - expected[i]) <= ROUNDING * largest) continue;
        fail_msg("%s[%ld] is %.17g, not %.17g: problem %d, order %d, numbering %d, %s, %s", what,
                 (long)i, found[i], expected[i], method->kind, with->mesh.order,
                 with->mesh.numbering, method->recomputed ? "recomputed" : "stored",
                 method->tuned ? "tuned" : "portable");
    }
}

static void assert_product(const tensor_case *with, outcome found, const double *expected) {
    const double energy = dot_with(with, SEED_U, expected);
    assert_agree(with, "product", found.out, expected, length_of(with));
    assert_agree(with, "energy", &found.energy, &energy, 1);
}

/* ---- The cases ---- */

enum { KINDS = 6, MOST_BACKENDS = 4 };

/* Each order of each integral. The other choices take turns, and `turn` shifts them. Gives false if
 * there is no such case. */
static bool make_case(int number, int turn, const int64_t (*sizes)[3], tensor_case *with) {
    const fem_problem_kind kinds[KINDS] = {FEM_PROBLEM_BP1,  FEM_PROBLEM_BP3,
                                           FEM_PROBLEM_BP5,  FEM_PROBLEM_MINIFE,
                                           FEM_PROBLEM_FENL, FEM_PROBLEM_MANUFACTURED};
    const int order = 1 + number / KINDS, choice = order + number % KINDS + turn;
    fem_problem_kind kind = kinds[number % KINDS];
    if (fem_is_bake_off(kind) && choice % 2) kind++;
    const int64_t *size = sizes[order - 1];
    *with =
        (tensor_case){.mesh = {.elements = {size[0], size[1], size[2]},
                               .order = order,
                               .decompose = choice % 3 ? FEM_DECOMPOSE_ELEM : FEM_DECOMPOSE_NODE,
                               .bubble = {kind == FEM_PROBLEM_MANUFACTURED},
                               .kershaw = kind == FEM_PROBLEM_MANUFACTURED ? 0 : 0.6,
                               .numbering = choice / 2 % 2 ? FEM_SHUFFLED : FEM_BY_ENTITY},
                      .method = {.integral = fem_integral_of(kind), .kind = kind}};
    return fem_is_bake_off(kind) || order <= FEM_MAX_ORDER;
}

#define EACH_CASE(with, turn, sizes)                                                               \
    for (int number = 0; number < KINDS * FEM_MAX_TENSOR_ORDER; number++)                          \
        if (make_case(number, turn, sizes, &(with)))

/* Stored and then recomputed, each portable and then tuned. */
static int form_count(const tensor_case *with) {
    return fem_is_bake_off(with->method.kind) ? 4 : 2;
}

static void choose_form(int form, tensor_case *with) {
    with->method.tuned = form % 2;
    with->method.recomputed = form / 2;
}

/* The check back end is slow, and what it finds does not depend on the order. */
static bool is_worth_running(const qn_exec *exec, const tensor_case *with) {
    return qn_exec_backend(exec) != QN_BACKEND_CHECK ||
           (with->mesh.order == 2 && with->method.kind != FEM_PROBLEM_MINIFE);
}

/* Some leave ranks empty. */
static const int64_t small_meshes[FEM_MAX_TENSOR_ORDER][3] = {
    {5, 3, 3}, {3, 2, 3}, {3, 2, 2}, {2, 2, 2}, {1, 2, 2}, {2, 1, 1}, {1, 1, 2}, {1, 1, 1}};

/* These have several of the CPU's tiles and of a GPU's batches, of which the last is not full. */
static const int64_t large_meshes[FEM_MAX_TENSOR_ORDER][3] = {
    {19, 7, 7}, {11, 5, 5}, {9, 3, 3}, {5, 3, 3}, {3, 3, 3}, {3, 3, 2}, {3, 2, 3}, {2, 3, 3}};

/* The plain sums are slow, so they serve all back ends at once. */
static void test_every_form_gives_the_plain_sums(QN_UNUSED void **state) {
    qn_backend backends[MOST_BACKENDS];
    qn_exec *execs[MOST_BACKENDS] = {0};
    const int count = qn_test_backends(backends);
    for (int b = 0; b < count; b++)
        assert_ok(qn_exec_create(&(qn_exec_options){backends[b], .threads = 2}, &execs[b]));
    tensor_case with;
    EACH_CASE(with, 0, small_meshes) {
        const outcome expected = plain_sums(&with, false), loose = plain_sums(&with, true);
        for (int run = 0; run < count * form_count(&with); run++) {
            if (!is_worth_running(execs[run % count], &with)) continue;
            trial on;
            choose_form(run / count, &with);
            start(execs[run % count], &with, &on);
            outcome found = multiply(&on, SEED_U, false);
            assert_product(&with, found, expected.out);
            if (with.method.tuned) { /* whose layout of the factors may be its own */
                assert_ok(fem_tensor_diagonal(&on.tensor, on.out));
                found.diagonal = collect_out(&on);
                assert_agree(&with, "diagonal", found.diagonal, expected.diagonal,
                             length_of(&with));
            }
            free_outcome(found);
            found = multiply(&on, SEED_U, true);
            assert_product(&with, found, loose.out);
            free_outcome(found);
            finish(&on);
        }
        free_outcome(expected);
        free_outcome(loose);
    }
    for (int b = 0; b < count; b++) qn_exec_destroy(execs[b]);
}

static void test_tuned_equals_portable_and_is_symmetric(void **state) {
    tensor_case with;
    EACH_CASE(with, 3, large_meshes) {
        if (!is_worth_running(*state, &with)) continue;
        trial on;
        start(*state, &with, &on);
        const outcome expected = multiply(&on, SEED_U, false);
        const double across = dot_with(&with, SEED_V, expected.out);
        finish(&on);
        for (int form = 1; form < form_count(&with); form += 2) {
            choose_form(form, &with);
            start(*state, &with, &on);
            const outcome of_u = multiply(&on, SEED_U, false), of_v = multiply(&on, SEED_V, false);
            assert_product(&with, of_u, expected.out);
            assert_near(dot_with(&with, SEED_U, of_v.out), across, ROUNDING * expected.energy);
            free_outcome(of_u);
            free_outcome(of_v);
            finish(&on);
        }
        free_outcome(expected);
    }
}

static outcome product_on_threads(const tensor_case *with, int threads) {
    const qn_exec_options options = {threads > 1 ? QN_BACKEND_OPENMP : QN_BACKEND_SERIAL, threads};
    qn_exec *exec;
    trial on;
    assert_ok(qn_exec_create(&options, &exec));
    start(exec, with, &on);
    const outcome found = multiply(&on, SEED_U, false);
    finish(&on);
    qn_exec_destroy(exec);
    return found;
}

static void test_the_bits_do_not_depend_on_the_threads(QN_UNUSED void **state) {
    if (!qn_backend_available(QN_BACKEND_OPENMP)) skip();
    tensor_case with;
    EACH_CASE(with, 1, large_meshes) {
        with.method.tuned = true;
        const outcome expected = product_on_threads(&with, 1);
        for (int threads = 2; threads <= 3; threads++) {
            const outcome found = product_on_threads(&with, threads);
            assert_same(found.out, expected.out, length_of(&with));
            assert_true(found.energy == expected.energy);
            free_outcome(found);
        }
        free_outcome(expected);
    }
}

int run_tensor_tests(void) {
    const struct CMUnitTest on_each[] = {
        cmocka_unit_test(test_tuned_equals_portable_and_is_symmetric),
    };
    const struct CMUnitTest once[] = {
        cmocka_unit_test(test_every_form_gives_the_plain_sums),
        cmocka_unit_test(test_the_bits_do_not_depend_on_the_threads),
    };
    return qn_test_each_backend(on_each) + cmocka_run_group_tests(once, NULL, NULL);
}
