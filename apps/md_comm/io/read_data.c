/* Making a system from a LAMMPS data file. The rows about an atom meet on a rank that its ID
 * chooses, and the whole atom then goes to its owner. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "io/data_parser.h"
#include "io/io.h"

static void compare_hint(const md_state *md, const char *kind, const char *hint, const char *own) {
    const size_t length = strlen(own);
    const bool same =
        strncmp(hint, own, length) == 0 &&
        (hint[length] == '\0' || qn_find_choice(hint + length, "/gpu|/intel|/kk|/omp|/opt") >= 0);
    if (*hint && !same)
        qn_warn(md->sys.app,
                "%s style %s in data file differs from currently defined %c%s style %s", kind, hint,
                tolower(*kind), kind + 1, own);
}

static qn_status take_bond_coefficients(md_state *md, const md_data *data, const char *name) {
    if (!data->has_bond_coefficients) return QN_OK;
    if (data->bond_style == MD_BOND_NONE)
        return qn_fail(
            QN_BAD_INPUT,
            "%s has bond coefficients; put `bond_style %s` before read_data, or add `nocoeff`",
            name, *data->bond_hint ? data->bond_hint : "STYLE");
    compare_hint(md, "Bond", data->bond_hint, md_bond_style_name(data->bond_style));
    memcpy(md->pair.bonds.potential.coeffs, data->bond_coeffs, sizeof data->bond_coeffs);
    return QN_OK;
}

static qn_status take_coefficients(md_state *md, const md_data *data, const char *name) {
    const md_potential *potential = &md->pair.potential;
    if (!data->has_coefficients || potential->model == &md_zero_model) return QN_OK;
    if (data->style == NULL && potential->style != MD_STYLE_NONE)
        return qn_fail(QN_BAD_INPUT,
                       "%s has pair coefficients, which this pair style cannot take "
                       "from a data file; add `nocoeff`",
                       name);
    if (data->style == NULL)
        return qn_fail(
            QN_BAD_INPUT,
            "%s has pair coefficients; put `pair_style %s` before read_data, or add `nocoeff`",
            name, *data->pair_hint ? data->pair_hint : "lj/cut");
    compare_hint(md, "Pair", data->pair_hint, md_pairwise_name(md->pair.potential.style));
    const md_data_pair *pairs = data->pairs.items;
    for (int64_t n = 0; n < data->pairs.count; n++)
        QN_TRY(md_set_coeffs(&md->pair, pairs[n].i, pairs[n].j, pairs[n].coeffs));
    return QN_OK;
}

/* Names what keeps an atom out of the box, or gives NULL. */
static const char *place_atom(const md_box *box, md_atom *atom, bool *dropped_image) {
    if (box->dimension == 2) {
        if (fabs(atom->x[2]) > 1e-12 || atom->image[2] != 0)
            return "is off the plane z = 0, which `dimension 2` needs";
        atom->x[2] = 0;
    }
    for (int axis = 0; axis < box->dimension; axis++) {
        if (box->periodic[axis]) continue;
        if (atom->x[axis] < box->lo[axis] || atom->x[axis] >= box->hi[axis])
            return "is outside a face of the box that is not periodic";
        *dropped_image |= atom->image[axis] != 0;
        atom->image[axis] = 0;
    }
    return md_remap(box, atom->x, atom->image) ? NULL : "is over 2^30 box lengths away";
}

static qn_status place_atoms(md_system *sys, md_data *data, const char *name) {
    int64_t order = INT64_MAX;
    bool dropped_image = false;
    qn_status status = md_join_velocities(data, name, &order);
    for (int64_t n = 0; status == QN_OK && n < data->atoms.count; n++) {
        md_atom *atom = md_data_row(&data->atoms, n);
        md_turn_with_box(&data->box, atom, sys->style);
        const char *fault = place_atom(&sys->box, atom, &dropped_image);
        if (fault == NULL) continue;
        order = md_fault_order(MD_JOIN_STAGES, atom->id);
        status = qn_fail(QN_BAD_INPUT, "atom %" PRId64 " of %s %s", atom->id, name, fault);
    }
    const bool first = qn_comm_reduce_i64(sys->comm, QN_OP_MIN, order) == order;
    QN_TRY(qn_comm_agree(sys->comm, first ? status : QN_OK));
    if (qn_comm_any(sys->comm, dropped_image))
        qn_warn(sys->app, "%s has image flags along an axis that is not periodic; they are now 0",
                name);
    return QN_OK;
}

