#include "system/system.h"

#include <inttypes.h>
#include <string.h>

#include "system/division.h"

enum { SORT_BYTES = 12 }; /* for each atom, beside its fields */

qn_status md_system_create(qn_script *script, md_system *sys) {
    qn_app *app = script->app;
    *sys = (md_system){.app = app, .exec = app->exec, .comm = app->comm, .script = script};
    md_reset_box(sys);
    qn_columns *set = &sys->set;
    md_atom_arrays *atoms = &sys->atoms;
    const int kept = QN_MIGRATES | QN_STORED;
    QN_TRY(qn_columns_create(app, (qn_columns_options){.headroom = 0.125, .double_buffered = true},
                             set));

    /* In the order of md_atom. Ghosts' positions travel apart, as they are shifted on the way. */
    QN_TRY(qn_columns_add(set, QN_FIELD(&atoms->id), "id", 1, kept | QN_GHOST_ROOM));
    QN_TRY(qn_columns_add(set, QN_FIELD(&atoms->x), "x", 3, kept | QN_GHOST_ROOM));
    QN_TRY(qn_columns_add(set, QN_FIELD(&atoms->v), "v", 3, kept | QN_GHOST_ROOM));
    QN_TRY(qn_columns_add(set, QN_FIELD(&atoms->f), "f", 3, QN_MIRRORED | QN_GHOST_ROOM));
    QN_TRY(qn_columns_add(set, QN_FIELD(&atoms->image), "image", 3, kept));
    QN_TRY(qn_columns_add(set, QN_FIELD(&atoms->type), "type", 1, kept | QN_GHOST_ROOM));
    return qn_view_create(sys->exec, &sys->atoms.type_mass, "masses", QN_DEVICE, MD_TYPE_LIMIT + 1);
}

void md_system_destroy(md_system *sys) {
    md_division_free(&sys->box.division);
    qn_columns_destroy(&sys->set);
    qn_view_free(sys->exec, &sys->atoms.type_mass);
}

qn_status md_prepare_masses(md_system *sys) {
    for (int type = 1; type <= sys->types && sys->style != MD_SPHERES; type++)
        if (sys->mass[type] == 0)
            return qn_fail(QN_BAD_INPUT,
                           "Not all per-type masses are set; add `mass %d VALUE` above", type);
    return qn_copy_bytes(sys->exec, sys->atoms.type_mass.data, QN_DEVICE, sys->mass, QN_HOST,
                         sizeof sys->mass);
}

qn_status md_require_room(md_system *sys, double atoms) {
    const int ranks = sys->app->ranks;
    const double all = (atoms + (double)sys->natoms) / ranks;
    qn_keep_memory_for_saving(sys->app, 0, qn_items_bytes(all, sys->set.record_bytes, ranks));
    return qn_columns_require_room(&sys->set, "atoms", atoms / ranks, SORT_BYTES, sizeof(md_atom));
}

static void note_change(md_system *sys) {
    sys->forces_current = false;
    sys->script->clock.version++;
}

void md_count_atoms(md_system *sys) {
    sys->natoms = qn_comm_reduce_i64(sys->comm, QN_OP_SUM, sys->nlocal);
    note_change(sys);
}

qn_status md_add_atoms(md_system *sys, const void *records, int64_t count, int64_t bytes) {
    QN_TRY(qn_columns_append(&sys->set, records, count, bytes));
    sys->nlocal += count;
    md_count_atoms(sys);
    return QN_OK;
}

void md_clear_atoms(md_system *sys) {
    sys->natoms = sys->nlocal = sys->set.count = sys->set.ghosts = 0;
    note_change(sys);
}

qn_status md_mirror_atoms(md_system *sys, qn_records *atoms) {
    QN_TRY(qn_columns_mirror(&sys->set, (qn_span){0, sys->set.count}, atoms));
    int64_t count = 0;
    for (int64_t slot = 0; slot < sys->set.count; slot++)
        if (md_atom_at(*atoms, slot)->type != 0)
            memmove(qn_record(*atoms, count++), qn_record(*atoms, slot), atoms->extent[1]);
    atoms->extent[0] = count;
    return QN_OK;
}

qn_status md_largest_id(md_system *sys, int64_t *id) {
    qn_i64_1d ids;
    QN_TRY(qn_view_mirror_copy(sys->exec, &ids, qn_view_range(sys->atoms.id, 0, sys->set.count),
                               QN_HOST));
    int64_t largest = 0;
    for (int64_t i = 0; i < ids.extent[0]; i++) largest = QN_MAX(largest, ids.data[i]);
    qn_view_free(sys->exec, &ids);
    *id = qn_comm_reduce_i64(sys->comm, QN_OP_MAX, largest);
    return QN_OK;
}

qn_status md_fail_not_finite(const md_system *sys, int64_t id) {
    return qn_fail(QN_CHECK_FAILED,
                   "atom %" PRId64 " is not finite at step %" PRId64
                   "; look for atoms that overlap, or shorten the timestep",
                   id, sys->script->clock.step);
}
