/* The contents of a restart file. Every value is checked as it is read. */
#include <inttypes.h>
#include <stdio.h>

#include "io/hash.h"
#include "io/io.h"

typedef struct {
    char text[QN_NAME_LIMIT];
} name;

static name label_attribute(int type) {
    name attribute;
    snprintf(attribute.text, sizeof attribute.text, "label_%d", type);
    return attribute;
}

static void write_labels(qn_file *file, const char *group, const md_labels *labels, int types) {
    for (int type = 1; type <= types; type++)
        if (labels->of[type][0] != '\0')
            qn_file_set_text(file, group, label_attribute(type).text, labels->of[type]);
}

qn_status md_write_restart(void *state, qn_file *file) {
    md_state *md = state;
    md_system *sys = &md->sys;
    const qn_clock *clock = &md->script.clock;
    qn_file_set_text(file, "/system", "units", sys->units.name);
    qn_file_set_i64(file, "/system", "step", clock->step);
    qn_file_set_f64(file, "/system", "time", qn_clock_time(clock));
    qn_file_set_f64(file, "/system", "timestep", clock->dt);
    qn_file_set_text(file, "/system", "atom_style", md_atom_style_name(sys->style));
    qn_file_set_f64(file, "/system", "ghost_cutoff", md->ghosts.least_depth);
    qn_file_set_i64(file, "/system", "ghost_velocities", md->ghosts.velocities);
    if (!md->script.run.active) QN_TRY(md_shrink_wrap(sys));
    md_write_box(sys, file);
    qn_file_write(file, "/system/mass", QN_F64, QN_DIMS(sys->types), sys->mass + 1);
    write_labels(file, "/system", &sys->labels, sys->types);
    if (sys->style == MD_BONDED) qn_file_set_i64(file, "/bonds", "types", sys->bonds.types);
    write_labels(file, "/bonds", &sys->bonds.labels, sys->bonds.types);
    QN_TRY(md_write_potentials(&md->pair, file));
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

static qn_status read_labels(const qn_file *file, const char *group, md_labels *labels, int types) {
    for (int type = 1; type <= types; type++) {
        name label, attribute = label_attribute(type);
        if (!qn_file_has_attribute(file, group, attribute.text)) continue;
        QN_TRY(qn_restart_get_name(file, group, attribute.text, label.text, sizeof label.text));
        if (md_set_label(labels, types, type, label.text) != QN_OK)
            return qn_fail_damaged(file, "type label");
    }
    return QN_OK;
}

static qn_status read_types_and_box(md_system *sys, const qn_file *file) {
    qn_dims dims;
    QN_TRY(qn_file_dims(file, "/system/mass", &dims));
    if (dims.rank != 1 || dims.of[0] < 1 || dims.of[0] > MD_TYPE_LIMIT)
        return qn_fail_damaged(file, "number of atom types");
    const int types = (int)dims.of[0];
    QN_TRY(qn_file_read(file, "/system/mass", QN_F64, dims, sys->mass + 1));
    for (int type = 1; type <= types; type++)
        if (sys->mass[type] < 0 || !isfinite(sys->mass[type])) return qn_fail_damaged(file, "mass");
    QN_TRY(read_labels(file, "/system", &sys->labels, types));
    return md_read_box(sys, file, types);
}

static qn_status read_ghosts(md_ghosts *ghosts, const qn_file *file) {
    if (!qn_file_has_attribute(file, "/system", "ghost_cutoff")) return QN_OK;
    int64_t velocities;
    QN_TRY(qn_file_get_f64(file, "/system", "ghost_cutoff", &ghosts->least_depth));
    QN_TRY(qn_restart_get_count(file, "/system", "ghost_velocities", 1, &velocities));
    ghosts->velocities = velocities;
    const bool sound = ghosts->least_depth >= 0 && isfinite(ghosts->least_depth);
    return sound ? QN_OK : qn_fail_damaged(file, "ghost_cutoff");
}

static qn_status read_bond_types(md_system *sys, const qn_file *file) {
    int64_t types;
    qn_dims dims;
    QN_TRY(qn_restart_get_count(file, "/bonds", "types", MD_TYPE_LIMIT, &types));
    sys->bonds.types = (int)types;
    QN_TRY(read_labels(file, "/bonds", &sys->bonds.labels, sys->bonds.types));
    QN_TRY(qn_file_dims(file, "/atoms/bond_partner", &dims));
    const int64_t width = dims.rank == 2 ? dims.of[1] : 1;
    if (width < 1 || width > MD_BOND_LIMIT) return qn_fail_damaged(file, "number of bonds an atom");
    return md_set_bond_width(sys, (int)width);
}

/* Files of version 1 name no style. */
static qn_status read_atom_style(md_state *md, const qn_file *file) {
    name style = {"atomic"};
    if (qn_file_has_attribute(file, "/system", "atom_style"))
        QN_TRY(qn_restart_get_name(file, "/system", "atom_style", style.text, sizeof style.text));
    const int found = qn_find_choice(style.text, MD_ATOM_STYLE_NAMES);
    if (found < 0) return qn_fail_damaged(file, "atom style");
    md->sys.style = (md_atom_style)found;
    QN_TRY(md_fix_atom_style(md));
    return md->sys.style == MD_BONDED ? read_bond_types(&md->sys, file) : QN_OK;
}

/* A bond adds a hash to `unmatched` at one of its ends, and takes it off at the other. */
typedef struct {
    const md_system *sys;
    int64_t ends;
    uint64_t unmatched;
} atom_reader;

static const char *check_bonds(atom_reader *reader, const md_bonded_atom *bonded) {
    const int64_t id = bonded->atom.id;
    const md_bond_row row = md_bonds_in(reader->sys, bonded);
    if (bonded->molecule < 0 || bonded->molecule > MD_COUNT_LIMIT) return "molecule ID";
    for (int n = row.count; n < row.width; n++)
        if (row.partner[n] != 0 || row.type[n] != 0) return "bond";
    for (int n = 0; n < row.count; n++) {
        const int64_t partner = row.partner[n];
        if (partner < 0 || partner == id || row.type[n] < 1 ||
            row.type[n] > reader->sys->bonds.types)
            return "bond";
        const uint64_t hash =
            md_hash(md_hash(md_hash(0, QN_MIN(id, partner)), QN_MAX(id, partner)), row.type[n]);
        reader->unmatched += id < partner ? hash : -hash;
    }
    reader->ends += row.count;
    return NULL;
}

static const char *check_sphere(const md_sphere *sphere) {
    if (sphere->radius < 0 || !isfinite(sphere->radius)) return "radius";
    if (sphere->mass < 0 || !isnormal(sphere->mass)) return "mass";
    return isfinite(sphere->omega[0] + sphere->omega[1] + sphere->omega[2]) ? NULL : "spin";
}

static const char *check_atom(void *context, void *record) {
    atom_reader *reader = context;
    const md_system *sys = reader->sys;
    md_atom *atom = record;
    if (atom->id > MD_COUNT_LIMIT) return "atom ID";
    if (atom->type < 1 || atom->type > sys->types) return "atom type";
    if (!md_remap(&sys->box, atom->x, atom->image) ||
        !isfinite(atom->v[0] + atom->v[1] + atom->v[2]))
        return "position or velocity";
    return sys->style == MD_BONDED    ? check_bonds(reader, record)
           : sys->style == MD_SPHERES ? check_sphere(record)
                                      : NULL;
}

static qn_status read_atoms(md_system *sys, const qn_file *file) {
    int64_t total;
    atom_reader reader = {.sys = sys};
    QN_TRY(qn_columns_count_stored(file, "/atoms", &total));
    QN_TRY(md_require_room(sys, (double)total));
    QN_TRY(qn_columns_read(&sys->set, file, "/atoms", check_atom, &reader));
    if (md_sum_hashes(sys, reader.unmatched) != 0)
        return qn_fail_damaged(file, "bond, which only one of its atoms lists");
    sys->bonds.count = qn_comm_reduce_i64(sys->comm, QN_OP_SUM, reader.ends) / 2;
    sys->nlocal = sys->set.count;
    md_count_atoms(sys);
    return md_send_atoms_to_owners(sys);
}

qn_status md_read_restart(void *state, const qn_file *file) {
    md_state *md = state;
    md_system *sys = &md->sys;
    QN_TRY(read_clock(md, file));
    QN_TRY(read_atom_style(md, file));
    QN_TRY(read_types_and_box(sys, file));
    QN_TRY(read_ghosts(&md->ghosts, file));
    QN_TRY(md_read_potentials(&md->pair, file));
    QN_TRY(read_atoms(sys, file));
    qn_print(sys->app, "  %" PRId64 " atoms\n", sys->natoms);
    if (sys->bonds.count > 0) qn_print(sys->app, "  %" PRId64 " bonds\n", sys->bonds.count);
    return QN_OK;
}

qn_status md_read_restart_command(void *state, qn_args *args) {
    QN_TRY(qn_require_no_box(state, args));
    const char *file = qn_arg_word(args, "restart file");
    if (qn_args_left(args)) qn_arg_choice(args, "keyword", "remap|noremap");
    QN_TRY(qn_args_end(args));
    return qn_restart_read(state, file);
}
