/* SNAP's engine. An atom's energy pulls on the atom and on each of its neighbours. The reactions on
 * the neighbours are added as integers, so that their order does not matter. */
#include "snap/snap.h"

typedef struct {
    md_snap_tables tables;
    md_snap_atoms near;
    md_atom_list list;
    md_atom_arrays atoms;
    int64_t owned;
} md_snap_select_args;
QN_DECLARE_REDUCE(md_snap_select, qn_max_i32);

QN_KERNEL_INLINE int element_in(const md_snap_select_args *k, int64_t slot) {
    return qn_fetch(k->tables.element_of, qn_fetch(k->atoms.type, slot));
}

/* Counts the listed neighbours that are within the cutoff, and stores those that fit. */
QN_REDUCE_KERNEL(md_snap_select, k, i, longest, qn_max_i32) {
    const int own = i < k->owned ? element_in(k, i) : 0;
    const int32_t listed = own != 0 ? qn_at(k->list.count, i) : 0;
    int32_t count = 0;
    for (int32_t n = 0; n < listed; n++) {
        const int32_t j = qn_fetch(k->list.neighbor, i, n), element = element_in(k, j);
        double d[3];
        for (int axis = 0; axis < 3; axis++)
            d[axis] = qn_fetch(k->atoms.x, j, axis) - qn_fetch(k->atoms.x, i, axis);
        const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
        const double cutoff = k->tables.parameters.rcutfac * (qn_fetch(k->tables.radius, own) +
                                                              qn_fetch(k->tables.radius, element));
        if (element == 0 || r2 >= cutoff * cutoff || r2 <= MD_SNAP_LEAST_R2) continue;
        if (count < k->near.vector.extent[1]) {
            MD_IN_BLOCK(k->near.neighbor, i, count, MD_NEAR_SLOT) = j;
            MD_IN_BLOCK(k->near.neighbor, i, count, MD_NEAR_ELEMENT) = element;
            for (int axis = 0; axis < 3; axis++)
                MD_IN_BLOCK(k->near.vector, i, count, axis) = d[axis];
        }
        count++;
    }
    qn_at(k->near.element, i) = own;
    qn_at(k->near.count, i) = count;
    qn_max_i32_add(longest, count);
}

/* Three numbers of a pair, of which both atoms get a share. */
typedef enum { FORCE, NORMAL_VIRIAL, SHEAR_VIRIAL } pair_quantity;

typedef struct {
    md_snap_atoms near;
    qn_const_f64_2d x;
    pair_quantity quantity;
    qn_i64_2d reactions;
    double unit;
    qn_f64_2d sums;
    int64_t owned;
} md_snap_pairs_args, md_snap_tally_args, md_snap_largest_args, md_snap_share_args,
    md_snap_react_args;
QN_DECLARE_REDUCE(md_snap_tally, md_tally);
QN_DECLARE_REDUCE(md_snap_largest, qn_max_f64);
QN_DECLARE_KERNEL(md_snap_share);
QN_DECLARE_KERNEL(md_snap_react);

/* What atom i gets of the pair with its n-th neighbour, which gets the same virial. */
QN_KERNEL_INLINE double share_of(const md_snap_pairs_args *k, pair_quantity quantity, int64_t i,
                                 int n, int part) {
    if (quantity == FORCE) return MD_IN_BLOCK(k->near.vector, i, n, part);
    const int arm = quantity == NORMAL_VIRIAL ? part : part / 2;
    const int pull = quantity == NORMAL_VIRIAL ? part : 1 + (part > 0);
    const int32_t j = MD_IN_BLOCK(k->near.neighbor, i, n, MD_NEAR_SLOT);
    return 0.5 * (qn_fetch(k->x, i, arm) - qn_fetch(k->x, j, arm)) *
           MD_IN_BLOCK(k->near.vector, i, n, pull);
}

QN_REDUCE_KERNEL(md_snap_tally, k, i, tally, md_tally) {
    tally->energy += qn_at(k->near.energy, i);
    for (int n = 0; n < qn_at(k->near.count, i); n++) {
        QN_UNROLL(3)
        for (int part = 0; part < 3; part++) {
            tally->virial[part] += 2 * share_of(k, NORMAL_VIRIAL, i, n, part);
            tally->virial[3 + part] += 2 * share_of(k, SHEAR_VIRIAL, i, n, part);
        }
    }
}

