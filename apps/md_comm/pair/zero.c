/* pair_style zero: no forces, but ghosts and lists as far as a cutoff. */
#include "pair/pair.h"

static qn_status settings(md_pair *pair, qn_args *args) {
    pair->potential.cutoff = md_arg_cutoff(args);
    while (qn_arg_is(args, "nocoeff") || qn_arg_is(args, "full")) continue;
    return qn_args_status(args);
}

/* The lists reach as far as the largest cutoff. */
static qn_status coeff(md_pair *pair, QN_UNUSED qn_span first, QN_UNUSED qn_span second,
                       qn_args *args) {
    if (qn_args_left(args))
        pair->potential.cutoff = fmax(pair->potential.cutoff, md_arg_cutoff(args));
    return QN_OK;
}

static void destroy(QN_UNUSED md_pair *pair) {}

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

const md_model md_zero_model = {.short_name = "zero",
                                .settings = settings,
                                .coeff = coeff,
                                .destroy = destroy,
                                .prepare = prepare,
                                .direct_force = direct_force,
                                .tally_each_atom = tally_each_atom};