static qn_status add_atoms(md_system *sys, md_data *data, const char *name) {
    QN_TRY(qn_comm_scatter(sys->comm, &data->atoms));
    QN_TRY(qn_comm_scatter(sys->comm, &data->velocities));
    QN_TRY(place_atoms(sys, data, name));
    QN_TRY(
        md_add_atoms_to_owners(sys, data->atoms.items, data->atoms.count, data->atoms.item_bytes));
    sys->bonds.types = data->bond_types;
    sys->bonds.labels = data->bond_labels;
    QN_TRY(md_make_bonds(sys, &data->bonds, name));
    return md_shrink_wrap(sys);
}

/* With bonds in the file, LAMMPS measures the clearance of shrink-wrapped faces by the box's length
 * once they have moved out. That shows in the pressure's eighth digit. */
static void widen_clearance(md_box *box) {
    for (int axis = 0; axis < 3; axis++)
        box->clearance[axis] *= box->length[axis] / (box->first_hi[axis] - box->first_lo[axis]);
}

static qn_status load(md_state *md, md_data *data, const char *name, bool coefficients) {
    QN_TRY(md_fix_atom_style(md));
    QN_TRY(qn_deck_read(md->sys.app->deck, name, md_parse_data, data));
    if (*data->units && strcmp(data->units, md->sys.units.name) != 0)
        qn_warn(md->sys.app, "Inconsistent units in data file: current = %s, data file = %s",
                md->sys.units.name, data->units);
    qn_print(md->sys.app, "Reading data file ...\n");
    md_restart_clock(&md->script.clock);
    QN_TRY(md_set_box(&md->sys, data->types, data->box.lo, data->box.hi));
    if (data->total_bonds > 0) widen_clearance(&md->sys.box);
    md->sys.labels = data->labels;
    memcpy(md->sys.mass, data->mass, sizeof md->sys.mass);
    if (coefficients) QN_TRY(take_coefficients(md, data, name));
    if (coefficients) QN_TRY(take_bond_coefficients(md, data, name));
    QN_TRY(add_atoms(&md->sys, data, name));
    qn_print(md->sys.app, "  reading atoms ...\n  %" PRId64 " atoms\n", md->sys.natoms);
    if (data->total_bonds > 0)
        qn_print(md->sys.app, "  reading bonds ...\n  %" PRId64 " bonds\n", data->total_bonds);
    return QN_OK;
}

qn_status md_read_data(md_state *md, const char *name, bool coefficients) {
    md_data data = {.admit = md_require_room,
                    .sys = &md->sys,
                    .style = coefficients ? md_pairwise_style_of(md->pair.potential.style) : NULL,
                    .bond_style = coefficients ? md->pair.bonds.potential.style : MD_BOND_NONE,
                    .atom_style = md->sys.style};
    const qn_status status = load(md, &data, name, coefficients);
    md_data_free(&data);
    return status;
}

bool md_arg_reserve(qn_args *args) {
    if (qn_find_choice(qn_arg_peek(args, 0),
                       "extra/bond/per/atom|extra/special/per/atom|extra/angle/per/atom|"
                       "extra/dihedral/per/atom|extra/improper/per/atom") < 0)
        return false;
    qn_arg_int(args, qn_arg_word(args, "keyword"), 0, INT32_MAX);
    return true;
}

qn_status md_read_data_command(void *state, qn_args *args) {
    const char *name = qn_arg_word(args, "data file");
    bool coefficients = true;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "nocoeff"))
            coefficients = false;
        else if (!md_arg_reserve(args))
            qn_arg_unknown(args, "keyword");
    }
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_require_no_box(state, args));
    return md_read_data(state, name, coefficients);
}
