/* The portable engine. Each atom lists all its neighbours and sums its own force, so there are no
 * atomics, and the kernel that finds an atom's force also moves it. */
#include "domain/cells.h"
#include "force/engine.h"
#include "run/integrate.h"

typedef struct {
    md_field field;
    md_grid grid;
    qn_const_f64_2d x;
    qn_const_i32_1d type;
    md_atom_list list;
} md_list_atoms_args;
QN_DECLARE_REDUCE(md_list_atoms, qn_max_i32);

/* Adds i's neighbours among some slots to the `count` it has, storing those that fit. */
QN_KERNEL_INLINE int32_t list_run(const md_list_atoms_args *k, int32_t i, const double x[3],
                                  int32_t begin, int32_t end, int32_t count) {
    const bool mixed = k->field.kind == MD_LJ_MIXED;
    const int type = mixed ? qn_fetch(k->type, i) : 1;
    for (int32_t j = begin; j < end; j++) {
        const double dx = x[0] - qn_fetch(k->x, j, 0), dy = x[1] - qn_fetch(k->x, j, 1),
                     dz = x[2] - qn_fetch(k->x, j, 2);
        const double list2 = mixed ? qn_fetch(k->field.mixed, MD_LIST2, type, qn_fetch(k->type, j))
                                   : k->field.alike[MD_LIST2];
        if (dx * dx + dy * dy + dz * dz > list2 || j == i) continue;
        if (count < k->list.neighbor.extent[1]) qn_at(k->list.neighbor, i, count) = j;
        count++;
    }
    return count;
}

QN_REDUCE_KERNEL(md_list_atoms, k, i, longest, qn_max_i32) {
    const md_grid *grid = &k->grid;
    const double x[3] = {qn_fetch(k->x, i, 0), qn_fetch(k->x, i, 1), qn_fetch(k->x, i, 2)};
    const int reach = grid->reach;
    const int home_x = md_place(grid, 0, x[0], reach), home_y = md_place(grid, 1, x[1], reach);
    int32_t count = 0;
    for (int cx = home_x - reach; cx <= home_x + reach; cx++) {
        for (int cy = home_y - reach; cy <= home_y + reach; cy++) {
            const md_heights near = md_cells_near(grid, cx, cy, x, x);
            const int column = md_column_cell(grid, cx, cy);
            const int below = column + near.below, above = column + near.above;
            count = list_run(k, (int32_t)i, x, qn_fetch(grid->owned, below),
                             qn_fetch(grid->owned, above), count);
            count = list_run(k, (int32_t)i, x, qn_fetch(grid->ghosts, below),
                             qn_fetch(grid->ghosts, above), count);
        }
    }
    qn_at(k->list.count, i) = count;
    qn_max_i32_add(longest, count);
}

typedef struct {
    qn_const_i32_1d count;
} md_count_neighbors_args;
QN_DECLARE_REDUCE(md_count_neighbors, qn_sum_i64);

QN_SIMD_REDUCE_KERNEL(md_count_neighbors, k, i, sum, qn_sum_i64) {
    *sum += qn_at(k->count, i);
}

/* The part of a tally that EAM's first pass finds. */
typedef struct {
    double energy, beyond_table;
} md_embedded;

QN_INLINE void md_embedded_init(md_embedded *sum) {
    sum->energy = sum->beyond_table = 0;
}

QN_INLINE void md_embedded_join(md_embedded *sum, const md_embedded *other) {
    sum->energy += other->energy;
    sum->beyond_table += other->beyond_table;
}

typedef struct {
    md_field field;
    md_atom_list list;
    qn_f64_1d slope;
    md_mover mover;
    qn_f64_2d f, next_x;
} md_pair_args, md_embed_atoms_args, md_tally_forces_args, md_advance_lj_args,
    md_advance_mixed_lj_args, md_advance_eam_args;
QN_DECLARE_REDUCE(md_embed_atoms, md_embedded);
QN_DECLARE_REDUCE(md_tally_forces, md_tally);
QN_DECLARE_KERNEL(md_advance_lj);
QN_DECLARE_KERNEL(md_advance_mixed_lj);
QN_DECLARE_KERNEL(md_advance_eam);

