#include "grid/domain.h"
#include "testing/apps.h"
#include "testing/arrays.h"

enum { CELLS = 7 * 3 * 2 };

static sp_surface surface;

static void create(qn_app *app, sp_grid_domain *domain) {
    const qn_script_box box = {.exists = true, .dimension = 3, .lo = {-1}, .hi = {6, 6, 1}};
    assert_ok(sp_surface_create(app, &surface));
    assert_ok(sp_domain_create(app, &surface, domain));
    assert_ok(sp_domain_create_grid(domain, &box, (int64_t[]){7, 3, 2}));
}

static void each_cell_has_one_owner_and_holds_its_centre(void **state) {
    sp_grid_domain domain;
    create(*state, &domain);
    const sp_cell_grid *grid = &domain.grid;
    int64_t owners[CELLS] = {0};
    sp_grid_cursor cursor = {0};
    for (int32_t cell = 0; cell < domain.set.count; cell++) {
        const int64_t number = sp_grid_global_cell(grid, cell);
        double centre[3];
        const sp_bounds bounds = sp_grid_cell_bounds(grid, cell);
        sp_bounds_centre(&bounds, 3, centre);
        assert_near(centre[0], (double)(number % 7) - 0.5, 1e-15);
        assert_int_equal(sp_grid_cell_at(grid, centre), cell);
        assert_int_equal(sp_grid_next_global_cell(grid, &cursor, cell), number);
        assert_near(sp_grid_gas_volume(grid, cell), 1, 1e-15);
        owners[number]++;
    }
    qn_comm_reduce(world, QN_OP_SUM, QN_I64, owners, CELLS);
    for (int number = 0; number < CELLS; number++) assert_int_equal(owners[number], 1);
    const int32_t last = sp_grid_cell_at(grid, grid->hi);
    const bool has_last = last != SP_GRID_ELSEWHERE && sp_grid_global_cell(grid, last) == CELLS - 1;
    assert_true(qn_comm_any(world, has_last));
    sp_domain_destroy(&domain);
    sp_surface_destroy(&surface);
}

static void fields_follow_their_cells(void **state) {
    qn_app *app = *state;
    sp_grid_domain domain;
    create(app, &domain);
    sp_cell_field field = {0};
    assert_ok(sp_field_fit(&domain, &field, "numbers", 2, QN_MIGRATES));
    double numbers[CELLS];
    int64_t weights[CELLS], moved;
    for (int32_t cell = 0; cell < domain.set.count; cell++) {
        numbers[cell] = (double)sp_grid_global_cell(&domain.grid, cell);
        weights[cell] = (int)numbers[cell] % 7 == 6 ? 100 : 1;
    }
    assert_ok(qn_copy_bytes(app->exec, sp_field_column(&domain, field, 1).data, QN_DEVICE, numbers,
                            QN_HOST, 8 * domain.set.count));
    assert_ok(sp_domain_rebalance(&domain, weights, &moved));
    assert_int_equal(moved > 0, ranks > 1);
    download(app->exec, numbers, sp_field_column(&domain, field, 1));
    for (int32_t cell = 0; cell < domain.set.count; cell++)
        assert_int_equal(numbers[cell], sp_grid_global_cell(&domain.grid, cell));
    sp_domain_destroy(&domain);
    sp_surface_destroy(&surface);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cell_has_one_owner_and_holds_its_centre),
        cmocka_unit_test(fields_follow_their_cells)};
    return qn_test_each_app(tests);
}
