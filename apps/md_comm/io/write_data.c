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
            qn_text_output_print(out, all ? " %.17g\n" : "\n", coeffs.cutoff);
        }
    }
}

static void print_header(const md_state *md, qn_text_output *out, pair_choice pairs, bool labels) {
    qn_text_output_print(out,
                         "LAMMPS data file via write_data, md_comm %s, timestep = %" PRId64
                         ", units = %s\n\n%" PRId64 " atoms\n%d atom types\n\n",
                         QN_VERSION, md->script.clock.step, md->sys.units.name, md->sys.natoms,
                         md->sys.types);
    for (int axis = 0; axis < 3; axis++)
        qn_text_output_print(out, "%.17g %.17g %clo %chi\n", md->sys.box.lo[axis],
                             md->sys.box.hi[axis], "xyz"[axis], "xyz"[axis]);
    if (labels) qn_text_output_print(out, "\nAtom Type Labels\n\n");
    for (int type = 1; labels && type <= md->sys.types; type++)
        qn_text_output_print(out, "%d %s\n", type, md->sys.labels.of[type]);
    qn_text_output_print(out, "\nMasses\n\n");
    for (int type = 1; type <= md->sys.types; type++)
        qn_text_output_print(out, "%d %.17g\n", type, md->sys.mass[type]);
    print_coefficients(&md->pair, out, pairs);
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
        md_atom a = *(const md_atom *)((const char *)items + n * s->md->sys.set.record_bytes);
        md_remap(&s->md->sys.box, a.x, a.image);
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
    if (md->sys.natoms == 0) return QN_OK;
    if (md->sys.app->rank == 0)
        qn_text_output_print(out, "\n%s\n\n", velocities ? "Velocities" : "Atoms # atomic");
    const qn_items atoms = qn_columns_items(&md->sys.set);
    return qn_items_visit(md->sys.comm, &atoms, QN_PIECES_IN_TURN, print_rows,
                          &(section){md, out, velocities});
}

static qn_status write_data(md_state *md, const char *path, pair_choice pairs, bool labels) {
    qn_text_output *out;
    QN_TRY(qn_text_output_open(md->sys.comm, path, QN_TEXT_REPLACE, &out));
    if (md->sys.app->rank == 0) print_header(md, out, pairs, labels);
    qn_status status = print_section(md, out, false);
    if (status == QN_OK) status = print_section(md, out, true);
    if (status == QN_OK) return qn_text_output_commit(out);
    qn_text_output_close(out);
    return status;
}

qn_status md_write_data_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    const char *name = qn_arg_word(args, "data file");
    pair_choice pairs = NEEDED_PAIRS;
    bool coefficients = true, labels = md_labels_complete(&md->sys.labels, md->sys.types);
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
    QN_TRY(md_prepare_masses(&md->sys));
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(name, md->script.clock.step, 0, path, sizeof path));
    return write_data(md, path, coefficients ? pairs : NO_PAIRS, labels);
}
