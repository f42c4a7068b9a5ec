/* Full lists: each atom lists all its neighbours, so that it can sum its own force. */
#include "neighbor/neighbor.h"

typedef struct {
    md_list_request request;
    md_grid grid;
    qn_const_f64_2d x;
    qn_const_i32_1d type;
    md_atom_list list;
    md_partner_slots partners;
} md_list_atoms_args, md_list_some_atoms_args;
QN_DECLARE_REDUCE(md_list_atoms, qn_max_i32);
QN_DECLARE_REDUCE(md_list_some_atoms, qn_max_i32);

/* An atom that looks for its neighbours. A chain's two partners are kept at hand. */
enum { AT_HAND = 2 };

typedef struct {
    int32_t slot, type, unlisted[AT_HAND];
    double x[3];
} searcher;

QN_KERNEL_INLINE bool is_left_out(const md_list_atoms_args *k, const searcher *atom, int32_t j) {
    bool out = j == atom->unlisted[0] || j == atom->unlisted[1];
    for (int entry = AT_HAND; entry < k->partners.width; entry++)
        out |= j == md_unlisted_partner(&k->partners, atom->slot, entry);
    return out || md_excluded(&k->request.exclusions, atom->slot, j);
}

/* Adds the atom's neighbours among some slots to the `count` it has, storing those that fit. */
QN_KERNEL_INLINE int32_t list_run(const md_list_atoms_args *k, bool mixed, bool skips,
                                  const searcher *atom, int32_t begin, int32_t end, int32_t count) {
    for (int32_t j = begin; j < end; j++) {
        const double dx = atom->x[0] - qn_fetch(k->x, j, 0), dy = atom->x[1] - qn_fetch(k->x, j, 1),
                     dz = atom->x[2] - qn_fetch(k->x, j, 2);
        const double list2 = mixed ? qn_fetch(k->request.by_type, atom->type, qn_fetch(k->type, j))
                                   : k->request.list2;
        if (dx * dx + dy * dy + dz * dz > list2 || j == atom->slot) continue;
        if (skips && is_left_out(k, atom, j)) continue;
        if (count < k->list.neighbor.extent[1]) qn_at(k->list.neighbor, atom->slot, count) = j;
        count++;
    }
    return count;
}

QN_KERNEL_INLINE int32_t list_atom(const md_list_atoms_args *k, bool mixed, bool skips, int32_t i) {
    const md_grid *grid = &k->grid;
    searcher atom = {i,
                     mixed ? qn_fetch(k->type, i) : 1,
                     {i, i},
                     {qn_fetch(k->x, i, 0), qn_fetch(k->x, i, 1), qn_fetch(k->x, i, 2)}};
    QN_UNROLL(2)
    for (int entry = 0; entry < AT_HAND; entry++)
        if (skips && entry < k->partners.width)
            atom.unlisted[entry] = md_unlisted_partner(&k->partners, i, entry);
    const int reach = grid->reach;
    const int home_x = md_place(grid, 0, atom.x[0], reach),
              home_y = md_place(grid, 1, atom.x[1], reach);
    int32_t count = 0;
    for (int cx = home_x - reach; cx <= home_x + reach; cx++) {
        for (int cy = home_y - reach; cy <= home_y + reach; cy++) {
            const md_heights near = md_cells_near(grid, cx, cy, atom.x, atom.x);
            const int column = md_column_cell(grid, cx, cy);
            const int below = column + near.below, above = column + near.above;
            count = list_run(k, mixed, skips, &atom, qn_fetch(grid->owned, below),
                             qn_fetch(grid->owned, above), count);
            count = list_run(k, mixed, skips, &atom, qn_fetch(grid->ghosts, below),
                             qn_fetch(grid->ghosts, above), count);
        }
    }
    return count;
}

QN_KERNEL_INLINE void store_list(const md_list_atoms_args *k, bool skips, int32_t i,
                                 qn_max_i32 *longest) {
    const int32_t count =
        k->request.by_type.data ? list_atom(k, true, skips, i) : list_atom(k, false, skips, i);
    qn_at(k->list.count, i) = count;
    qn_max_i32_add(longest, count);
}

QN_REDUCE_KERNEL(md_list_atoms, k, i, longest, qn_max_i32) {
    store_list(k, false, (int32_t)i, longest);
}

QN_REDUCE_KERNEL(md_list_some_atoms, k, i, longest, qn_max_i32) {
    store_list(k, true, (int32_t)i, longest);
}

typedef struct {
    qn_const_i32_1d count;
} md_count_neighbors_args;
QN_DECLARE_REDUCE(md_count_neighbors, qn_sum_i64);

QN_SIMD_REDUCE_KERNEL(md_count_neighbors, k, i, sum, qn_sum_i64) {
    *sum += qn_at(k->count, i);
}

#if QN_PASS_HOST
#include "system/system.h"

static qn_status make_room(const md_system *sys, md_atom_list *list, int64_t neighbors) {
    qn_view_free(sys->exec, &list->neighbor);
    return qn_view_create(sys->exec, &list->neighbor, "neighbours",
                          QN_LAYOUT_NATIVE | QN_UNINITIALIZED,
                          qn_round_up(sys->set.count + sys->set.count / 32, 32), neighbors);
}

static qn_status build(md_neighbor *lists) {
    const md_system *sys = lists->sys;
    md_atom_list *list = &lists->atoms;
    const int64_t atoms = sys->set.count;
    QN_TRY(qn_view_reserve(sys->exec, &list->count, atoms));
    if (list->neighbor.extent[0] < atoms) QN_TRY(make_room(sys, list, list->neighbor.extent[1]));
    while (true) {
        qn_max_i32 longest;
        const md_list_atoms_args args = {.request = lists->request,
                                         .grid = lists->ghosts->cells.grid,
                                         .x = sys->atoms.x.ro,
                                         .type = sys->atoms.type.ro,
                                         .list = *list,
                                         .partners = lists->partners};
        QN_TRY(md_lists_skip_pairs(lists)
                   ? qn_reduce_with(sys->exec, md_list_some_atoms, atoms, &longest, QN_HOST, args)
                   : qn_reduce_with(sys->exec, md_list_atoms, atoms, &longest, QN_HOST, args));
        if (longest <= list->neighbor.extent[1]) return QN_OK;
        QN_TRY(make_room(sys, list, (int64_t)longest + longest / 4));
    }
}

static qn_status count_half_pairs(md_neighbor *lists, int64_t *halves) {
    return qn_reduce(lists->sys->exec, md_count_neighbors, lists->sys->set.count, halves,
                     .count = lists->atoms.count.ro);
}

const md_list_form md_atom_form = {.name = "full lists of atoms",
                                   .cluster = 1,
                                   .group = 32,
                                   .bytes_a_neighbor = 5.5,
                                   .build = build,
                                   .count_half_pairs = count_half_pairs};
#endif
