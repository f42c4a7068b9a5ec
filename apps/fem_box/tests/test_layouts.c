/* The layouts that each of many ranks works out alone, against a table of them all. */
#include <stdlib.h>

#include "testing/arrays.h"
#include "tests/cases.h"

enum { MOST_RANKS = 130 };

typedef fem_hierarchy hierarchy;

/* These meshes are uniform, so their hierarchies hold no memory. */
static void build(qn_backend backend, const fem_mesh_spec *spec, int rank, int size, hierarchy *h) {
    const fem_mesh_layout finest = fem_layout_of(spec, rank, size);
    assert_ok(fem_hierarchy_create(backend, &finest, h));
}

static bool covers(qn_box outer, qn_box inner) {
    return qn_box_volume(qn_box_intersection(outer, inner)) == qn_box_volume(inner);
}

static void assert_overlaps(const fem_mesh_layout *layout, fem_node_role role, qn_box box,
                            const qn_box *table) {
    qn_halo_part *parts;
    int count, expected = 0;
    assert_ok(fem_layout_overlaps(layout, role, box, &parts, &count));
    for (int step = 1; step < layout->ranks; step++) {
        const int rank = (layout->rank + step) % layout->ranks;
        const qn_box shared = qn_box_intersection(box, table[rank]);
        if (qn_box_volume(shared) == 0) continue;
        assert_true(expected < count);
        assert_int_equal(parts[expected].rank, rank);
        assert_memory_equal(&parts[expected++].cells, &shared, sizeof shared);
    }
    assert_int_equal(count, expected);
    free(parts);
}

static void assert_level(const hierarchy *all, int size, int l) {
    qn_box owned[MOST_RANKS], used[MOST_RANKS], patch[MOST_RANKS];
    int64_t nodes = 0;
    for (int rank = 0; rank < size; rank++) {
        const fem_mesh_layout *layout = &all[rank].level[l];
        owned[rank] = layout->owned;
        used[rank] = layout->used;
        patch[rank] = l > 0 ? fem_layout_nodes(layout, FEM_PATCH) : qn_box_of_size(0, 0, 0);
        nodes += qn_box_volume(owned[rank]);
        if (qn_box_volume(owned[rank]) > 0)
            assert_true(covers(used[rank], owned[rank]) && covers(used[rank], patch[rank]));
        else
            assert_int_equal(qn_box_volume(used[rank]) + qn_box_volume(layout->elements), 0);
        for (int other = 0; other < rank; other++)
            assert_int_equal(qn_box_volume(qn_box_intersection(owned[rank], owned[other])), 0);
    }
    assert_int_equal(nodes, qn_box_volume(fem_mesh_nodes(&all->level[l].spec)));
    for (int rank = 0; rank < size; rank++) {
        const fem_mesh_layout *layout = &all[rank].level[l];
        assert_overlaps(layout, FEM_USED, owned[rank], used);
        assert_overlaps(layout, FEM_OWNED, used[rank], owned);
        if (l == 0) continue;
        assert_overlaps(layout, FEM_PATCH, owned[rank], patch);
        assert_overlaps(layout, FEM_OWNED, patch[rank], owned);
    }
}

static void test_levels_tile_and_neighbours_match_a_search_of_all(QN_UNUSED void **state) {
    static hierarchy all[MOST_RANKS];
    qn_random random = seeded(4);
    for (int size = 1; size <= MOST_RANKS; size += 1 + size / 10) {
        fem_mesh_spec spec = {.order = 1 + (int)qn_random_below(&random, 2),
                              .decompose = qn_random_below(&random, 2)};
        for (int axis = 0; axis < 3; axis++)
            spec.elements[axis] = 1 + qn_random_below(&random, size % 3 ? 40 : 4);
        for (int rank = 0; rank < size; rank++)
            build(QN_BACKEND_CHECK, &spec, rank, size, &all[rank]);
        for (int l = 0; l < all->levels; l++) assert_level(all, size, l);
    }
}

static int count_overlaps(const fem_mesh_layout *layout, fem_node_role role, qn_box box) {
    qn_halo_part *parts;
    int count;
    assert_ok(fem_layout_overlaps(layout, role, box, &parts, &count));
    free(parts);
    return count;
}

/* A rank that gathers from a cube of eight meets the patches of 4^3. Uneven groups, as a prime
 * count gives, have more, and rank 0 gathers in every stage. */
static void test_no_level_has_more_peers_on_more_ranks(QN_UNUSED void **state) {
    const int counts[] = {64, 1000, 4096, 97003, 1 << 21};
    const int64_t sides[] = {2, 32, 4000};
    for (int c = 0; c < 2 * QN_COUNT_OF(counts) * QN_COUNT_OF(sides); c++) {
        const int size = counts[c / 2 % QN_COUNT_OF(counts)];
        const int64_t side = sides[c / 2 / QN_COUNT_OF(counts)];
        const fem_mesh_spec spec = {.elements = {side, side, side}, .order = 1};
        const int sample[] = {0, size / 8 * 7, size / 3, size - 1};
        for (int s = 0; s < QN_COUNT_OF(sample); s++) {
            hierarchy h;
            build(c % 2 ? QN_BACKEND_CUDA : QN_BACKEND_SERIAL, &spec, sample[s], size, &h);
            for (int l = 0; l < h.levels; l++) {
                const fem_mesh_layout *layout = &h.level[l];
                assert_in_range(count_overlaps(layout, FEM_USED, layout->owned), 0, 40);
                if (l > 0)
                    assert_in_range(count_overlaps(layout, FEM_PATCH, layout->owned), 0, 6 * 6 * 6);
            }
        }
    }
}

static void test_a_gpu_takes_a_level_of_fifty_elements_alone(QN_UNUSED void **state) {
    const fem_mesh_spec spec = {.elements = {200, 200, 200}, .order = 1};
    for (int size = 2; size <= 16; size *= 2) {
        hierarchy h;
        build(QN_BACKEND_CUDA, &spec, 0, size, &h);
        assert_true(qn_box_volume(h.level[1].owned) <= 101 * 101 * 51);
        assert_int_equal(qn_box_volume(h.level[2].owned), 51 * 51 * 51);
    }
}

int run_layout_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_levels_tile_and_neighbours_match_a_search_of_all),
        cmocka_unit_test(test_no_level_has_more_peers_on_more_ranks),
        cmocka_unit_test(test_a_gpu_takes_a_level_of_fifty_elements_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