QN_KERNEL_INLINE md_partner partner(const md_pair_args *k, md_field_kind kind, int64_t i) {
    const bool uniform = kind == MD_LJ_UNIFORM || (kind == MD_EAM && k->field.uniform);
    const md_partner atom = {uniform ? 1 : qn_fetch(k->mover.type, i),
                             kind == MD_EAM ? qn_fetch(k->slope, i) : 0};
    return atom;
}

QN_KERNEL_INLINE double offset(const md_pair_args *k, const double x[3], int64_t j, int axis) {
    return x[axis] - qn_fetch(k->mover.x, j, axis);
}

QN_KERNEL_INLINE void load_position(const md_pair_args *k, int64_t i, double x[3]) {
    for (int axis = 0; axis < 3; axis++) x[axis] = qn_fetch(k->mover.x, i, axis);
}

QN_REDUCE_KERNEL(md_embed_atoms, k, i, sum, md_embedded) {
    const int own_type = qn_at(k->mover.type, i);
    double x[3], density = 0;
    load_position(k, i, x);
    const int32_t count = qn_at(k->list.count, i);
    for (int32_t n = 0; n < count; n++) {
        const int32_t j = qn_fetch(k->list.neighbor, i, n);
        const double dx = offset(k, x, j, 0), dy = offset(k, x, j, 1), dz = offset(k, x, j, 2);
        const double r2 = dx * dx + dy * dy + dz * dz;
        const int type = k->field.uniform ? 1 : qn_fetch(k->mover.type, j);
        if (r2 < k->field.alike[MD_CUT2])
            density += md_density_at(&k->field, type, own_type, sqrt(r2)).value;
    }
    const md_point embedding = md_embed(&k->field, own_type, density);
    qn_at(k->slope, i) = embedding.slope;
    sum->energy += embedding.value;
    sum->beyond_table += density > k->field.density_limit;
}

