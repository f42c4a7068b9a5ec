/* Full lists: each atom lists all its neighbours, so that it can sum its own force. */
#include "neighbor/neighbor.h"

typedef struct {
    md_list_request request;
    md_grid grid;
    qn_f64_2d x;
    qn_const_i32_1d type;
    md_atom_list list;
    md_partner_slots partners;
} md_list_atoms_args, md_list_any_atoms_args;
QN_DECLARE_KERNEL(md_list_atoms);
QN_DECLARE_KERNEL(md_list_any_atoms);

/* An atom that looks for its neighbours. A chain's two partners are kept at hand. */
enum { AT_HAND = 2 };

typedef struct {
    int32_t slot, type, unlisted[AT_HAND], count;
    double x[3];
    int layer;    /* its cell in a column */
    float height; /* in that cell, from 0 to 1 */
} searcher;

/* Adds the atom's neighbours among some slots to its count, and stores those that fit. */
QN_KERNEL_INLINE void list_run(const md_list_atoms_args *k, bool plain, searcher *atom,
                               int32_t begin, int32_t end) {
    const int32_t room = (int32_t)k->list.neighbor.extent[1];
    QN_UNROLL(1)
    for (int32_t j = begin; j < end; j++) {
        const double dx = atom->x[0] - QN_LOAD_READ_ONLY(&MD_AT(k->x, j, 0)),
                     dy = atom->x[1] - QN_LOAD_READ_ONLY(&MD_AT(k->x, j, 1)),
                     dz = atom->x[2] - QN_LOAD_READ_ONLY(&MD_AT(k->x, j, 2));
        const double list2 = !plain && k->request.by_type.data
                                 ? qn_fetch(k->request.by_type, atom->type, qn_fetch(k->type, j))
                                 : k->request.list2;
        const bool near = (dx * dx + dy * dy + dz * dz <= list2) & (j != atom->slot) &
                          (j != atom->unlisted[0]) & (j != atom->unlisted[1]);
        if (near & (atom->count < room)) qn_at(k->list.neighbor, atom->slot, atom->count) = j;
        atom->count += near;
    }
}

/* As md_cells_near in an even grid. Short lists spend most of their time here, so the root is taken
 * in single precision, with a margin. */
QN_KERNEL_INLINE md_heights layers_near(const md_grid *grid, const searcher *atom, double chord2) {
    const float chord = sqrtf((float)(chord2 * grid->per_width[2] * grid->per_width[2])) + 1e-3F;
    const int below = atom->layer + (int)floorf(atom->height - chord),
              above = atom->layer + (int)(atom->height + chord) + 1;
    const md_heights near = {QN_MAX(below, 0), QN_MIN(above, grid->size[2])};
    return near;
}

QN_KERNEL_INLINE void search(const md_list_atoms_args *k, bool plain, searcher *atom) {
    const md_grid *grid = &k->grid;
    const double *x = atom->x;
    const int reach = grid->reach;
    const bool even = plain || !grid->edges.data;
    const int home_x = md_place_in(grid, even, 0, x[0], reach),
              home_y = md_place_in(grid, even, 1, x[1], reach);
    atom->layer = md_place_in(grid, true, 2, x[2], 0);
    atom->height =
        (float)fmin(fmax((x[2] - grid->origin[2]) * grid->per_width[2] - atom->layer, 0.0), 1.0);
    QN_UNROLL(1)
    for (int cx = home_x - reach; cx <= home_x + reach; cx++) {
        const double gx = md_gap(grid, even, 0, cx, x[0], x[0]);
        QN_UNROLL(1)
        for (int cy = home_y - reach; cy <= home_y + reach; cy++) {
            const double gy = md_gap(grid, even, 1, cy, x[1], x[1]);
            const double chord2 = grid->range * grid->range - gx * gx - gy * gy;
            if (chord2 < 0) continue;
            const md_heights near =
                plain ? layers_near(grid, atom, chord2) : md_cells_near(grid, cx, cy, x, x);
            const int column = md_column_cell(grid, cx, cy);
            const int below = column + near.below, above = column + near.above;
            const int32_t first_ghost = qn_fetch(grid->ghosts, below),
                          end = qn_fetch(grid->ghosts, above);
            list_run(k, plain, atom, qn_fetch(grid->owned, below), qn_fetch(grid->owned, above));
            list_run(k, plain, atom, first_ghost, end);
        }
    }
}

/* Takes the other pairs that must be left out from a whole list, and counts those left. */
QN_KERNEL_INLINE int32_t strike_out(const md_list_atoms_args *k, int32_t i, int32_t count) {
    int32_t kept = 0;
    for (int32_t n = 0; n < count; n++) {
        const int32_t j = qn_at(k->list.neighbor, i, n);
        bool out = md_excluded(&k->request.exclusions, i, j);
        for (int entry = AT_HAND; entry < k->partners.width; entry++)
            out |= j == md_unlisted_partner(&k->partners, i, entry);
        if (!out) qn_at(k->list.neighbor, i, kept++) = j;
    }
    return kept;
}

/* A `plain` system has one range for all types, and an even grid. */
QN_KERNEL_INLINE void list_atom(const md_list_atoms_args *k, bool plain, int32_t i) {
    searcher atom = {i,
                     plain ? 1 : qn_fetch(k->type, i),
                     {i, i},
                     0,
                     {qn_fetch(k->x, i, 0), qn_fetch(k->x, i, 1), qn_fetch(k->x, i, 2)},
                     0,
                     0};
    QN_UNROLL(2)
    for (int entry = 0; entry < AT_HAND; entry++)
        if (entry < k->partners.width)
            atom.unlisted[entry] = md_unlisted_partner(&k->partners, i, entry);
    search(k, plain, &atom);
    if (atom.count <= k->list.neighbor.extent[1]) {
        const bool more = k->partners.width > AT_HAND || k->request.exclusions.word.data;
        qn_at(k->list.count, i) = more ? strike_out(k, i, atom.count) : atom.count;
    } else if (atom.count > qn_atomic_load(k->list.longest) &&
               atom.count > qn_atomic_max(k->list.longest, atom.count)) {
        *k->list.overflowed = true;
    }
}

QN_KERNEL(md_list_atoms, k, i) {
    list_atom(k, true, (int32_t)i);
}

QN_KERNEL(md_list_any_atoms, k, i) {
    list_atom(k, false, (int32_t)i);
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
    QN_TRY(qn_alloc(exec, "overflow", QN_PINNED, sizeof(bool), (void **)&list->overflowed));
    return qn_view_create(exec, &list->count, "neighbour counts", QN_UNINITIALIZED, 0);
}

static qn_status make_room(const md_system *sys, md_atom_list *list, int64_t neighbors) {
    qn_view_free(sys->exec, &list->neighbor);
    QN_TRY(qn_zero_bytes(sys->exec, list->longest, QN_DEVICE, sizeof(int32_t)));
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
                                         .x = sys->atoms.x,
                                         .type = sys->atoms.type.ro,
                                         .list = *list,
                                         .partners = lists->partners};
        QN_TRY(args.request.by_type.data || args.grid.edges.data
                   ? qn_launch_with(sys->exec, md_list_any_atoms, atoms, args)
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
