/* Atoms are wrapped into the box, and move to the ranks whose subdomains now hold them. */
#include "ghosts/ghosts.h"
#include "system/atoms.h"
#include "system/box.h"

QN_INLINE void md_strays_init(md_strays *strays) {
    strays->broken_id = strays->lost_id = INT64_MAX;
    strays->lost = 0;
}

QN_INLINE void md_strays_join(md_strays *strays, const md_strays *other) {
    strays->broken_id = QN_MIN(strays->broken_id, other->broken_id);
    strays->lost_id = QN_MIN(strays->lost_id, other->lost_id);
    strays->lost += other->lost;
}

typedef struct {
    md_atom_arrays atoms;
    md_box box;
    qn_const_cut_1d cuts;
    int rank, ranks;
    bool removes;        /* lost atoms; else they are only counted */
    bool loses;          /* atoms beyond a face that is not periodic */
    double lo[3], hi[3]; /* inside the subdomain, by more than rounding can move its faces */
    qn_i32_1d destination;
} md_wrap_atoms_args;
QN_DECLARE_REDUCE(md_wrap_atoms, md_strays);

QN_KERNEL_INLINE bool stays_on(const md_wrap_atoms_args *k, int64_t i, int axis) {
    const double x = qn_at(k->atoms.x, i, axis);
    return (x > k->lo[axis]) & (x < k->hi[axis]);
}

QN_REDUCE_KERNEL(md_wrap_atoms, k, i, strays, md_strays) {
    if (k->ranks > 1) qn_at(k->destination, i) = k->rank;
    if (stays_on(k, i, 0) + stays_on(k, i, 1) + stays_on(k, i, 2) == 3) return;
    if (qn_at(k->atoms.type, i) == 0) return;

    double x[3];
    bool inside = true, finite = true;
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = qn_at(k->atoms.x, i, axis);
        if (x[axis] >= k->box.lo[axis] && x[axis] < k->box.hi[axis]) continue;
        md_wrap(&k->box, axis, &x[axis], &qn_at(k->atoms.image, i, axis));
        qn_at(k->atoms.x, i, axis) = x[axis];
        const bool bounded = k->box.periodic[axis] || (k->loses && axis < k->box.dimension);
        inside &= bounded ? x[axis] >= k->box.lo[axis] && x[axis] < k->box.hi[axis]
                          : fabs(x[axis]) < MD_UNBOUNDED;
        finite &= fabs(x[axis]) < INFINITY;
    }

    if (inside && k->ranks > 1)
        qn_at(k->destination, i) =
            qn_owner_of(k->cuts, md_plane_below(&k->box, 0, x[0]), md_plane_below(&k->box, 1, x[1]),
                        md_plane_below(&k->box, 2, x[2]));
    if (inside) return;
    const int64_t id = qn_at(k->atoms.id, i);
    const md_strays stray = {finite ? INT64_MAX : id, id, 1};
    md_strays_join(strays, &stray);
    if (k->removes) qn_at(k->atoms.id, i) = qn_at(k->atoms.type, i) = 0;
}

#if QN_PASS_HOST
#include <inttypes.h>
#include <string.h>

#include "system/system.h"

static qn_status report_lost(md_ghosts *g, int64_t lost) {
    md_system *sys = g->sys;
    const md_strays strays = *g->strays;
    if (lost == 0) return QN_OK;
    const int64_t broken_id = qn_comm_reduce_i64(sys->comm, QN_OP_MIN, strays.broken_id);
    if (broken_id != INT64_MAX) return md_fail_not_finite(sys, broken_id);

    const int64_t id = qn_comm_reduce_i64(sys->comm, QN_OP_MIN, strays.lost_id);
    const bool walled = memchr(sys->script->box.boundary, 'f', 6) != NULL;
    qn_fail(QN_CHECK_FAILED,
            "Lost atoms: original %" PRId64 " current %" PRId64 "; atom %" PRId64
            " is %s the box at step %" PRId64 ". %s",
            sys->natoms, sys->natoms - lost, id,
            walled ? "outside" : "more than a box length outside", sys->script->clock.step,
            walled ? "Put walls at the fixed faces, or allow it with `thermo_modify lost`"
                   : "Shorten the timestep or rebuild the lists more often");
    if (g->lost_rule == MD_LOST_ERROR) return QN_CHECK_FAILED;
    if (g->lost_rule == MD_LOST_WARN && g->lost == 0) qn_warn(sys->app, "%s", qn_error_message());
    g->lost += lost;
    sys->natoms -= lost;
    sys->nlocal -= strays.lost;
    return QN_OK;
}

