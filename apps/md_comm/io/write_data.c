/* Writing LAMMPS data files. */
#include <inttypes.h>

#include <quern/text_output.h>

#include "io/io.h"

typedef enum { OWN_PAIRS, ALL_PAIRS, NO_PAIRS, NEEDED_PAIRS } pair_choice;

/* Whether a Pair Coeffs section holds all that the deck set. It has no place for a cutoff, nor for
 * a pair of unlike types, unless every mixing rule gives that pair back. */
static bool own_pairs_suffice(const md_pair *pair, const md_pairwise_style *style) {
    for (int i = 1; i <= pair->sys->types; i++) {
        const md_coeffs own = md_given_coeffs(pair, i, i);
        if (own.cutoff != md_given_cutoff(pair->potential.cutoff)) return false;
        for (int j = i + 1; j <= pair->sys->types; j++) {
            const md_coeffs cross = md_given_coeffs(pair, i, j),
                            other = md_given_coeffs(pair, j, j);
            bool alike = style->mixes && cross.cutoff == own.cutoff;
            for (int n = 0; n < style->count; n++)
                alike &= cross.of[n] == own.of[n] && cross.of[n] == other.of[n];
            if (cross.cutoff != 0 && !alike) return false;
        }
    }
    return true;
}

static void print_coefficients(const md_pair *pair, qn_text_output *out, pair_choice pairs) {
    const md_pairwise_style *style = md_pairwise_style_of(pair->potential.style);
    if (pairs == NO_PAIRS || style == NULL || md_require_coeffs(pair) != QN_OK) return;
    const bool all = pairs == NEEDED_PAIRS ? !own_pairs_suffice(pair, style) : pairs == ALL_PAIRS;
    qn_text_output_print(out, "\n%s Coeffs # %s\n\n", all ? "PairIJ" : "Pair",
                         md_pairwise_name(pair->potential.style));
    for (int i = 1; i <= pair->sys->types; i++) {
        for (int j = i; j <= (all ? pair->sys->types : i); j++) {
            const md_coeffs coeffs = md_mixed_coeffs(pair, i, j);
            qn_text_output_print(out, all ? "%d %d" : "%d", i, j);
            for (int n = 0; n < style->count; n++)
                qn_text_output_print(out, " %.17g", coeffs.of[n]);
            qn_text_output_print(out, all && !style->of_nuclei ? " %.17g\n" : "\n", coeffs.cutoff);
        }
    }
}

static void print_bond_coefficients(const md_state *md, qn_text_output *out) {
    const md_bond_potential *potential = &md->pair.bonds.potential;
    bool complete = potential->style != MD_BOND_NONE && md->sys.bonds.types > 0;
    for (int type = 1; type <= md->sys.bonds.types; type++)
        complete &= potential->coeffs[type].given;
    if (!complete) return;
    qn_text_output_print(out, "\nBond Coeffs # %s\n\n", md_bond_style_name(potential->style));
    for (int type = 1; type <= md->sys.bonds.types; type++) {
        qn_text_output_print(out, "%d", type);
        for (int n = 0; n < md_bond_coeff_count(potential->style); n++)
            qn_text_output_print(out, " %.17g", potential->coeffs[type].of[n]);
        qn_text_output_print(out, "\n");
    }
}

static void print_labels(qn_text_output *out, const md_labels *labels, int types) {
    if (types == 0 || !md_labels_complete(labels, types)) return;
    qn_text_output_print(out, "\n%s Type Labels\n\n", labels->of_bonds ? "Bond" : "Atom");
    for (int type = 1; type <= types; type++)
        qn_text_output_print(out, "%d %s\n", type, labels->of[type]);
}

static void print_header(const md_state *md, qn_text_output *out, pair_choice pairs, bool labels) {
    const md_system *sys = &md->sys;
    qn_text_output_print(out,
                         "LAMMPS data file via write_data, md_comm %s, timestep = %" PRId64
                         ", units = %s\n\n%" PRId64 " atoms\n%d atom types\n",
                         QN_VERSION, md->script.clock.step, sys->units.name, sys->natoms,
                         sys->types);
    if (sys->bonds.types > 0)
        qn_text_output_print(out, "%" PRId64 " bonds\n%d bond types\n", sys->bonds.count,
                             sys->bonds.types);
    qn_text_output_print(out, "\n");
    for (int axis = 0; axis < 3; axis++)
        qn_text_output_print(out, "%.17g %.17g %clo %chi\n", sys->box.lo[axis], sys->box.hi[axis],
                             "xyz"[axis], "xyz"[axis]);
    if (labels) {
        print_labels(out, &sys->labels, sys->types);
        print_labels(out, &sys->bonds.labels, sys->bonds.types);
    }
    if (sys->style != MD_SPHERES) {
        qn_text_output_print(out, "\nMasses\n\n");
        for (int type = 1; type <= sys->types; type++)
            qn_text_output_print(out, "%d %.17g\n", type, sys->mass[type]);
    }
    print_coefficients(&md->pair, out, pairs);
    if (pairs != NO_PAIRS) print_bond_coefficients(md, out);
}

typedef struct {
    md_system *sys;
    qn_text_output *out;
    int64_t bonds;    /* that have been written */
    bool any_outside; /* of the atoms that this rank has written */
} writer;

static const void *record_at(const writer *w, const void *items, int64_t n) {
    return (const char *)items + n * w->sys->set.record_bytes;
}

