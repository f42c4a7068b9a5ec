/* Full lists of spheres: a pair is listed if the gap between their surfaces is within the skin. */
#include <quern/bits.h>

#include "grains/step.h"

typedef struct {
    md_grain_arrays grains;
    md_grid grid;
    md_exclusions exclusions;
    double skin, largest_radius;
} md_list_spheres_args;
QN_DECLARE_REDUCE(md_list_spheres, qn_max_i32);

/* Adds i's neighbours among some slots to the `count` it has, storing those that fit. */
QN_KERNEL_INLINE int32_t list_run(const md_list_spheres_args *k, int32_t i, md_vectors x,
                                  double radius, int32_t begin, int32_t end, int32_t count) {
    const md_grain_arrays *g = &k->grains;
    for (int32_t first = begin; first < end; first += QN_PACK) {
        const md_slots whole = {first, QN_PACK}; /* fields have room for a pack beyond the last */
        const qn_pack range = radius + md_load_radii(g, whole) + k->skin;
        const qn_pack r2 = md_square(md_less(x, md_load_vectors(&g->atoms.x, whole)));
        unsigned near =
            qn_mask_bits(qn_pack_at_most(r2, range * range) & qn_pack_first(end - first));
        for (; near != 0; near &= near - 1) {
            const int32_t j = first + qn_lowest_bit(near);
            if (j == i || md_excluded(&k->exclusions, i, j)) continue;
            if (count < g->list.neighbor.extent[1]) qn_at(g->list.neighbor, i, count) = j;
            count++;
        }
    }
    return count;
}

QN_REDUCE_KERNEL(md_list_spheres, k, i, longest, qn_max_i32) {
    const md_grain_arrays *g = &k->grains;
    const double radius = qn_fetch(g->spheres.radius, i);
    const double at[3] = {qn_fetch(g->atoms.x, i, 0), qn_fetch(g->atoms.x, i, 1),
                          qn_fetch(g->atoms.x, i, 2)};
    const md_vectors x = {qn_pack_of(at[0]), qn_pack_of(at[1]), qn_pack_of(at[2])};
    md_grid grid = k->grid;
    grid.range -= k->largest_radius - radius;
    const int home_x = md_place(&grid, 0, at[0], grid.reach);
    const int home_y = md_place(&grid, 1, at[1], grid.reach);
    int32_t count = 0;
    for (int cx = home_x - grid.reach; cx <= home_x + grid.reach; cx++) {
        for (int cy = home_y - grid.reach; cy <= home_y + grid.reach; cy++) {
            const md_heights near = md_cells_near(&grid, cx, cy, at, at);
            const int column = md_column_cell(&grid, cx, cy);
            const int below = column + near.below, above = column + near.above;
            count = list_run(k, (int32_t)i, x, radius, qn_fetch(grid.owned, below),
                             qn_fetch(grid.owned, above), count);
            count = list_run(k, (int32_t)i, x, radius, qn_fetch(grid.ghosts, below),
                             qn_fetch(grid.ghosts, above), count);
        }
    }
    qn_at(g->list.count, i) = count;
    qn_max_i32_add(longest, count);
}

typedef struct {
    qn_const_f64_1d mass;
    qn_const_i64_1d tag;
    qn_const_i32_1d mask;
    uint32_t frozen;
    qn_f64_1d signed_mass;
    qn_i64_1d shared_tag;
} md_describe_spheres_args;
QN_DECLARE_KERNEL(md_describe_spheres);

QN_KERNEL(md_describe_spheres, k, i) {
    qn_at(k->signed_mass, i) = (md_in_groups(k->mask, k->frozen, i) ? -1 : 1) * qn_at(k->mass, i);
    qn_at(k->shared_tag, i) = qn_at(k->tag, i);
}

#if QN_PASS_HOST
/* Sends the ghosts what stays the same until the next build. */
static qn_status describe_ghosts(md_grains *grains) {
    const md_pair *pair = grains->pair;
    const md_system *sys = pair->sys;
    QN_TRY(qn_launch(sys->exec, md_describe_spheres, sys->set.count, .mass = sys->atoms.mass.ro,
                     .tag = grains->history.tag.ro, .mask = sys->script->groups.mask.ro,
                     .frozen = pair->step ? pair->step->spheres.frozen : 0,
                     .signed_mass = grains->mass, .shared_tag = grains->tag));
    const qn_any_view fields[] = {QN_VIEW_ANY(sys->atoms.id), QN_VIEW_ANY(grains->tag),
                                  QN_VIEW_ANY(sys->spheres.radius), QN_VIEW_ANY(grains->mass)};
    return qn_halo_forward_fields(pair->lists->ghosts->halo, fields, QN_COUNT_OF(fields));
}

/* New springs are zeros, and so have no stamp. */
static qn_status make_room(md_grains *grains, int64_t entries) {
    const md_system *sys = grains->pair->sys;
    md_atom_list *list = &grains->pair->lists->atoms;
    const int64_t slots = qn_round_up(sys->set.count + sys->set.count / 16, 32);
    qn_view_free(sys->exec, &list->neighbor);
    qn_view_free(sys->exec, &grains->springs);
    QN_TRY(qn_view_create(sys->exec, &list->neighbor, "neighbours",
                          QN_LAYOUT_NATIVE | QN_UNINITIALIZED, slots, entries));
    return qn_view_create(sys->exec, &grains->springs, "springs", QN_DEVICE, entries, slots);
}

static qn_status build(md_neighbor *lists) {
    const md_system *sys = lists->sys;
    md_grains *grains = lists->listener;
    const int64_t spheres = sys->set.count;
    QN_TRY(describe_ghosts(grains));
    md_lap(sys, MD_COMM);
    QN_TRY(qn_view_reserve(sys->exec, &lists->atoms.count, spheres));
    if (grains->springs.extent[1] < spheres) QN_TRY(make_room(grains, grains->springs.extent[0]));
    while (true) {
        qn_max_i32 longest;
        QN_TRY(qn_reduce(sys->exec, md_list_spheres, spheres, &longest,
                         .grains = md_grain_arrays_of(grains), .grid = lists->ghosts->cells.grid,
                         .exclusions = lists->request.exclusions, .skin = lists->rules.skin,
                         .largest_radius = grains->largest_radius));
        if (longest <= grains->springs.extent[0]) break;
        QN_TRY(make_room(grains, (int64_t)longest + 2 + longest / 8));
    }
    QN_TRY(md_restore_springs(grains));
    return grains->in_blocks ? md_list_block_pairs(grains) : QN_OK;
}

static qn_status count_half_pairs(md_neighbor *lists, int64_t *halves) {
    return md_atom_form.count_half_pairs(lists, halves);
}

const md_list_form md_sphere_form = {.name = "full lists of spheres",
                                     .cluster = 1,
                                     .group = 32,
                                     .bytes_a_neighbor = 2 * (sizeof(md_spring) + 12),
                                     .build = build,
                                     .count_half_pairs = count_half_pairs};
#endif
