/* Sending new atoms to their owners. A rank's share of a lattice or a file may have atoms for any
 * number of ranks, so they are routed here, and a run's first exchange is left with neighbours.
 * No rank knows all the tiles of a bisection, so among those the exchange must pass them on. */
#include <stdlib.h>
#include <string.h>

#include <quern/route.h>

#include "system/division.h"
#include "system/system.h"

/* An atom that is just outside the box goes to the nearest subdomain. */
static qn_span owner_of(const void *context, const void *record) {
    const md_system *sys = context;
    const md_atom *atom = record;
    const int owner = md_brick_with(&sys->box, md_point_at(&sys->box, atom->x).cell);
    return (qn_span){owner, owner + 1};
}

static qn_status add_piece(md_system *sys, const char *records, qn_span piece, int64_t bytes) {
    const int64_t count = piece.end - piece.begin;
    qn_parcels atoms = {.count = count, .item_bytes = bytes};
    QN_TRY(qn_calloc("atoms in transit", count, (size_t)bytes, &atoms.items));
    if (count > 0) memcpy(atoms.items, records + piece.begin * bytes, (size_t)(count * bytes));
    qn_status status = qn_comm_scatter(sys->comm, &atoms);
    if (status == QN_OK && !sys->box.division.bisected)
        status = qn_comm_route(sys->comm, &atoms, owner_of, sys);
    if (status == QN_OK) status = qn_columns_append(&sys->set, atoms.items, atoms.count, bytes);
    sys->nlocal += atoms.count;
    free(atoms.items);
    return status;
}

qn_status md_add_atoms_to_owners(md_system *sys, const void *records, int64_t count,
                                 int64_t bytes) {
    if (sys->app->ranks == 1) return md_add_atoms(sys, records, count, bytes);
    const int64_t total = qn_comm_reduce_i64(sys->comm, QN_OP_SUM, count);
    const int64_t pieces = qn_ceil_div(qn_comm_reduce_i64(sys->comm, QN_OP_MAX, count), MD_PIECE);
    if (pieces > 1)
        QN_TRY(qn_columns_reserve(&sys->set, sys->set.count + total / sys->app->ranks, 0));
    for (int64_t n = 0; n < pieces; n++)
        QN_TRY(add_piece(sys, records, qn_even_share(count, n, pieces), bytes));
    md_count_atoms(sys);
    return QN_OK;
}

qn_status md_send_atoms_to_owners(md_system *sys) {
    if (sys->app->ranks == 1) return QN_OK;
    qn_records atoms;
    QN_TRY(md_mirror_atoms(sys, &atoms));
    md_clear_atoms(sys);
    const qn_status status =
        md_add_atoms_to_owners(sys, atoms.data, atoms.extent[0], atoms.extent[1]);
    qn_view_free(sys->exec, &atoms);
    return status;
}