qn_status md_check_strays(md_ghosts *g) {
    if (!g->unchecked) return QN_OK;
    g->unchecked = false;
    return report_lost(g, g->strays->lost);
}

void md_ghosts_reset(md_ghosts *g) {
    g->least_depth = 0;
    g->velocities = g->tiled = false;
}

bool md_rebuild_forced(const md_ghosts *g) {
    const md_balancer *balancer = &g->balancer;
    return balancer->act && balancer->every > 0 &&
           g->sys->script->clock.step % balancer->every == 0;
}

static qn_status wrap_atoms(md_ghosts *g, qn_i32_1d destination) {
    const md_system *sys = g->sys;
    const md_box *box = &sys->box;
    md_wrap_atoms_args args = {.atoms = sys->atoms,
                               .box = *box,
                               .cuts = g->cuts.ro,
                               .rank = sys->app->rank,
                               .ranks = sys->app->ranks,
                               .removes = !g->unchecked,
                               .loses = sys->script->run.active,
                               .destination = destination};
    const double margin = 1e-14 * md_box_extent(box);
    for (int axis = 0; axis < 3; axis++) {
        args.lo[axis] = md_plane_at(box, axis, box->mine.lo[axis]) + margin;
        args.hi[axis] = md_plane_at(box, axis, box->mine.hi[axis]) - margin;
    }
    return qn_reduce_with(sys->exec, md_wrap_atoms, sys->set.count, g->strays, QN_DEVICE, args);
}

static qn_status wrap_alone(md_ghosts *g) {
    g->unchecked = g->lost_rule == MD_LOST_ERROR;
    QN_TRY(wrap_atoms(g, (qn_i32_1d){0}));
    if (g->unchecked) return QN_OK;
    QN_TRY(qn_fence(g->sys->exec));
    return report_lost(g, g->strays->lost);
}

static qn_status migrate_once(md_ghosts *g, qn_migration_counts *moved) {
    md_system *sys = g->sys;
    qn_columns *set = &sys->set;
    qn_i32_1d destination;
    QN_TRY(qn_columns_borrow(set, QN_FIELD(&destination), "destinations", 1, QN_GHOST_ROOM));
    QN_TRY(wrap_atoms(g, destination));
    qn_migration_carry(set->migration, &g->strays->lost);
    QN_TRY(qn_columns_migrate(set, qn_view_range(destination, 0, set->count).ro));
    qn_columns_return(set, &destination);
    *moved = qn_migration_last(set->migration);
    sys->nlocal += moved->received - moved->sent;
    return report_lost(g, moved->carried);
}

/* An atom that goes beyond the neighbours may only have come to a rank that knows more of its way
 * (quern/boxes.h). A run's first exchange may move nearly all, and need far larger messages. */
static qn_status migrate(md_ghosts *g) {
    qn_migration_counts moved;
    int hops = 0;
    do {
        QN_TRY(migrate_once(g, &moved));
        hops++;
    } while (moved.beyond_neighbours);
    return hops > 1 && g->first_exchange ? qn_columns_trim(&g->sys->set) : QN_OK;
}

static qn_status move_subdomains(md_ghosts *g) {
    const md_balancer *balancer = &g->balancer;
    bool recut = false;
    QN_TRY(md_shrink_wrap(g->sys));
    if (balancer->act && (g->first_exchange || balancer->every == 0 || md_rebuild_forced(g)))
        QN_TRY(balancer->act(balancer->fix, g->first_exchange, &recut));
    return recut || md_box_shrinks(g->sys) ? md_find_targets(g) : QN_OK;
}

qn_status md_exchange_atoms(md_ghosts *g) {
    md_system *sys = g->sys;
    if (sys->script->run.active) QN_TRY(move_subdomains(g));
    QN_TRY(sys->app->ranks > 1 ? migrate(g) : wrap_alone(g));
    QN_TRY(md_follow_atoms(sys, &g->cells, g->first_exchange, &g->reshaped));
    g->first_exchange = false;
    return QN_OK;
}
#endif
