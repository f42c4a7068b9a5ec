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
    int rank, ranks;
    bool loses;          /* atoms beyond a face that is not periodic */
    double lo[3], hi[3]; /* inside the subdomain, by more than rounding can move its faces */
    qn_i32_1d destination;
} md_wrap_atoms_args;
QN_DECLARE_REDUCE(md_wrap_atoms, md_strays);

QN_KERNEL_INLINE bool stays_on(const md_wrap_atoms_args *k, int64_t i, int axis) {
    const double x = qn_at(k->atoms.x, i, axis);
    return x > k->lo[axis] && x < k->hi[axis];
}

QN_REDUCE_KERNEL(md_wrap_atoms, k, i, strays, md_strays) {
    if (k->ranks > 1) qn_at(k->destination, i) = k->rank;
    if (stays_on(k, i, 0) && stays_on(k, i, 1) && stays_on(k, i, 2)) return;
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

    if (inside && k->ranks > 1) qn_at(k->destination, i) = md_owner_at(&k->box, x);
    if (inside) return;
    const int64_t id = qn_at(k->atoms.id, i);
    const md_strays stray = {finite ? INT64_MAX : id, id, 1};
    md_strays_join(strays, &stray);
    qn_at(k->atoms.id, i) = qn_at(k->atoms.type, i) = 0;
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

void md_ghosts_reset(md_ghosts *g) {
    g->least_depth = 0;
    g->velocities = false;
}

bool md_rebuild_forced(QN_UNUSED const md_ghosts *g) {
    return false; /* PLACEHOLDER */
}

qn_status md_exchange_atoms(md_ghosts *g) {
    md_system *sys = g->sys;
    qn_columns *set = &sys->set;
    const bool running = sys->script->run.active;
    g->reshaped = running && md_box_shrinks(sys);
    if (g->reshaped) {
        QN_TRY(md_shrink_wrap(sys));
        QN_TRY(md_find_targets(g));
    }
    qn_i32_1d destination;
    QN_TRY(qn_columns_borrow(set, QN_FIELD(&destination), "destinations", 1, QN_GHOST_ROOM));
    md_wrap_atoms_args args = {.atoms = sys->atoms,
                               .box = sys->box,
                               .rank = sys->app->rank,
                               .ranks = sys->app->ranks,
                               .loses = running,
                               .destination = destination};
    const double margin = 1e-14 * md_box_extent(&sys->box);
    for (int axis = 0; axis < 3; axis++) {
        args.lo[axis] = md_plane_at(&sys->box, axis, sys->box.mine.lo[axis]) + margin;
        args.hi[axis] = md_plane_at(&sys->box, axis, sys->box.mine.hi[axis]) - margin;
    }
    QN_TRY(qn_reduce_with(sys->exec, md_wrap_atoms, set->count, g->strays, QN_DEVICE, args));
    int64_t lost;
    if (sys->app->ranks > 1) {
        qn_migration_carry(set->migration, &g->strays->lost);
        QN_TRY(qn_columns_migrate(set, qn_view_range(destination, 0, set->count).ro));
        const qn_migration_counts moved = qn_migration_last(set->migration);
        sys->nlocal += moved.received - moved.sent;
        lost = moved.carried;
    } else {
        QN_TRY(qn_fence(sys->exec));
        lost = g->strays->lost;
    }
    qn_columns_return(set, &destination);
    return report_lost(g, lost);
}
#endif
