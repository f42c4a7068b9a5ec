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
QN_DECLARE_KERNEL(md_list_atoms);
QN_DECLARE_KERNEL(md_list_some_atoms);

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

QN_KERNEL_INLINE void store_list(const md_list_atoms_args *k, bool skips, int32_t i) {
    const int32_t count =
        k->request.by_type.data ? list_atom(k, true, skips, i) : list_atom(k, false, skips, i);
    qn_at(k->list.count, i) = count;
    if (count <= k->list.neighbor.extent[1] || count <= qn_atomic_load(k->list.longest)) return;
    if (qn_atomic_max(k->list.longest, count) < count) *k->list.overflowed = true;
}

QN_KERNEL(md_list_atoms, k, i) {
    store_list(k, false, (int32_t)i);
}

QN_KERNEL(md_list_some_atoms, k, i) {
    store_list(k, true, (int32_t)i);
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

qn_status md_atom_list_create(qn_exec *exec, md_atom_list *list) {
    QN_TRY(qn_alloc(exec, "longest list", QN_DEVICE, sizeof(int32_t), (void **)&list->longest));
    QN_TRY(qn_zero_bytes(exec, list->longest, QN_DEVICE, sizeof(int32_t)));
    QN_TRY(qn_alloc(exec, "overflow", QN_PINNED, sizeof(bool), (void **)&list->overflowed));
    return qn_view_create(exec, &list->count, "neighbour counts", QN_UNINITIALIZED, 0);
}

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
        *list->overflowed = false;
        const md_list_atoms_args args = {.request = lists->request,
                                         .grid = lists->ghosts->cells.grid,
                                         .x = sys->atoms.x.ro,
                                         .type = sys->atoms.type.ro,
                                         .list = *list,
                                         .partners = lists->partners};
        QN_TRY(md_lists_skip_pairs(lists)
                   ? qn_launch_with(sys->exec, md_list_some_atoms, atoms, args)
                   : qn_launch_with(sys->exec, md_list_atoms, atoms, args));
        QN_TRY(qn_fence(sys->exec));
        if (!*list->overflowed) return QN_OK;
        int32_t longest;
        QN_TRY(
            qn_copy_bytes(sys->exec, &longest, QN_HOST, list->longest, QN_DEVICE, sizeof longest));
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
