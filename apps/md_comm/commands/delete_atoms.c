/* The delete_atoms command. Its functions get this rank's atoms with the doomed ones first. */
#include <inttypes.h>

#include "commands/directory.h"
#include "commands/edit.h"

static qn_status make_numbers(const md_system *sys, int64_t count, qn_i64_1d *numbers) {
    return qn_view_create(sys->exec, numbers, "atom IDs", QN_HOST, count);
}

/* Adds the atoms that share a molecule with a doomed one. Molecule 0 is none. */
static qn_status doom_molecules(md_system *sys, qn_records atoms, int64_t *doomed) {
    qn_i64_1d molecules;
    QN_TRY(make_numbers(sys, atoms.extent[0], &molecules));
    for (int64_t n = 0; n < atoms.extent[0]; n++)
        molecules.data[n] = ((md_bonded_atom *)qn_record(atoms, n))->molecule;
    const qn_i64_1d hit = qn_view_range(molecules, 0, *doomed);
    QN_TRY(md_look_up(sys, hit, hit, molecules));
    for (int64_t n = *doomed; n < atoms.extent[0]; n++)
        if (molecules.data[n] != 0) md_swap_atoms(atoms, (*doomed)++, n);
    qn_view_free(sys->exec, &molecules);
    return QN_OK;
}

/* Drops the survivors' bonds to doomed atoms, if that is allowed, and counts those that remain. */
static qn_status cut_bonds(md_system *sys, qn_records atoms, int64_t doomed, bool allowed) {
    const int64_t width = sys->bonds.arrays.partner.extent[1];
    qn_i64_1d ids, gone;
    QN_TRY(md_copy_ids(sys, atoms, &ids));
    QN_TRY(make_numbers(sys, atoms.extent[0] * width, &gone));
    for (int64_t n = doomed; n < atoms.extent[0]; n++) {
        const md_bond_row row = md_bonds_in(sys, qn_record(atoms, n));
        for (int k = 0; k < row.count; k++) gone.data[n * width + k] = row.partner[k];
    }
    QN_TRY(md_look_up(sys, qn_view_range(ids, 0, doomed), ids, gone));

    int64_t ends = 0, cut = 0;
    for (int64_t n = doomed; n < atoms.extent[0]; n++) {
        const md_bond_row row = md_bonds_in(sys, qn_record(atoms, n));
        int kept = 0;
        for (int k = 0; k < row.count; k++) {
            cut = QN_MAX(cut, gone.data[n * width + k]);
            row.partner[kept] = row.partner[k];
            row.type[kept] = row.type[k];
            kept += gone.data[n * width + k] == 0;
        }
        ends += kept;
        for (int k = kept; k < row.count; k++) row.partner[k] = row.type[k] = 0;
    }
    qn_view_free(sys->exec, &ids);
    qn_view_free(sys->exec, &gone);
    cut = qn_comm_reduce_i64(sys->comm, QN_OP_MAX, cut);
    if (cut > 0 && !allowed)
        return qn_fail(QN_BAD_INPUT,
                       "atom %" PRId64 " has a bond to an atom that stays; add `bond yes` to "
                       "delete such bonds, or `mol yes` to delete whole molecules",
                       cut);
    sys->bonds.count = qn_comm_reduce_i64(sys->comm, QN_OP_SUM, ends) / 2;
    return QN_OK;
}

/* LAMMPS on one rank fills each gap in its arrays, from the front, with the last atom, and then
 * numbers the atoms as they lie. We take them to lie in the order of their IDs. So the k-th gap
 * among the places that remain goes to the k-th survivor from the end. */
static qn_status renumber(md_system *sys, qn_records atoms, int64_t doomed) {
    const int64_t count = atoms.extent[0];
    const int64_t remaining = qn_comm_reduce_i64(sys->comm, QN_OP_SUM, count - doomed);
    qn_i64_1d places, gaps, movers;
    QN_TRY(md_copy_ids(sys, atoms, &places));
    QN_TRY(md_place_in_order(sys, places));
    QN_TRY(make_numbers(sys, doomed, &gaps));
    QN_TRY(make_numbers(sys, count, &movers));
    for (int64_t n = 0; n < count; n++) {
        const int64_t place = places.data[n];
        if (n < doomed && place <= remaining) gaps.data[n] = place;
        if (n >= doomed && place > remaining) movers.data[n] = sys->natoms + 1 - place;
    }
    QN_TRY(md_place_in_order(sys, gaps));
    QN_TRY(md_place_in_order(sys, movers));
    QN_TRY(md_look_up(sys, gaps, places, movers));
    for (int64_t n = doomed; n < count; n++)
        md_atom_at(atoms, n)->id = movers.data[n] != 0 ? movers.data[n] : places.data[n];
    qn_view_free(sys->exec, &places);
    qn_view_free(sys->exec, &gaps);
    qn_view_free(sys->exec, &movers);
    return QN_OK;
}

typedef struct {
    md_selection selection;
    bool compress, bonds, molecules;
} request;

static qn_status read_request(const md_system *sys, qn_args *args, request *want) {
    if (qn_arg_choice(args, "delete_atoms style", "group|region") == 0)
        want->selection.group = qn_arg_group(sys->script, args);
    else
        want->selection.region = qn_arg_named(args, "region", sys->script->regions);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "compress"))
            want->compress = qn_arg_yes_no(args, "compress");
        else if (qn_arg_is(args, "bond"))
            want->bonds = qn_arg_yes_no(args, "bond");
        else if (qn_arg_is(args, "mol"))
            want->molecules = qn_arg_yes_no(args, "mol");
        else
            qn_arg_unknown(args, "keyword");
    }
    if (want->molecules && sys->style != MD_BONDED)
        qn_args_fail(args, "`mol yes` needs `atom_style bond`");
    return qn_args_end(args);
}

qn_status md_delete_atoms_command(void *state, qn_args *args) {
    md_system *sys = &((md_state *)state)->sys;
    QN_TRY(qn_require_box(sys->script, args));
    const bool bonded = sys->style == MD_BONDED;
    request want = {.compress = !bonded};
    QN_TRY(read_request(sys, args, &want));
    if (bonded && want.compress) qn_warn(sys->app, "Ignoring 'compress yes' for molecular system");

    md_forget_far_partners(sys);
    qn_records atoms, selected;
    QN_TRY(md_mirror_selection(sys, &want.selection, &atoms, &selected));
    int64_t doomed = selected.extent[0];
    if (want.molecules) QN_TRY(doom_molecules(sys, atoms, &doomed));
    if (bonded)
        QN_TRY(cut_bonds(sys, atoms, doomed, want.bonds));
    else if (want.compress)
        QN_TRY(renumber(sys, atoms, doomed));
    const int64_t before = sys->natoms;
    md_clear_atoms(sys);
    QN_TRY(md_add_atoms(sys, qn_record(atoms, doomed), atoms.extent[0] - doomed, atoms.extent[1]));
    qn_view_free(sys->exec, &atoms);
    qn_print(sys->app, "Deleted %" PRId64 " atoms, new total = %" PRId64 "\n", before - sys->natoms,
             sys->natoms);
    return QN_OK;
}