/* A share that is not finite stays with its own atom, which the run will then name. */
QN_KERNEL_INLINE double finite_part(double share) {
    return fabs(share) < INFINITY ? share : 0;
}

QN_REDUCE_KERNEL(md_snap_largest, k, i, largest, qn_max_f64) {
    double own[3] = {0, 0, 0};
    for (int n = 0; n < qn_at(k->near.count, i); n++) {
        QN_UNROLL(3)
        for (int part = 0; part < 3; part++) {
            const double size = fabs(finite_part(share_of(k, k->quantity, i, n, part)));
            own[part] = QN_MAX(own[part], size);
        }
    }
    for (int part = 0; part < 3; part++) qn_max_f64_add(largest, own[part]);
}

QN_KERNEL(md_snap_share, k, i) {
    const double scale = (k->quantity == FORCE ? -1 : 1) / k->unit;
    double sum[3] = {0, 0, 0};
    for (int n = 0; n < qn_at(k->near.count, i); n++) {
        const int32_t j = MD_IN_BLOCK(k->near.neighbor, i, n, MD_NEAR_SLOT);
        QN_UNROLL(3)
        for (int part = 0; part < 3; part++) {
            const double share = share_of(k, k->quantity, i, n, part);
            sum[part] += share;
            qn_atomic_add(&qn_at(k->reactions, j, part), (int64_t)(scale * finite_part(share)));
        }
    }
    for (int part = 0; part < 3; part++) qn_at(k->sums, i, part) = sum[part];
}

/* It leaves the reactions zero. */
QN_KERNEL(md_snap_react, k, i) {
    for (int part = 0; part < 3; part++) {
        const double own = i < k->owned ? qn_at(k->sums, i, part) : 0;
        qn_at(k->sums, i, part) = own + k->unit * (double)qn_at(k->reactions, i, part);
        qn_at(k->reactions, i, part) = 0;
    }
}

/* The energy goes with the normal virial. */
typedef struct {
    qn_f64_2d values;
    qn_const_f64_2d sums;
    qn_const_f64_1d energy;
    bool shear;
} md_snap_add_values_args;
QN_DECLARE_KERNEL(md_snap_add_values);

QN_KERNEL(md_snap_add_values, k, i) {
    if (!k->shear) qn_at(k->values, i, 0) += qn_at(k->energy, i);
    for (int part = 0; part < 3; part++)
        qn_at(k->values, i, 1 + 3 * k->shear + part) += qn_at(k->sums, i, part);
}

#if QN_PASS_HOST
#include "pair/pair.h"

void md_snap_atoms_free(qn_exec *exec, md_snap_atoms *atoms) {
    qn_view_free(exec, &atoms->element);
    qn_view_free(exec, &atoms->count);
    qn_view_free(exec, &atoms->energy);
    qn_view_free(exec, &atoms->neighbor);
    qn_view_free(exec, &atoms->vector);
    qn_view_free(exec, &atoms->component);
}

/* Kernels read beyond an atom's last neighbour, so its element must be one that there is. */
static qn_status make_room(qn_exec *exec, md_snap *snap, int64_t atoms, int64_t neighbors) {
    md_snap_atoms *near = &snap->atoms;
    const int64_t blocks = qn_ceil_div(atoms + atoms / 16, MD_SNAP_BLOCK);
    const int64_t slots = blocks * MD_SNAP_BLOCK;
    const int components = snap->tables.parameters.quadratic ? snap->tables.components : 0;
    md_snap_atoms_free(exec, near);
    QN_TRY(qn_view_create(exec, &near->element, "SNAP atoms' elements", QN_DEVICE, slots));
    QN_TRY(qn_view_create(exec, &near->count, "SNAP neighbour counts", QN_DEVICE, slots));
    QN_TRY(qn_view_create(exec, &near->energy, "SNAP energies", QN_DEVICE, slots));
    QN_TRY(qn_view_create(exec, &near->neighbor, "SNAP neighbours", QN_DEVICE, blocks, neighbors, 2,
                          MD_SNAP_BLOCK));
    QN_TRY(qn_view_create(exec, &near->vector, "SNAP gradients", QN_DEVICE, blocks, neighbors, 3,
                          MD_SNAP_BLOCK));
    return qn_view_create(exec, &near->component, "SNAP components", QN_DEVICE, blocks, components,
                          2, MD_SNAP_BLOCK);
}

