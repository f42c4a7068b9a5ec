/* Paths that are aimed at the edges and vertices of a body, which random particles never are. The
 * body is a square or an octahedron, turned at random, so a formula says what is inside it. */
#include "geometry/surface.h"
#include "testing/apps.h"
#include "testing/arrays.h"

typedef struct {
    sp_surface surface;
    int dimension;
    double axes[3][3];
} diamond;

static void to_box(const diamond *d, const double own[3], double x[3]) {
    for (int axis = 0; axis < 3; axis++) x[axis] = sp_dot(d->axes[axis], own);
}

/* Negative inside. */
static double height_of(const diamond *d, const double x[3]) {
    double sum = -1;
    for (int n = 0; n < d->dimension; n++)
        sum += fabs(d->axes[0][n] * x[0] + d->axes[1][n] * x[1] + d->axes[2][n] * x[2]);
    return sum;
}

static void create(qn_app *app, int dimension, double turn, diamond *d) {
    const double tilt = dimension == 3 ? 2 * turn : 0;
    *d = (diamond){.dimension = dimension,
                   .axes = {{cos(turn), -sin(turn) * cos(tilt), sin(turn) * sin(tilt)},
                            {sin(turn), cos(turn) * cos(tilt), -cos(turn) * sin(tilt)},
                            {0, sin(tilt), cos(tilt)}}};
    sp_element elements[8] = {0};
    const int count = dimension == 3 ? 8 : 4;
    for (int n = 0; n < count; n++) {
        const bool reversed = __builtin_parity((unsigned)n) == (dimension == 3);
        for (int v = 0; v < 3; v++) {
            const int place = QN_MIN(v, dimension - 1);
            const int axis = reversed ? dimension - 1 - place : place;
            double own[3] = {0, 0, 0};
            own[axis] = n >> axis & 1 ? -1 : 1;
            to_box(d, own, elements[n].vertex[v]);
        }
    }
    sp_surface_draft draft = {.exec = app->exec, .dimension = dimension, .count = count};
    assert_ok(qn_view_wrap(app->exec, &draft.elements, "elements", QN_HOST, elements, count));
    const qn_script_box box = {.dimension = dimension, .lo = {-9, -9, -9}, .hi = {9, 9, 9}};
    assert_ok(sp_surface_create(app, &d->surface));
    assert_ok(sp_surface_add(&d->surface, &box, &draft));
    assert_near(d->surface.gas_volume, dimension == 3 ? 18 * 18 * 18 - 4 / 3.0 : 18 * 18 - 2,
                1e-11);
}

/* Half of a unit apart, so that many are on the body's vertices, on its edges and in its planes. */
static void lattice_point(const diamond *d, qn_random *random, int reach, double x[3]) {
    double own[3] = {0, 0, 0};
    for (int axis = 0; axis < d->dimension; axis++)
        own[axis] = (floor(qn_random_uniform(random) * (2 * reach + 1)) - reach) / 2;
    to_box(d, own, x);
}

/* Each path goes on from where the last one was stopped, a skin's thickness from the body. */
static int follow_paths(const diamond *d, qn_random *random) {
    const sp_surface_mesh *mesh = &d->surface.host;
    double from[3] = {3, 2, 0}, to[3], point[3];
    int hits = 0;
    for (int path = 0; path < 1000; path++) {
        lattice_point(d, random, 3, to);
        const double height = height_of(d, to);
        if (fabs(height) > 0.1)
            assert_int_equal(sp_whereabouts_of(mesh, to), height < 0 ? SP_IN_BODY : SP_IN_GAS);
        hits += sp_trace(mesh, from, to).element != SP_NO_ELEMENT;
        for (int part = 1; part <= 12; part++) {
            for (int axis = 0; axis < 3; axis++)
                point[axis] = from[axis] + (to[axis] - from[axis]) * part / 12;
            assert_true(height_of(d, point) > -1e-15);
        }
        assert_int_not_equal(sp_whereabouts_of(mesh, to), SP_IN_BODY);
        sp_copy(to, from);
    }
    return hits;
}

static void no_path_enters_at_an_edge_or_a_vertex(void **state) {
    qn_random random = seeded(8);
    for (int trial = 0; trial < 20; trial++) {
        diamond d;
        create(*state, 2 + trial % 2, trial < 2 ? 0 : 6 * qn_random_uniform(&random), &d);
        assert_in_range(follow_paths(&d, &random), 100, 900);
        sp_surface_destroy(&d.surface);
    }
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_path_enters_at_an_edge_or_a_vertex)};
    return qn_test_each_app(tests);
}
