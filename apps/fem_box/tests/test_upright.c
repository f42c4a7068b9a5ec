/* The GPU's diffusion without factors, here on the CPU, against the factors. */
#include "physics/upright.h"
#include "tests/cases.h"
#include "tests/plain_sums.h"

/* A brick whose own axes are the coordinates after `turns` cyclic turns, mirrored by the bits of
 * `flips`, and with each corner moved by up to `skew` of the sides. */
typedef struct {
    int turns, flips;
    double sides[3], skew;
} brick;

static fem_trilinear_column column_of(const brick *shape, int seed) {
    double corners[8][3][QN_PACK];
    for (int corner = 0; corner < 8; corner++) {
        for (int axis = 0; axis < 3; axis++) {
            const double side = shape->flips >> axis & 1 ? -shape->sides[axis] : shape->sides[axis];
            for (int lane = 0; lane < QN_PACK; lane++)
                corners[corner][(axis + shape->turns) % 3][lane] =
                    side * ((corner >> axis & 1) +
                            shape->skew * noise(seed, (lane * 8 + corner) * 3 + axis));
        }
    }
    return fem_column_at(&corners[0][0][0], QN_PACK, 0.3, 0.9);
}

static void compare_fluxes(const brick *shape, int seed) {
    const double shared_weight = 0.07, own_weight = 0.4, z = 0.8;
    const fem_trilinear_column column = column_of(shape, seed);
    const fem_point_metric metric = fem_column_metric(&column, z);
    const fem_upright_column upright = fem_stand_upright(&column, qn_pack_of(shared_weight));
    qn_pack factors[FEM_DIFFUSION_FACTORS];
    fem_diffusion_factors(&metric, qn_pack_of(shared_weight * own_weight), factors);
    for (int a = 0; a < 3; a++) {
        qn_pack slope[3], flux[3];
        for (int d = 0; d < 3; d++) slope[d] = qn_pack_of(d == a);
        fem_diffuse_upright(&upright, z, own_weight, slope, flux);
        for (int b = 0; b < 3; b++) {
            const qn_pack square =
                factors[fem_diffusion_entry(a, a)] * factors[fem_diffusion_entry(b, b)];
            for (int lane = 0; lane < QN_PACK; lane++)
                assert_near(qn_pack_lane(flux[b], lane),
                            qn_pack_lane(factors[fem_diffusion_entry(a, b)], lane),
                            1e-14 * sqrt(qn_pack_lane(square, lane)));
        }
    }
}

static void test_upright_columns_give_the_factors_fluxes(void **state) {
    (void)state;
    const brick shapes[] = {{.sides = {1, 1, 1}},
                            {.sides = {1e-6, 2, 1e3}},
                            {.sides = {1, 2, 3}, .skew = 0.15},
                            {.sides = {1e-7, 3e-7, 2e-7}, .skew = 0.15}};
    int seed = 0;
    for (int s = 0; s < QN_COUNT_OF(shapes); s++) {
        brick shape = shapes[s];
        for (shape.turns = 0; shape.turns < 3; shape.turns++)
            for (shape.flips = 0; shape.flips < 8; shape.flips++) compare_fluxes(&shape, seed++);
    }
}

int run_upright_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_upright_columns_give_the_factors_fluxes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