static qn_status print_atoms(void *context, QN_UNUSED int64_t first, int64_t count,
                             const void *items) {
    writer *w = context;
    for (int64_t n = 0; n < count; n++) {
        const void *record = record_at(w, items, n);
        const md_sphere *sphere = record;
        md_atom a = *(const md_atom *)record;
        md_remap(&w->sys->box, a.x, a.image);
        w->any_outside |= !md_box_holds(&w->sys->box, a.x);
        qn_text_output_print(w->out, "%" PRId64, a.id);
        if (w->sys->style == MD_BONDED)
            qn_text_output_print(w->out, " %" PRId64, ((const md_bonded_atom *)record)->molecule);
        qn_text_output_print(w->out, " %d", a.type);
        if (w->sys->style == MD_SPHERES)
            qn_text_output_print(w->out, " %.17g %.17g", 2 * sphere->radius,
                                 sphere->mass / md_sphere_volume(sphere->radius));
        qn_text_output_print(w->out, " %.17g %.17g %.17g %d %d %d\n", a.x[0], a.x[1], a.x[2],
                             a.image[0], a.image[1], a.image[2]);
    }
    return qn_text_output_flush(w->out);
}

static qn_status print_velocities(void *context, QN_UNUSED int64_t first, int64_t count,
                                  const void *items) {
    const writer *w = context;
    for (int64_t n = 0; n < count; n++) {
        const md_atom *a = record_at(w, items, n);
        qn_text_output_print(w->out, "%" PRId64 " %.17g %.17g %.17g", a->id, a->v[0], a->v[1],
                             a->v[2]);
        for (int axis = 0; w->sys->style == MD_SPHERES && axis < 3; axis++)
            qn_text_output_print(w->out, " %.17g", ((const md_sphere *)a)->omega[axis]);
        qn_text_output_print(w->out, "\n");
    }
    return qn_text_output_flush(w->out);
}

/* A bond is written by its atom of lower ID. */
static qn_status print_bonds(void *context, QN_UNUSED int64_t first, int64_t count,
                             const void *items) {
    writer *w = context;
    int64_t own = 0, all;
    for (int64_t n = 0; n < count; n++) {
        const md_atom *atom = record_at(w, items, n);
        const md_bond_row row = md_bonds_in(w->sys, atom);
        for (int k = 0; k < row.count; k++) own += atom->id < row.partner[k];
    }
    int64_t number = w->bonds + qn_comm_offset(w->sys->comm, own, &all);
    w->bonds += all;
    for (int64_t n = 0; n < count; n++) {
        const md_atom *atom = record_at(w, items, n);
        const md_bond_row row = md_bonds_in(w->sys, atom);
        for (int k = 0; k < row.count; k++)
            if (atom->id < row.partner[k])
                qn_text_output_print(w->out, "%" PRId64 " %d %" PRId64 " %" PRId64 "\n", ++number,
                                     row.type[k], atom->id, row.partner[k]);
    }
    return qn_text_output_flush(w->out);
}

static qn_status print_section(writer *w, const char *name, qn_item_visitor *print) {
    md_system *sys = w->sys;
    if (sys->app->rank == 0)
        qn_text_output_print(w->out, print == print_atoms ? "\n%s # %s\n\n" : "\n%s\n\n", name,
                             md_atom_style_name(sys->style));
    const qn_items atoms = qn_columns_items(&sys->set);
    return qn_items_visit(sys->comm, &atoms, QN_PIECES_IN_TURN, print, w);
}

static qn_status print_sections(md_system *sys, qn_text_output *out) {
    if (sys->natoms == 0) return QN_OK;
    writer w = {.sys = sys, .out = out};
    QN_TRY(print_section(&w, "Atoms", print_atoms));
    if (qn_comm_any(sys->comm, w.any_outside))
        qn_warn(sys->app, "some atoms are beyond a fixed face, so read_data will refuse the file "
                          "until its box is widened");
    QN_TRY(print_section(&w, "Velocities", print_velocities));
    return sys->bonds.count > 0 ? print_section(&w, "Bonds", print_bonds) : QN_OK;
}

static qn_status write_data(md_state *md, const char *path, pair_choice pairs, bool labels) {
    qn_text_output *out;
    QN_TRY(md_shrink_wrap(&md->sys));
    QN_TRY(qn_text_output_open(md->sys.comm, path, QN_TEXT_REPLACE, &out));
    if (md->sys.app->rank == 0) print_header(md, out, pairs, labels);
    const qn_status status = print_sections(&md->sys, out);
    if (status == QN_OK) return qn_text_output_commit(out);
    qn_text_output_close(out);
    return status;
}

qn_status md_write_data_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    const char *name = qn_arg_word(args, "data file");
    pair_choice pairs = NEEDED_PAIRS;
    bool coefficients = true, labels = true;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "pair"))
            pairs = qn_arg_choice(args, "pair layout", "ii|ij");
        else if (qn_arg_is(args, "nocoeff"))
            coefficients = false;
        else if (qn_arg_is(args, "nolabelmap"))
            labels = false;
        else if (qn_arg_is(args, "types"))
            qn_arg_choice(args, "way to write types", "numeric");
        else if (!qn_arg_is(args, "nofix") &&
                 !qn_arg_is(args, "noinit")) /* neither changes the file */
            qn_arg_unknown(args, "keyword");
    }
    QN_TRY(qn_args_end(args));
    QN_TRY(md_prepare_masses(&md->sys));
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(name, md->script.clock.step, 0, path, sizeof path));
    return write_data(md, path, coefficients ? pairs : NO_PAIRS, labels);
}