static qn_status find_gradients(md_pair *pair) {
    md_snap *snap = pair->potential.state;
    const md_system *sys = pair->sys;
    const int64_t atoms = sys->set.count;
    if (snap->atoms.count.extent[0] < atoms)
        QN_TRY(make_room(sys->exec, snap, atoms, snap->atoms.vector.extent[1]));
    while (true) {
        qn_max_i32 longest;
        QN_TRY(qn_reduce(sys->exec, md_snap_select, qn_round_up(atoms, MD_SNAP_BLOCK), &longest,
                         .tables = snap->tables, .near = snap->atoms, .list = pair->lists->atoms,
                         .atoms = sys->atoms, .owned = atoms));
        if (longest <= snap->atoms.vector.extent[1]) break;
        QN_TRY(make_room(sys->exec, snap, atoms, (int64_t)longest + longest / 8));
    }
    return md_find_snap_gradients(sys->exec, &snap->tables, &snap->atoms, atoms);
}

/* Stores each owned atom's sum in a field that has room for ghosts. The largest share has 50 bits,
 * so thousands of them can be added. */
static qn_status sum_shares(md_pair *pair, pair_quantity quantity, qn_f64_2d sums) {
    md_snap *snap = pair->potential.state;
    const md_system *sys = pair->sys;
    const int64_t atoms = sys->set.count, slots = atoms + sys->set.ghosts;
    QN_TRY(qn_view_reserve(sys->exec, &snap->reactions, slots));
    md_snap_pairs_args args = {.near = snap->atoms,
                               .x = sys->atoms.x.ro,
                               .quantity = quantity,
                               .reactions = snap->reactions,
                               .sums = sums,
                               .owned = atoms};
    double largest;
    QN_TRY(qn_reduce_with(sys->exec, md_snap_largest, atoms, &largest, QN_HOST, args));
    args.unit = ldexp(1, ilogb(fmax(largest, 1e-200)) - 49);
    if (quantity == FORCE) snap->unit = args.unit;
    QN_TRY(qn_launch_with(sys->exec, md_snap_share, atoms, args));
    QN_TRY(qn_launch_with(sys->exec, md_snap_react, slots, args));
    md_lap(sys, MD_PAIR);
    QN_TRY(md_return_sums(pair->lists->ghosts, QN_VIEW_ANY(sums)));
    QN_TRY(md_await_sums(pair->lists->ghosts));
    md_lap(sys, MD_COMM);
    return QN_OK;
}

static qn_status forces(md_pair *pair, md_tally *tally) {
    const md_snap *snap = pair->potential.state;
    const md_system *sys = pair->sys;
    QN_TRY(find_gradients(pair));
    if (tally)
        QN_TRY(qn_reduce(sys->exec, md_snap_tally, sys->set.count, tally, .near = snap->atoms,
                         .x = sys->atoms.x.ro));
    return sum_shares(pair, FORCE, sys->atoms.f);
}

const md_engine md_snap_engine = {.form = &md_atom_form, .forces = forces};

qn_status md_snap_tally_each_atom(md_pair *pair, qn_f64_2d values) {
    md_snap *snap = pair->potential.state;
    const md_system *sys = pair->sys;
    QN_TRY(qn_view_reserve(sys->exec, &snap->virial, sys->set.count + sys->set.ghosts));
    QN_TRY(find_gradients(pair));
    for (pair_quantity quantity = NORMAL_VIRIAL; quantity <= SHEAR_VIRIAL; quantity++) {
        QN_TRY(sum_shares(pair, quantity, snap->virial));
        QN_TRY(qn_launch(sys->exec, md_snap_add_values, sys->set.count, .values = values,
                         .sums = snap->virial.ro, .energy = snap->atoms.energy.ro,
                         .shear = quantity == SHEAR_VIRIAL));
    }
    return QN_OK;
}
#endif
