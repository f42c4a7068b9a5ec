/* pair_style zero: no forces, but ghosts and lists as far as a cutoff. pair_style none has only the
 * ghosts that bonds need. */
#include <stdlib.h>

#include "pair/pair.h"

/* The state is whether pair_coeff may have another style's words. */
static qn_status settings(md_pair *pair, qn_args *args) {
    bool *nocoeff;
    QN_TRY(qn_calloc("pair_style", 1, sizeof *nocoeff, &nocoeff));
    pair->potential.state = nocoeff;
    pair->potential.cutoff = md_arg_cutoff(args);
    while (qn_find_choice(qn_arg_peek(args, 0), "nocoeff|full") >= 0)
        *nocoeff |= qn_arg_choice(args, "keyword", "nocoeff|full") == 0;
    return qn_args_status(args);
}

/* The lists reach as far as the largest cutoff. */
static qn_status coeff(md_pair *pair, QN_UNUSED qn_span first, QN_UNUSED qn_span second,
                       qn_args *args) {
    const bool *nocoeff = pair->potential.state;
    if (nocoeff && *nocoeff) qn_args_skip(args, qn_args_left(args));
    if (qn_args_left(args))
        pair->potential.cutoff = fmax(pair->potential.cutoff, md_arg_cutoff(args));
    return QN_OK;
}

static void destroy(md_pair *pair) {
    free(pair->potential.state);
}

static qn_status forces(md_pair *pair, md_tally *tally) {
    if (tally) md_tally_init(tally);
    return qn_view_fill(pair->sys->exec, pair->sys->atoms.f, 0);
}

static qn_status prepare(md_pair *pair, md_list_request *request) {
    static const md_engine engine = {.form = &md_atom_form, .forces = forces};
    pair->engine = &engine;
    pair->flops_a_pair = 0;
    pair->field.cutoff = pair->potential.cutoff;
    md_request_cutoff(pair, request);
    return QN_OK;
}

static qn_status direct_force(QN_UNUSED md_pair *pair, QN_UNUSED const md_atom *sample,
                              md_direct *force) {
    md_direct_init(force);
    return QN_OK;
}

static qn_status tally_each_atom(QN_UNUSED md_pair *pair, QN_UNUSED qn_f64_2d values) {
    return QN_OK;
}

static qn_status write_restart(md_pair *pair, qn_file *file) {
    return qn_file_set_f64(file, "/zero", "cutoff", pair->potential.cutoff);
}

static qn_status read_restart(md_pair *pair, const qn_file *file) {
    double *cutoff = &pair->potential.cutoff;
    QN_TRY(qn_file_get_f64(file, "/zero", "cutoff", cutoff));
    return *cutoff >= 0 && isfinite(*cutoff) ? QN_OK : qn_fail_damaged(file, "cutoff");
}

const md_model md_zero_model = {.short_name = "zero",
                                .settings = settings,
                                .coeff = coeff,
                                .destroy = destroy,
                                .prepare = prepare,
                                .direct_force = direct_force,
                                .tally_each_atom = tally_each_atom,
                                .write_restart = write_restart,
                                .read_restart = read_restart};

static qn_status no_settings(QN_UNUSED md_pair *pair, QN_UNUSED qn_args *args) {
    return QN_OK;
}

static qn_status no_coeff(QN_UNUSED md_pair *pair, QN_UNUSED qn_span first,
                          QN_UNUSED qn_span second, QN_UNUSED qn_args *args) {
    return qn_fail(QN_BAD_INPUT, "pair_style none has no coefficients; name another style first");
}

static qn_status prepare_for_bonds(md_pair *pair, md_list_request *request) {
    pair->potential.cutoff = md_usual_bond_reach(&pair->bonds.potential, pair->sys->bonds.types);
    QN_TRY(prepare(pair, request));
    request->list2 = 0;
    return QN_OK;
}

const md_model md_none_model = {.short_name = "none",
                                .settings = no_settings,
                                .coeff = no_coeff,
                                .destroy = destroy,
                                .prepare = prepare_for_bonds,
                                .direct_force = direct_force,
                                .tally_each_atom = tally_each_atom};
