/* The lists of the portable schedule, and their springs' way to and from the history. */
#include "grains/spheres.h"

typedef struct {
    md_grain_arrays grains;
    md_sphere_lists lists;
    md_grain_search search;
} md_list_spheres_args, md_save_springs_args, md_restore_sphere_args, md_count_entries_args;
QN_DECLARE_REDUCE(md_list_spheres, qn_max_i32);
QN_DECLARE_REDUCE(md_save_springs, qn_max_i32);
QN_DECLARE_KERNEL(md_restore_sphere);
QN_DECLARE_REDUCE(md_count_entries, qn_sum_i64);

/* Adds i's neighbours among some slots to the `count` it has, storing those that fit. */
QN_KERNEL_INLINE int32_t list_run(const md_list_spheres_args *k, int32_t i, const double x[3],
                                  double radius, int32_t begin, int32_t end, int32_t count) {
    const md_grain_arrays *g = &k->grains;
    for (int32_t j = begin; j < end; j++) {
        const double dx = x[0] - qn_fetch(g->atoms.x, j, 0), dy = x[1] - qn_fetch(g->atoms.x, j, 1),
                     dz = x[2] - qn_fetch(g->atoms.x, j, 2);
        const double reach =
            g->diameter > 0 ? g->diameter : radius + qn_fetch(g->spheres.radius, j);
        const double range = reach + k->search.skin;
        if (dx * dx + dy * dy + dz * dz > range * range || j == i) continue;
        if (md_excluded(&k->search.exclusions, i, j)) continue;
        if (count < k->lists.neighbor.extent[1]) qn_at(k->lists.neighbor, i, count) = j;
        count++;
    }
    return count;
}

QN_REDUCE_KERNEL(md_list_spheres, k, i, longest, qn_max_i32) {
    const md_grain_arrays *g = &k->grains;
    const md_grid *grid = &k->search.grid;
    const double radius = qn_fetch(g->spheres.radius, i);
    const double x[3] = {qn_fetch(g->atoms.x, i, 0), qn_fetch(g->atoms.x, i, 1),
                         qn_fetch(g->atoms.x, i, 2)};
    const md_surroundings near = md_surroundings_of(&k->search, x, radius);
    int32_t count = 0;
    for (int cx = near.x - grid->reach; cx <= near.x + grid->reach; cx++) {
        for (int cy = near.y - grid->reach; cy <= near.y + grid->reach; cy++) {
            const int column = md_column_cell(grid, cx, cy);
            const int below = column + near.below, above = column + near.above;
            count = list_run(k, (int32_t)i, x, radius, qn_fetch(grid->owned, below),
                             qn_fetch(grid->owned, above), count);
            count = list_run(k, (int32_t)i, x, radius, qn_fetch(grid->ghosts, below),
                             qn_fetch(grid->ghosts, above), count);
        }
    }
    qn_at(k->lists.count, i) = count;
    qn_max_i32_add(longest, count);
}

QN_REDUCE_KERNEL(md_count_entries, k, i, sum, qn_sum_i64) {
    *sum += qn_at(k->lists.count, i);
}

QN_REDUCE_KERNEL(md_save_springs, k, i, most, qn_max_i32) {
    const md_history *history = &k->grains.history;
    const int32_t count = qn_fetch(k->lists.count, i);
    for (int32_t n = 0; n < history->partner.extent[1]; n++) {
        qn_at(history->partner, i, n) = 0;
        for (int axis = 0; axis < 3; axis++) qn_at(history->shear, i, 3 * n + axis) = 0;
    }
    int32_t saved = 0;
    for (int32_t entry = 0; entry < count; entry++) {
        const md_spring spring = qn_at(k->lists.springs, entry, i);
        if (spring.stamp != k->lists.stamp) continue;
        md_save_contact(&k->grains, i, saved++, qn_fetch(k->lists.neighbor, i, entry),
                        spring.shear);
    }
    qn_max_i32_add(most, saved);
}

QN_KERNEL(md_restore_sphere, k, i) {
    const md_history *history = &k->grains.history;
    const int32_t count = qn_fetch(k->lists.count, i);
    const int64_t row = md_history_row(&k->grains, i);
    for (int32_t n = 0; n < history->partner.extent[1] && qn_fetch(history->partner, row, n); n++) {
        const md_spring spring = {{qn_fetch(history->shear, row, 3 * n),
                                   qn_fetch(history->shear, row, 3 * n + 1),
                                   qn_fetch(history->shear, row, 3 * n + 2)},
                                  k->lists.stamp};
        for (int32_t entry = 0; entry < count; entry++)
            if (md_is_saved_contact(&k->grains, i, n, qn_fetch(k->lists.neighbor, i, entry)))
                qn_at(k->lists.springs, entry, i) = spring;
    }
}

#if QN_PASS_HOST
#define ARGS .grains = md_grain_arrays_of(grains), .lists = *(md_sphere_lists *)grains->lists

static void destroy(md_grains *grains) {
    qn_exec *exec = grains->pair->sys->exec;
    md_sphere_lists *lists = grains->lists;
    qn_view_free(exec, &lists->count);
    qn_view_free(exec, &lists->neighbor);
    qn_view_free(exec, &lists->springs);
}

/* New springs are zeros, and so have no stamp. */
static qn_status make_room(md_grains *grains, int64_t entries) {
    const md_system *sys = grains->pair->sys;
    md_sphere_lists *lists = grains->lists;
    const int64_t slots = qn_round_up(sys->set.count + sys->set.count / 16, 32);
    destroy(grains);
    QN_TRY(qn_view_create(sys->exec, &lists->count, "neighbour counts", QN_UNINITIALIZED, slots));
    QN_TRY(qn_view_create(sys->exec, &lists->neighbor, "neighbours",
                          QN_LAYOUT_NATIVE | QN_UNINITIALIZED, slots, entries));
    return qn_view_create(sys->exec, &lists->springs, "springs", QN_DEVICE, entries, slots);
}

static qn_status build(md_grains *grains, const md_grain_search *search) {
    const md_system *sys = grains->pair->sys;
    const md_sphere_lists *lists = grains->lists;
    if (lists->count.extent[0] < sys->set.count)
        QN_TRY(make_room(grains, lists->springs.extent[0]));
    while (true) {
        qn_max_i32 longest;
        QN_TRY(qn_reduce(sys->exec, md_list_spheres, sys->set.count, &longest, ARGS,
                         .search = *search));
        if (longest <= lists->springs.extent[0]) return QN_OK;
        QN_TRY(make_room(grains, (int64_t)longest + 2 + longest / 8));
    }
}

static qn_status count_half_pairs(md_grains *grains, int64_t *halves) {
    const md_system *sys = grains->pair->sys;
    return qn_reduce(sys->exec, md_count_entries, sys->set.count, halves, ARGS);
}

static qn_status restore(md_grains *grains) {
    const md_system *sys = grains->pair->sys;
    ((md_sphere_lists *)grains->lists)->stamp++;
    return qn_launch(sys->exec, md_restore_sphere, sys->set.count, ARGS);
}

static qn_status save(md_grains *grains, int32_t *most) {
    const md_system *sys = grains->pair->sys;
    return qn_reduce(sys->exec, md_save_springs, sys->set.count, most, ARGS);
}

const md_grain_schedule md_sphere_schedule = {.bytes = sizeof(md_sphere_lists),
                                              .build = build,
                                              .count_half_pairs = count_half_pairs,
                                              .restore = restore,
                                              .save = save,
                                              .forces = md_find_sphere_forces,
                                              .advance = md_advance_each_sphere,
                                              .destroy = destroy};
#endif
