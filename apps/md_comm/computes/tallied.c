#include "computes/tallied.h"

#include "pair/forces.h"

qn_status md_require_tally(const qn_context *context, const char *what) {
    const qn_script *script = context->sys->script;
    if (script->run.active && !(context->tally && context->tally_age == script->clock.age))
        return qn_fail(QN_BAD_INPUT, "%s is known only for output, so a fix cannot use it", what);
    if (context->sys->forces_current) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s is not current; put `run 0` first", what);
}

qn_status md_sum_fix_scalars(qn_context *context, int trait, double *sum) {
    *sum = 0;
    QN_EACH(qn_source, fix, context->sys->script->fixes) {
        if (!(fix->traits & trait)) continue;
        if (fix->style->update) QN_TRY(fix->style->update(context, fix));
        *sum += fix->scalar;
    }
    return QN_OK;
}

int md_arg_terms(qn_args *args, bool stress) {
    enum { POTENTIAL = MD_TERM_PAIR | MD_TERM_BOND | MD_TERM_FIX };
    static const char *const names[] = {"pair",     "bond",   "fix", "angle", "dihedral",
                                        "improper", "kspace", "ke",  "virial"};
    static const int meanings[] = {MD_TERM_PAIR, MD_TERM_BOND, MD_TERM_FIX, 0, 0, 0, 0,
                                   MD_TERM_KE,   POTENTIAL};
    int terms = args && qn_args_left(args) ? 0 : MD_TERM_KE | POTENTIAL;
    while (args && qn_args_left(args))
        terms |= meanings[qn_arg_choice_of(args, "term", names, QN_COUNT_OF(names) - 2 * !stress)];
    return terms;
}

qn_status md_take_stress_temperature(qn_context *context, md_tallied_compute *compute,
                                     qn_args *args) {
    if (qn_arg_is(args, "NULL")) return QN_OK;
    md_temperature_compute *temperature;
    qn_arg_copy(args, "temperature's ID", compute->temperature, sizeof compute->temperature);
    QN_TRY(qn_args_status(args));
    return md_find_temperature(context, compute->temperature, &temperature);
}

qn_status md_counts_potential(const qn_context *context, const md_tallied_compute *compute,
                              bool *counts) {
    *counts = compute->terms & MD_TERM_PAIR;
    if (context->sys->bonds.count == 0 || *counts == !!(compute->terms & MD_TERM_BOND))
        return QN_OK;
    return qn_fail(QN_BAD_INPUT, "compute %s cannot tell pairs from bonds; name both or neither",
                   compute->source.id.name);
}

qn_status md_ask_for_shares(qn_context *context, void *self) {
    context->pair->each_atom = ((md_tallied_compute *)self)->prepared = true;
    return QN_OK;
}

qn_status md_find_shares(qn_context *context, const md_tallied_compute *compute,
                         qn_f64_2d *shares) {
    md_system *sys = context->sys;
    const char *name = compute->source.id.name;
    bool counts;
    QN_TRY(md_require_tally(context, name));
    QN_TRY(md_counts_potential(context, compute, &counts));
    const bool listed =
        sys->script->run.active || context->listed_version == sys->script->clock.version;
    if (!compute->prepared || !listed)
        return qn_fail(QN_BAD_INPUT, "compute %s is not current; put `run 0` first", name);
    QN_TRY(qn_columns_add(&sys->set, QN_FIELD(shares), "atoms' shares", MD_SHARE_WIDTH, 0));
    return counts ? md_tally_each_atom(context->pair, *shares) : QN_OK;
}
