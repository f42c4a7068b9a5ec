#include <quern/boxes.h>

#include "domain/atoms.h"
#include "domain/box.h"

/* The lowest IDs among the atoms that are not finite, and among those that are lost. */
typedef struct {
    int64_t broken_id, lost_id, lost;
} md_strays;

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
    md_properties atoms;
    md_box box;
    int rank, ranks;
    qn_i32_1d destination;
} md_wrap_atoms_args;
QN_DECLARE_REDUCE(md_wrap_atoms, md_strays);

QN_INLINE int owner_of(const md_box *box, const double x[3]) {
    int rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int brick = (int)((x[axis] - box->lo[axis]) * (box->grid[axis] / box->length[axis]));
        rank = rank * box->grid[axis] + QN_MIN(brick, box->grid[axis] - 1);
    }
    return rank;
}

QN_REDUCE_KERNEL(md_wrap_atoms, k, i, strays, md_strays) {
    if (k->ranks > 1) qn_at(k->destination, i) = k->rank;
    if (qn_at(k->atoms.type, i) == 0) return;

    double x[3];
    bool inside = true, finite = true;
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = qn_at(k->atoms.x, i, axis);
        if (x[axis] >= k->box.lo[axis] && x[axis] < k->box.hi[axis]) continue;
        md_wrap(&k->box, axis, &x[axis], &qn_at(k->atoms.image, i, axis));
        qn_at(k->atoms.x, i, axis) = x[axis];
        inside &= x[axis] >= k->box.lo[axis] && x[axis] < k->box.hi[axis];
        finite &= fabs(x[axis]) < INFINITY;
    }
    if (inside) {
        if (k->ranks > 1) qn_at(k->destination, i) = owner_of(&k->box, x);
        return;
    }
    const int64_t id = qn_at(k->atoms.id, i);
    const md_strays stray = {finite ? INT64_MAX : id, id, 1};
    md_strays_join(strays, &stray);
    qn_at(k->atoms.type, i) = 0;
}

#if QN_PASS_HOST
#include <inttypes.h>

#include "md.h"

qn_status md_exchange_create(md_state *md) {
    QN_TRY(qn_migration_create(md->comm, md->exec, &md->exchange.migration));
    return qn_view_create(md->exec, &md->exchange.destination, "destinations", QN_UNINITIALIZED, 0);
}

static qn_status account_for(md_state *md, md_strays strays) {
    const int64_t lost = qn_comm_reduce_i64(md->comm, QN_OP_SUM, strays.lost);
    if (lost == 0) return QN_OK;
    const int64_t broken_id = qn_comm_reduce_i64(md->comm, QN_OP_MIN, strays.broken_id);
    if (broken_id != INT64_MAX) return md_fail_not_finite(md, broken_id);

    const int64_t id = qn_comm_reduce_i64(md->comm, QN_OP_MIN, strays.lost_id);
    const int64_t before = md->atoms.total, after = before - lost;
    qn_fail(QN_CHECK_FAILED,
            "Lost atoms: original %" PRId64 " current %" PRId64 "; atom %" PRId64
            " is more than a box length outside the box at step %" PRId64
            ". Shorten the timestep or rebuild the lists more often",
            before, after, id, md->clock.step);
    if (md->thermo.lost == MD_LOST_ERROR) return QN_CHECK_FAILED;
    if (md->thermo.lost == MD_LOST_WARN && md->run.lost == 0)
        qn_warn(md->app, "%s", qn_error_message());
    md->run.lost += lost;
    md->atoms.total = after;
    md->atoms.count -= strays.lost;
    return QN_OK;
}

qn_status md_exchange_atoms(md_state *md) {
    md_atoms *atoms = &md->atoms;
    md_exchange *exchange = &md->exchange;
    const int ranks = md->app->ranks;
    if (ranks > 1) QN_TRY(qn_view_reserve(md->exec, &exchange->destination, atoms->slots));

    md_strays strays;
    QN_TRY(qn_reduce(md->exec, md_wrap_atoms, atoms->slots, &strays, .atoms = atoms->now,
                     .box = md->box, .rank = md->app->rank, .ranks = ranks,
                     .destination = exchange->destination));
    QN_TRY(account_for(md, strays));
    if (ranks == 1) return QN_OK;

    md_properties *now = &atoms->now;
    const qn_view_slot columns[] = {QN_COLUMN(&now->x), QN_COLUMN(&now->v), QN_COLUMN(&now->image),
                                    QN_COLUMN(&now->id), QN_COLUMN(&now->type)};
    const qn_i32_1d destination = qn_view_range(exchange->destination, 0, atoms->slots);
    QN_TRY(qn_migrate(exchange->migration, columns, QN_COUNT_OF(columns), &atoms->slots,
                      destination.ro));
    const qn_migration_counts moved = qn_migration_last(exchange->migration);
    atoms->count += moved.received - moved.sent;
    return QN_OK;
}
#endif
