#include "commands/edit.h"

#include <inttypes.h>
#include <string.h>

static bool selects(const md_system *sys, const md_selection *selection, const md_atom *atom) {
    if (!qn_group_has(sys->script, selection->group, atom)) return false;
    if (selection->region && !qn_region_contains(selection->region, atom->x)) return false;
    if (selection->field == NULL) return true;
    const int64_t value =
        (int64_t)qn_field_value(qn_columns_find(&sys->set, selection->field), atom, 0);
    return value >= selection->range.begin && value < selection->range.end;
}

void md_swap_atoms(qn_records atoms, int64_t a, int64_t b) {
    uint8_t *first = qn_record(atoms, a), *second = qn_record(atoms, b);
    for (int64_t byte = 0; a != b && byte < atoms.extent[1]; byte++) {
        const uint8_t kept = first[byte];
        first[byte] = second[byte];
        second[byte] = kept;
    }
}

qn_status md_mirror_selection(md_system *sys, const md_selection *selection, qn_records *atoms,
                              qn_records *selected) {
    QN_TRY(md_mirror_atoms(sys, atoms));
    int64_t count = 0;
    for (int64_t n = 0; n < atoms->extent[0]; n++)
        if (selects(sys, selection, md_atom_at(*atoms, n))) md_swap_atoms(*atoms, count++, n);
    *selected = *atoms;
    selected->extent[0] = count;
    return QN_OK;
}

qn_status md_replace_atoms(md_system *sys, qn_records atoms) {
    md_clear_atoms(sys);
    return md_add_atoms(sys, atoms.data, atoms.extent[0], atoms.extent[1]);
}

qn_status md_replace_moved_atoms(md_system *sys, qn_records atoms) {
    int64_t stray = 0;
    for (int64_t n = 0; n < atoms.extent[0]; n++) {
        md_atom *atom = md_atom_at(atoms, n);
        if (!isfinite(atom->x[0] + atom->x[1] + atom->x[2]) ||
            !md_remap(&sys->box, atom->x, atom->image))
            stray = QN_MAX(stray, atom->id);
    }
    stray = qn_comm_reduce_i64(sys->comm, QN_OP_MAX, stray);
    if (stray > 0)
        return qn_fail(QN_BAD_INPUT, "atom %" PRId64 " would be too far from the box", stray);
    md_clear_atoms(sys);
    QN_TRY(md_add_atoms_to_owners(sys, atoms.data, atoms.extent[0], atoms.extent[1]));
    return md_shrink_wrap(sys);
}

qn_status md_copy_ids(const md_system *sys, qn_records atoms, qn_i64_1d *ids) {
    QN_TRY(qn_view_create(sys->exec, ids, "atom IDs", QN_HOST, atoms.extent[0]));
    for (int64_t n = 0; n < atoms.extent[0]; n++) ids->data[n] = md_atom_at(atoms, n)->id;
    return QN_OK;
}

const double *md_arg_units(const md_state *md, qn_args *args) {
    static const double box_units[3] = {1, 1, 1};
    return qn_arg_choice(args, "units", "lattice|box") == 0 ? md->script.lattice_spacing
                                                            : box_units;
}

qn_status md_arg_value(md_state *md, qn_args *args, const char *what, double *value) {
    if (strncmp(qn_arg_peek(args, 0), "v_", 2) != 0) {
        *value = qn_arg_real(args, what);
        return QN_OK;
    }
    qn_reference variable;
    QN_TRY(qn_reference_parse(qn_arg_word(args, what), &variable));
    QN_TRY(qn_reference_value(&md->script, &variable, value));
    return isfinite(*value) ? QN_OK : qn_fail(QN_BAD_INPUT, "%s is not finite", variable.text);
}

md_ramp md_arg_ramp(qn_args *args, const char *components) {
    md_ramp ramp = {.axis = qn_arg_choice(args, "component", components)};
    for (int n = 0; n < 2; n++) ramp.value[n] = qn_arg_real(args, "value at the ramp's end");
    ramp.along = qn_arg_choice(args, "axis", "x|y|z");
    for (int n = 0; n < 2; n++) ramp.end[n] = qn_arg_real(args, "end of the ramp");
    if (ramp.end[0] == ramp.end[1]) qn_args_fail(args, "the ramp's two ends must differ");
    return ramp;
}

double md_ramp_at(const md_ramp *ramp, const double unit[3], const double x[3]) {
    const double lo = ramp->end[0] * unit[ramp->along], hi = ramp->end[1] * unit[ramp->along];
    const double first = ramp->value[0] * unit[ramp->axis];
    const double last = ramp->value[1] * unit[ramp->axis];
    return first + fmin(fmax((x[ramp->along] - lo) / (hi - lo), 0), 1) * (last - first);
}
