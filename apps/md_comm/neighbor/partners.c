#include "neighbor/partners.h"
#include "system/atom_style.h"
#include "system/box.h"

typedef struct {
    md_partner_slots partners;
    md_atom_arrays atoms;
    md_bond_arrays bonds;
    int64_t owned, slots;
    int bits;            /* of a hash */
    double surely_near2; /* a squared distance that is within half a box along every axis */
    double half_box[3];  /* infinite without images */
    qn_f64_2d tally;     /* of md_note_found and md_lowest_lonely_id: (slot, bond) */
    int64_t wanted_id;   /* of md_lowest_lonely_id: 0, or the atom whose partners it looks at */
} md_chain_slots_args, md_match_partners_args, md_note_found_args, md_lowest_lonely_id_args;
QN_DECLARE_KERNEL(md_chain_slots);
QN_DECLARE_REDUCE(md_match_partners, qn_sum_i64);
QN_DECLARE_KERNEL(md_note_found);
QN_DECLARE_REDUCE(md_lowest_lonely_id, qn_min_i64);

/* Consecutive IDs stay side by side, so a chain of beads looks for its partners in one cache line.
 */
QN_INLINE int32_t hash_of(int64_t id, int bits) {
    const uint32_t offset = (uint32_t)((uint64_t)id >> bits) * 2654435761U;
    return (int32_t)(((uint32_t)id + (offset >> (32 - bits))) & ((1U << bits) - 1));
}

/* Links count slots from 1, so that zero ends a chain. Ghosts go first, so that a CPU's chains
 * begin with the owned atom, which is the likelier partner. */
QN_KERNEL(md_chain_slots, k, n) {
    const int64_t i = k->slots - 1 - n;
    if (qn_at(k->atoms.x, i, 0) == MD_FAR) return;
    int32_t *head = &qn_at(k->partners.head, hash_of(qn_at(k->atoms.id, i), k->bits));
    qn_at(k->partners.next, i) = qn_atomic_exchange(head, (int32_t)i + 1);
}

/* One image alone is within half a box. The window is off centre, and mirrored for the other atom,
 * so that both make the same choice when two images are equally near. */
QN_KERNEL_INLINE bool is_nearest(const md_chain_slots_args *k, const double x[3], int32_t j,
                                 bool mirrored) {
    const double d[3] = {x[0] - MD_AT(k->atoms.x, j, 0), x[1] - MD_AT(k->atoms.x, j, 1),
                         x[2] - MD_AT(k->atoms.x, j, 2)};
    if (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] < k->surely_near2) return true;
    for (int axis = 0; axis < 3; axis++) {
        const double offset = mirrored ? -d[axis] : d[axis], half = k->half_box[axis];
        if (!(offset > (1e-9 - 1) * half && offset <= (1e-9 + 1) * half)) return false;
    }
    return true;
}

QN_KERNEL_INLINE int32_t slot_of(const md_chain_slots_args *k, int32_t i, const double x[3],
                                 int64_t id) {
    int32_t link = id == 0 ? 0 : qn_fetch(k->partners.head, hash_of(id, k->bits));
    for (; link != 0; link = qn_fetch(k->partners.next, link - 1)) {
        const int32_t j = link - 1;
        if (qn_fetch(k->atoms.id, j) == id && is_nearest(k, x, j, id < qn_at(k->atoms.id, i)))
            return QN_MIN(i, j) < k->owned ? j : i;
    }
    return i;
}

QN_REDUCE_KERNEL(md_match_partners, k, i, found, qn_sum_i64) {
    const md_partner_slots *partners = &k->partners;
    const double x[3] = {MD_AT(k->atoms.x, i, 0), MD_AT(k->atoms.x, i, 1), MD_AT(k->atoms.x, i, 2)};
    const bool hole = x[0] == MD_FAR;
    for (int entry = 0; entry < partners->bonds; entry++) {
        const int32_t j = slot_of(k, (int32_t)i, x, hole ? 0 : MD_AT(k->bonds.partner, i, entry));
        MD_AT(partners->slot, i, entry) = j;
        *found += j != i;
    }
    for (int far = 0; far < partners->width - partners->bonds; far++)
        MD_AT(partners->slot, i, partners->bonds + far) =
            slot_of(k, (int32_t)i, x, hole ? 0 : MD_AT(k->bonds.far_partner, i, far));
}

QN_KERNEL(md_note_found, k, i) {
    for (int entry = 0; entry < k->partners.bonds; entry++)
        qn_at(k->tally, i, entry) = qn_at(k->partners.slot, i, entry) != i;
}

QN_REDUCE_KERNEL(md_lowest_lonely_id, k, i, lowest, qn_min_i64) {
    const int64_t id = qn_at(k->atoms.id, i);
    for (int entry = 0; id != 0 && entry < k->partners.bonds; entry++) {
        const int64_t partner = qn_at(k->bonds.partner, i, entry);
        if (partner == 0 || qn_at(k->tally, i, entry) > 0) continue;
        if (k->wanted_id == 0 || k->wanted_id == id)
            qn_min_i64_add(lowest, k->wanted_id ? partner : id);
    }
}

#if QN_PASS_HOST
#include <inttypes.h>

#include "system/system.h"

