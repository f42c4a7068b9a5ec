#include "io/data_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/data_parser.h"
#include "md.h"

/* ---- Reading ---- */

static qn_status take_coefficients(md_state *md, const md_data *data, const char *name) {
    if (data->pair_count == 0) return QN_OK;
    if (md->potential.style != MD_STYLE_LJ)
        return qn_fail(QN_BAD_INPUT,
                       "%s has pair coefficients; put `pair_style lj/cut` before "
                       "read_data, or add `nocoeff`",
                       name);
    if (*data->pair_style &&
        qn_find_choice(data->pair_style,
                       "lj/cut|lj/cut/gpu|lj/cut/intel|lj/cut/kk|lj/cut/omp|lj/cut/opt") < 0)
        qn_warn(md->app,
                "Pair style %s in data file differs from currently defined pair style lj/cut",
                data->pair_style);
    for (int64_t n = 0; n < data->pair_count; n++)
        QN_TRY(md_set_lj(md, data->pairs[n].i, data->pairs[n].j, data->pairs[n].lj));
    return QN_OK;
}

static qn_status place_atoms(const md_state *md, md_data *data, const char *name) {
    QN_TRY(md_join_velocities(data, name));
    for (int64_t n = 0; n < data->atom_count; n++) {
        md_turn_with_box(&data->box, &data->atoms[n]);
        if (!md_remap(&md->box, data->atoms[n].x, data->atoms[n].image))
            return qn_fail(QN_BAD_INPUT, "atom %" PRId64 " of %s is over 2^30 box lengths away",
                           data->atoms[n].id, name);
    }
    return QN_OK;
}

static qn_status load(md_state *md, md_data *data, const char *name) {
    QN_TRY(qn_deck_read(md->app->deck, name, md_parse_data, data));
    if (*data->units && strcmp(data->units, md->units.name) != 0)
        qn_warn(md->app, "Inconsistent units in data file: current = %s, data file = %s",
                md->units.name, data->units);
    qn_print(md->app, "Reading data file ...\n");
    QN_TRY(md_new_box(md, data->types, data->box.lo, data->box.hi));
    md->labels = data->labels;
    memcpy(md->mass, data->mass, sizeof md->mass);
    QN_TRY(take_coefficients(md, data, name));
    QN_TRY(qn_comm_agree(md->comm, place_atoms(md, data, name)));
    QN_TRY(md_atoms_replace(md, data->atoms, data->atom_count));
    qn_print(md->app, "  reading atoms ...\n  %" PRId64 " atoms\n", md->atoms.total);
    return QN_OK;
}

qn_status md_read_data(md_state *md, const char *name, bool coefficients) {
    md_data data = {.rank = md->app->rank,
                    .ranks = md->app->ranks,
                    .admit = md_require_room,
                    .md = md,
                    .skips_coefficients = !coefficients};
    const qn_status status = load(md, &data, name);
    md_data_free(&data);
    return status;
}

qn_status md_read_data_command(void *state, qn_args *args) {
    const char *name = qn_arg_word(args, "data file");
    const bool coefficients = !qn_arg_is(args, "nocoeff");
    if (qn_args_left(args)) qn_arg_unknown(args, "keyword");
    QN_TRY(qn_args_end(args));
    QN_TRY(md_require_no_box(state, args));
    return md_read_data(state, name, coefficients);
}

/* ---- Writing ---- */

typedef enum { OWN_PAIRS, ALL_PAIRS, NO_PAIRS, NEEDED_PAIRS } pair_choice;

static bool same_lj(md_lj a, md_lj b) {
    return a.epsilon == b.epsilon && a.sigma == b.sigma && a.cutoff == b.cutoff;
}

/* Whether a Pair Coeffs section holds all that the deck set. It has no place for a cutoff, nor for
 * a pair of unlike types, unless every mixing rule gives that pair back. */
static bool own_pairs_suffice(const md_state *md) {
    for (int i = 1; i <= md->types; i++) {
        const md_lj own = md_given_lj(md, i, i);
        if (own.cutoff != 0 && own.cutoff != md_given_cutoff(md->potential.cutoff)) return false;
        for (int j = i + 1; j <= md->types; j++) {
            const md_lj cross = md_given_lj(md, i, j);
            if (cross.cutoff != 0 &&
                !(same_lj(cross, own) && same_lj(cross, md_given_lj(md, j, j))))
                return false;
        }
    }
    return true;
}