QN_REDUCE_KERNEL(md_tally_forces, k, i, tally, md_tally) {
    const md_field_kind kind = k->field.kind;
    const md_partner self = partner(k, kind, i);
    double x[3], f[3] = {0, 0, 0};
    load_position(k, i, x);
    md_tally mine;
    md_tally_init(&mine);
    const int32_t count = qn_at(k->list.count, i);
    for (int32_t n = 0; n < count; n++) {
        const int32_t j = qn_fetch(k->list.neighbor, i, n);
        const double d[3] = {offset(k, x, j, 0), offset(k, x, j, 1), offset(k, x, j, 2)};
        const md_pair pair = md_pair_at(&k->field, kind, self, partner(k, kind, j),
                                        d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
        for (int axis = 0; axis < 3; axis++) f[axis] += pair.push * d[axis];
        md_tally_add(&mine, 0.5 * pair.energy, 0.5 * pair.push, d);
    }
    for (int axis = 0; axis < 3; axis++) qn_at(k->f, i, axis) = f[axis];
    md_tally_join(tally, &mine);
}

QN_KERNEL_INLINE void advance_atom(const md_pair_args *k, md_field_kind kind, int64_t i) {
    const md_partner self = partner(k, kind, i);
    double x[3], fx = 0, fy = 0, fz = 0;
    load_position(k, i, x);
    const int32_t count = qn_at(k->list.count, i);
#if QN_PASS_CUDA
    QN_UNROLL(4)
#else
    QN_SIMD_SUM(fx, fy, fz)
#endif
    for (int32_t n = 0; n < count; n++) {
        const int32_t j = qn_fetch(k->list.neighbor, i, n);
        const double dx = offset(k, x, j, 0), dy = offset(k, x, j, 1), dz = offset(k, x, j, 2);
        const double r2 = dx * dx + dy * dy + dz * dz;
        const double push = md_pair_at(&k->field, kind, self, partner(k, kind, j), r2).push;
        fx += push * dx;
        fy += push * dy;
        fz += push * dz;
    }
    const double f[3] = {fx, fy, fz};
    md_move_on(&k->mover, i, x, f, &k->next_x);
}

QN_KERNEL(md_advance_lj, k, i) {
    advance_atom(k, MD_LJ_UNIFORM, i);
}

QN_KERNEL(md_advance_mixed_lj, k, i) {
    advance_atom(k, MD_LJ_MIXED, i);
}

QN_KERNEL(md_advance_eam, k, i) {
    advance_atom(k, MD_EAM, i);
}

#if QN_PASS_HOST
#include "md.h"

static qn_status make_room(md_state *md, int64_t neighbors) {
    md_atom_list *list = &md->lists.atoms;
    qn_view_free(md->exec, &list->neighbor);
    return qn_view_create(md->exec, &list->neighbor, "neighbours",
                          QN_LAYOUT_NATIVE | QN_UNINITIALIZED,
                          qn_round_up(md->atoms.slots + md->atoms.slots / 32, 32), neighbors);
}

static qn_status build(md_state *md) {
    md_atom_list *list = &md->lists.atoms;
    const int64_t atoms = md->atoms.slots;
    QN_TRY(qn_view_reserve(md->exec, &list->count, atoms));
    if (md->field.kind == MD_EAM)
        QN_TRY(qn_view_reserve(md->exec, &md->lists.slope, md->atoms.all_slots));
    if (list->neighbor.extent[0] < atoms) QN_TRY(make_room(md, list->neighbor.extent[1]));
    while (true) {
        qn_max_i32 longest;
        QN_TRY(qn_reduce(md->exec, md_list_atoms, atoms, &longest, .field = md->field,
                         .grid = md->cells.grid, .x = md->atoms.now.x.ro,
                         .type = md->atoms.now.type.ro, .list = *list));
        if (longest <= list->neighbor.extent[1]) return QN_OK;
        QN_TRY(make_room(md, (int64_t)longest + longest / 4));
    }
}

static qn_status count_half_pairs(md_state *md, int64_t *halves) {
    return qn_reduce(md->exec, md_count_neighbors, md->atoms.slots, halves,
                     .count = md->lists.atoms.count.ro);
}

static md_pair_args arguments(const md_state *md) {
    return (md_pair_args){.field = md->field,
                          .list = md->lists.atoms,
                          .slope = md->lists.slope,
                          .mover = md_mover_of(md),
                          .f = md->atoms.f,
                          .next_x = md->atoms.spare.x};
}

static md_embedded *embedded(const md_state *md) {
    return (md_embedded *)md->lists.embedding.data;
}

/* EAM's first pass. It leaves the embedding energy on the device. */
static qn_status embed(md_state *md) {
    if (md->field.kind != MD_EAM) return QN_OK;
    QN_TRY(qn_reduce_with(md->exec, md_embed_atoms, md->atoms.slots, embedded(md), QN_DEVICE,
                          arguments(md)));
    md_lap(md, MD_PAIR);
    QN_TRY(qn_halo_forward(md->borders.halo, md->lists.slope));
    md_lap(md, MD_COMM);
    return QN_OK;
}

static qn_status forces(md_state *md, md_tally *tally) {
    QN_TRY(embed(md));
    QN_TRY(
        qn_reduce_with(md->exec, md_tally_forces, md->atoms.slots, tally, QN_HOST, arguments(md)));
    if (md->field.kind == MD_EAM) {
        tally->energy += embedded(md)->energy;
        tally->beyond_table = embedded(md)->beyond_table;
    }
    md_lap(md, MD_PAIR);
    return QN_OK;
}

static qn_status advance(md_state *md) {
    QN_TRY(embed(md));
    const md_pair_args args = arguments(md);
    const int64_t atoms = md->atoms.slots;
    QN_TRY(md->field.kind == MD_EAM ? qn_launch_with(md->exec, md_advance_eam, atoms, args)
           : md->field.uniform      ? qn_launch_with(md->exec, md_advance_lj, atoms, args)
                                    : qn_launch_with(md->exec, md_advance_mixed_lj, atoms, args));
    md_take_next_positions(md);
    md_lap(md, MD_PAIR);
    return QN_OK;
}

const md_engine md_atom_engine = {.name = "full lists of atoms",
                                  .cluster = 1,
                                  .group = 32,
                                  .bytes_a_neighbor = 5.5,
                                  .build = build,
                                  .count_half_pairs = count_half_pairs,
                                  .forces = forces,
                                  .advance = advance};
#endif