qn_status md_partners_create(md_system *sys, md_partner_slots *partners) {
    QN_TRY(qn_view_create(sys->exec, &partners->head, "ID chains", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(sys->exec, &partners->next, "ID links", QN_UNINITIALIZED, 0));
    return qn_alloc(sys->exec, "bonds found", QN_PINNED, sizeof *partners->found,
                    (void **)&partners->found);
}

void md_plan_partners(md_system *sys, md_partner_slots *partners, bool half_lists) {
    md_bond_arrays *bonds = &sys->bonds.arrays;
    const bool any = sys->bonds.count > 0;
    partners->of_ghosts = any && half_lists;
    partners->bonds = any ? (int)bonds->partner.extent[1] : 0;
    partners->width =
        partners->bonds + (any && bonds->far_partner.data ? (int)bonds->far_partner.extent[1] : 0);
    qn_view_free(sys->exec, &partners->slot);
    if (any) qn_columns_set_flag(&sys->set, &sys->atoms.id, QN_TO_GHOSTS, true);
    qn_columns_set_flag(&sys->set, &bonds->partner, QN_TO_GHOSTS, partners->of_ghosts);
    qn_columns_set_flag(&sys->set, &bonds->type, QN_TO_GHOSTS,
                        partners->of_ghosts && sys->bonds.types > 1);
    qn_columns_set_flag(&sys->set, &bonds->far_partner, QN_TO_GHOSTS, partners->of_ghosts);
    qn_columns_set_flag(&sys->set, &bonds->far_distance, QN_TO_GHOSTS, partners->of_ghosts);
}

int64_t md_slots_with_partners(const md_system *sys, const md_partner_slots *partners) {
    return sys->set.count + (partners->of_ghosts ? sys->set.ghosts : 0);
}

qn_status md_find_partners(md_system *sys, md_partner_slots *partners) {
    if (partners->width == 0) return QN_OK;
    const int64_t all = sys->set.count + sys->set.ghosts;
    const int64_t slots = md_slots_with_partners(sys, partners);
    int bits = 4;
    while (bits < 30 && (INT64_C(1) << bits) < all) bits++;
    QN_TRY(qn_view_reserve(sys->exec, &partners->head, INT64_C(1) << bits));
    QN_TRY(qn_view_reserve(sys->exec, &partners->next, all));
    if (!partners->slot.data || partners->slot.extent[0] < slots) {
        qn_view_free(sys->exec, &partners->slot);
        QN_TRY(qn_view_create(sys->exec, &partners->slot, "partners' slots",
                              QN_LAYOUT_LEFT | QN_UNINITIALIZED,
                              qn_round_up(slots + slots / 8 + 1, 32), partners->width));
        qn_view_free(sys->exec, &partners->listed);
        QN_TRY(qn_view_create(sys->exec, &partners->listed, "weighted pairs", QN_LAYOUT_NATIVE,
                              partners->slot.extent[0], partners->weighted ? partners->width : 0));
    }
    partners->far_distance = sys->bonds.arrays.far_distance.ro;

    md_chain_slots_args args = {.partners = *partners,
                                .atoms = sys->atoms,
                                .bonds = sys->bonds.arrays,
                                .owned = sys->set.count,
                                .slots = all,
                                .bits = bits};
    for (int axis = 0; axis < 3; axis++)
        args.half_box[axis] = sys->box.periodic[axis] ? sys->box.length[axis] / 2 : INFINITY;
    args.surely_near2 =
        0.99 * pow(fmin(fmin(args.half_box[0], args.half_box[1]), args.half_box[2]), 2);
    QN_TRY(
        qn_zero_bytes(sys->exec, partners->head.data, QN_DEVICE, (int64_t)sizeof(int32_t) << bits));
    QN_TRY(qn_launch_with(sys->exec, md_chain_slots, all, args));
    return qn_reduce_with(sys->exec, md_match_partners, slots, partners->found, QN_DEVICE, args);
}

/* What an atom's ghosts have found counts for it too. */
static qn_status name_missing_bond(md_ghosts *ghosts, md_note_found_args *args) {
    md_system *sys = ghosts->sys;
    QN_TRY(qn_launch_with(sys->exec, md_note_found, md_slots_with_partners(sys, &args->partners),
                          *args));
    if (args->partners.of_ghosts) QN_TRY(qn_halo_reverse(ghosts->halo, args->tally));
    int64_t id[2];
    for (int n = 0; n < 2; n++) {
        QN_TRY(
            qn_reduce_with(sys->exec, md_lowest_lonely_id, sys->set.count, &id[n], QN_HOST, *args));
        args->wanted_id = id[n] = qn_comm_reduce_i64(sys->comm, QN_OP_MIN, id[n]);
    }
    if (id[0] == INT64_MAX) return QN_OK; /* the check of the bonds' count is left to tell */
    return qn_fail(QN_CHECK_FAILED,
                   "Bond atoms %" PRId64 " %" PRId64 " missing at step %" PRId64
                   ": one is lost, or they are further apart than the ghosts reach (%g); shorten "
                   "the timestep, or deepen the ghosts with `comm_modify cutoff`",
                   QN_MIN(id[0], id[1]), QN_MAX(id[0], id[1]), sys->script->clock.step,
                   ghosts->depth);
}

qn_status md_require_partners(md_ghosts *ghosts, const md_partner_slots *partners) {
    md_system *sys = ghosts->sys;
    if (!partners->required) return QN_OK;
    QN_TRY(qn_fence(sys->exec));
    if (qn_comm_reduce_i64(sys->comm, QN_OP_SUM, *partners->found) == 2 * sys->bonds.count)
        return QN_OK;
    md_note_found_args args = {
        .partners = *partners, .atoms = sys->atoms, .bonds = sys->bonds.arrays};
    QN_TRY(qn_view_create(sys->exec, &args.tally, "bonds found", QN_LAYOUT_LEFT,
                          sys->set.count + sys->set.ghosts, partners->bonds));
    const qn_status status = name_missing_bond(ghosts, &args);
    qn_view_free(sys->exec, &args.tally);
    return status;
}
#endif