static void print_coefficients(const md_state *md, qn_text_output *out, pair_choice pairs) {
    for (int i = 1; i <= md->types; i++)
        if (pairs == NO_PAIRS || md_given_lj(md, i, i).cutoff == 0) return;
    qn_text_output_print(out, "\n%s Coeffs # lj/cut\n\n", pairs == ALL_PAIRS ? "PairIJ" : "Pair");
    for (int i = 1; i <= md->types; i++) {
        const md_lj own = md_given_lj(md, i, i);
        if (pairs == OWN_PAIRS)
            qn_text_output_print(out, "%d %.17g %.17g\n", i, own.epsilon, own.sigma);
        for (int j = i; pairs == ALL_PAIRS && j <= md->types; j++) {
            const md_lj lj = md_mixed_lj(md, i, j);
            qn_text_output_print(out, "%d %d %.17g %.17g %.17g\n", i, j, lj.epsilon, lj.sigma,
                                 lj.cutoff);
        }
    }
}

static void print_header(const md_state *md, qn_text_output *out, pair_choice pairs, bool labels) {
    qn_text_output_print(out,
                         "LAMMPS data file via write_data, md_comm %s, timestep = %" PRId64
                         ", units = %s\n\n%" PRId64 " atoms\n%d atom types\n\n",
                         QN_VERSION, md->clock.step, md->units.name, md->atoms.total, md->types);
    for (int axis = 0; axis < 3; axis++)
        qn_text_output_print(out, "%.17g %.17g %clo %chi\n", md->box.lo[axis], md->box.hi[axis],
                             "xyz"[axis], "xyz"[axis]);
    if (labels) qn_text_output_print(out, "\nAtom Type Labels\n\n");
    for (int type = 1; labels && type <= md->types; type++)
        qn_text_output_print(out, "%d %s\n", type, md->labels.of[type]);
    qn_text_output_print(out, "\nMasses\n\n");
    for (int type = 1; type <= md->types; type++)
        qn_text_output_print(out, "%d %.17g\n", type, md->mass[type]);
    print_coefficients(md, out, pairs);
}

typedef struct {
    const md_state *md;
    qn_text_output *out;
    bool velocities;
} section;

static qn_status print_rows(void *context, QN_UNUSED int64_t first, int64_t count,
                            const void *items) {
    const section *s = context;
    for (int64_t n = 0; n < count; n++) {
        md_atom a = ((const md_atom *)items)[n];
        md_remap(&s->md->box, a.x, a.image);
        if (s->velocities)
            qn_text_output_print(s->out, "%" PRId64 " %.17g %.17g %.17g\n", a.id, a.v[0], a.v[1],
                                 a.v[2]);
        else
            qn_text_output_print(s->out, "%" PRId64 " %d %.17g %.17g %.17g %d %d %d\n", a.id,
                                 a.type, a.x[0], a.x[1], a.x[2], a.image[0], a.image[1],
                                 a.image[2]);
    }
    return qn_text_output_flush(s->out);
}

static qn_status print_section(md_state *md, qn_text_output *out, bool velocities) {
    if (md->atoms.total == 0) return QN_OK;
    if (md->app->rank == 0)
        qn_text_output_print(out, "\n%s\n\n", velocities ? "Velocities" : "Atoms # atomic");
    const qn_items atoms = md_atom_items(md);
    return qn_items_visit(md->comm, &atoms, QN_PIECES_IN_TURN, print_rows,
                          &(section){md, out, velocities});
}

static qn_status write_data(md_state *md, const char *path, pair_choice pairs, bool labels) {
    qn_text_output *out;
    QN_TRY(qn_text_output_open(md->comm, path, QN_TEXT_REPLACE, &out));
    if (md->app->rank == 0) print_header(md, out, pairs, labels);
    qn_status status = print_section(md, out, false);
    if (status == QN_OK) status = print_section(md, out, true);
    if (status == QN_OK) return qn_text_output_commit(out);
    qn_text_output_close(out);
    return status;
}

qn_status md_write_data_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    const char *name = qn_arg_word(args, "data file");
    pair_choice pairs = NEEDED_PAIRS;
    bool coefficients = true, labels = md_labels_complete(&md->labels, md->types);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "pair"))
            pairs = qn_arg_choice(args, "pair layout", "ii|ij");
        else if (qn_arg_is(args, "nocoeff"))
            coefficients = false;
        else if (qn_arg_is(args, "nolabelmap"))
            labels = false;
        else if (qn_arg_is(args, "types"))
            qn_arg_choice(args, "way to write types", "numeric");
        else if (!qn_arg_is(args, "nofix")) /* there are none with data */
            qn_arg_unknown(args, "keyword");
    }
    QN_TRY(qn_args_end(args));
    QN_TRY(md_require_masses(md));
    if (pairs == NEEDED_PAIRS) pairs = own_pairs_suffice(md) ? OWN_PAIRS : ALL_PAIRS;
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(name, md->clock.step, 0, path, sizeof path));
    return write_data(md, path, coefficients ? pairs : NO_PAIRS, labels);
}
