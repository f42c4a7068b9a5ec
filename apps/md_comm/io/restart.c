/* The contents of a restart file. Every value is checked as it is read. */
#include <inttypes.h>
#include <stdio.h>

#include "io/io.h"

typedef struct {
    char text[QN_NAME_LIMIT];
} name;

static name label_attribute(int type) {
    name attribute;
    snprintf(attribute.text, sizeof attribute.text, "label_%d", type);
    return attribute;
}

/* A pairwise style has a group of its own. Potentials that come from files are not kept, as in
 * LAMMPS. */
static name style_path(const md_pairwise_style *style, const char *rest) {
    name path;
    snprintf(path.text, sizeof path.text, "/%s%s", style->short_name, rest);
    return path;
}

/* Copies between the potential's coefficients and rows of as many as the style has, and a cutoff.
 */
static void copy_coeffs(md_coeffs *coeffs, qn_f64_2d rows, bool reading) {
    for (int64_t n = 0; n < rows.extent[0]; n++) {
        for (int64_t c = 0; c < rows.extent[1]; c++) {
            double *kept = c + 1 < rows.extent[1] ? &coeffs[n].of[c] : &coeffs[n].cutoff;
            *(reading ? kept : &qn_at(rows, n, c)) = reading ? qn_at(rows, n, c) : *kept;
        }
    }
}

static qn_status write_pairwise(md_pair *pair, const md_pairwise_style *style, qn_file *file) {
    const md_potential *potential = &pair->potential;
    const int64_t types = pair->sys->types;
    const name group = style_path(style, "");
    qn_file_set_f64(file, group.text, "cutoff", potential->cutoff);
    qn_file_set_i64(file, group.text, "mixing", potential->mixing);
    qn_file_set_i64(file, group.text, "shift", potential->shift);
    qn_file_set_i64(file, group.text, "tail", potential->tail);
    if (potential->coeffs == NULL) return QN_OK;
    qn_f64_2d rows;
    QN_TRY(qn_view_create(pair->sys->exec, &rows, "coefficients", QN_HOST, types * types,
                          style->count + 1));
    copy_coeffs(potential->coeffs, rows, false);
    qn_file_write(file, style_path(style, "/coefficients").text, QN_F64,
                  QN_DIMS(types, types, style->count + 1), rows.data);
    qn_view_free(pair->sys->exec, &rows);
    return QN_OK;
}

qn_status md_write_restart(void *state, qn_file *file) {
    md_state *md = state;
    md_system *sys = &md->sys;
    const qn_clock *clock = &md->script.clock;
    qn_file_set_text(file, "/system", "units", sys->units.name);
    qn_file_set_i64(file, "/system", "step", clock->step);
    qn_file_set_f64(file, "/system", "time", qn_clock_time(clock));
    qn_file_set_f64(file, "/system", "timestep", clock->dt);
    qn_file_set(file, "/system", "lo", QN_F64, QN_DIMS(3), sys->box.lo);
    qn_file_set(file, "/system", "hi", QN_F64, QN_DIMS(3), sys->box.hi);
    qn_file_write(file, "/system/mass", QN_F64, QN_DIMS(sys->types), sys->mass + 1);
    for (int type = 1; type <= sys->types; type++)
        if (sys->labels.of[type][0] != '\0')
            qn_file_set_text(file, "/system", label_attribute(type).text, sys->labels.of[type]);
    const md_pairwise_style *style = md_pairwise_style_of(md->pair.potential.style);
    if (style != NULL) QN_TRY(qn_comm_agree(sys->comm, write_pairwise(&md->pair, style, file)));
    return qn_columns_write(&sys->set, file, "/atoms");
}

static qn_status read_clock(md_state *md, const qn_file *file) {
    qn_clock *clock = &md->script.clock;
    name units;
    QN_TRY(qn_restart_get_name(file, "/system", "units", units.text, sizeof units.text));
    const int style = qn_find_choice(units.text, MD_UNIT_NAMES);
    if (style < 0) return qn_fail_damaged(file, "units");
    if ((md_unit_style)style != md->sys.units.style) md_set_units(md, style);
    QN_TRY(qn_restart_get_count(file, "/system", "step", MD_COUNT_LIMIT, &clock->step));
    QN_TRY(qn_file_get_f64(file, "/system", "time", &clock->time_base));
    QN_TRY(qn_file_get_f64(file, "/system", "timestep", &clock->dt));
    const bool sound = clock->dt >= 0 && isfinite(clock->dt + clock->time_base);
    return sound ? QN_OK : qn_fail_damaged(file, "time or timestep");
}

static qn_status read_types_and_box(md_system *sys, const qn_file *file) {
    double lo[3], hi[3];
    qn_dims dims;
    QN_TRY(qn_file_get(file, "/system", "lo", QN_F64, QN_DIMS(3), lo));
    QN_TRY(qn_file_get(file, "/system", "hi", QN_F64, QN_DIMS(3), hi));
    QN_TRY(qn_file_dims(file, "/system/mass", &dims));
    if (dims.rank != 1 || dims.of[0] < 1 || dims.of[0] > MD_TYPE_LIMIT)
        return qn_fail_damaged(file, "number of atom types");
    QN_TRY(qn_file_read(file, "/system/mass", QN_F64, dims, sys->mass + 1));
    for (int type = 1; type <= dims.of[0]; type++) {
        name label, attribute = label_attribute(type);
        if (sys->mass[type] < 0 || !isfinite(sys->mass[type])) return qn_fail_damaged(file, "mass");
        if (!qn_file_has_attribute(file, "/system", attribute.text)) continue;
        QN_TRY(qn_restart_get_name(file, "/system", attribute.text, label.text, sizeof label.text));
        if (md_set_label(&sys->labels, (int)dims.of[0], type, label.text) != QN_OK)
            return qn_fail_damaged(file, "type label");
    }
    return md_set_box(sys, (int)dims.of[0], lo, hi);
}

static qn_status read_coeffs(md_pair *pair, const md_pairwise_style *style, const qn_file *file) {
    const int64_t types = pair->sys->types, width = style->count + 1;
    const name path = style_path(style, "/coefficients");
    if (!qn_file_has(file, path.text)) return QN_OK;
    qn_f64_2d rows;
    QN_TRY(qn_view_create(pair->sys->exec, &rows, "coefficients", QN_HOST, types * types, width));
    QN_TRY(qn_file_read(file, path.text, QN_F64, QN_DIMS(types, types, width), rows.data));
    for (int64_t n = 0; n < qn_view_size(rows); n++) {
        const bool may_be_negative =
            n % width == 0 || (n % width == style->count && rows.data[n] == MD_SWITCHED_OFF);
        if (!isfinite(rows.data[n]) || (rows.data[n] < 0 && !may_be_negative))
            return qn_fail_damaged(file, "pair coefficients");
    }
    QN_TRY(md_set_coeffs(pair, 1, 1, (md_coeffs){0}));
    copy_coeffs(pair->potential.coeffs, rows, true);
    qn_view_free(pair->sys->exec, &rows);
    return QN_OK;
}

static qn_status read_pairwise(md_pair *pair, md_pair_style number, const qn_file *file) {
    md_potential *potential = &pair->potential;
    const md_pairwise_style *style = md_pairwise_style_of(number);
    const name group = style_path(style, "");
    if (!qn_file_has(file, group.text)) return QN_OK;
    int64_t mixing, shift, tail;
    md_potential_free(pair);
    QN_TRY(qn_file_get_f64(file, group.text, "cutoff", &potential->cutoff));
    QN_TRY(qn_restart_get_count(file, group.text, "mixing", MD_MIX_SIXTHPOWER, &mixing));
    QN_TRY(qn_restart_get_count(file, group.text, "shift", 1, &shift));
    QN_TRY(qn_restart_get_count(file, group.text, "tail", 1, &tail));
    if (!(potential->cutoff >= 0)) return qn_fail_damaged(file, "cutoff");
    potential->style = number;
    potential->mixing = (md_mixing)mixing;
    potential->shift = shift;
    potential->tail = tail;
    return read_coeffs(pair, style, file);
}

static const char *check_atom(void *context, void *record) {
    const md_system *sys = context;
    md_atom *atom = record;
    if (atom->id > MD_COUNT_LIMIT) return "atom ID";
    if (atom->type < 1 || atom->type > sys->types) return "atom type";
    const bool sound =
        md_remap(&sys->box, atom->x, atom->image) && isfinite(atom->v[0] + atom->v[1] + atom->v[2]);
    return sound ? NULL : "position or velocity";
}

qn_status md_read_restart(void *state, const qn_file *file) {
    md_state *md = state;
    md_system *sys = &md->sys;
    int64_t total;
    QN_TRY(read_clock(md, file));
    QN_TRY(read_types_and_box(sys, file));
    for (md_pair_style style = MD_STYLE_NONE + 1; style < MD_STYLE_EAM; style++)
        QN_TRY(read_pairwise(&md->pair, style, file));
    QN_TRY(qn_columns_count_stored(file, "/atoms", &total));
    QN_TRY(md_require_room(sys, (double)total));
    QN_TRY(qn_columns_read(&sys->set, file, "/atoms", check_atom, sys));
    sys->nlocal = sys->set.count;
    md_count_atoms(sys);
    QN_TRY(md_send_atoms_to_owners(sys));
    qn_print(sys->app, "  %" PRId64 " atoms\n", sys->natoms);
    return QN_OK;
}

qn_status md_read_restart_command(void *state, qn_args *args) {
    QN_TRY(qn_require_no_box(state, args));
    const char *file = qn_arg_word(args, "restart file");
    if (qn_args_left(args)) qn_arg_choice(args, "keyword", "remap|noremap");
    QN_TRY(qn_args_end(args));
    return qn_restart_read(state, file);
}
