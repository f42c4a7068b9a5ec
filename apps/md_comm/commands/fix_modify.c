/* The commands fix_modify and compute_modify. */
#include "commands/commands.h"
#include "fixes/fix.h"

static qn_status take_temperature(md_state *md, md_fix *fix, qn_args *args) {
    md_temperature_compute *compute;
    qn_arg_copy(args, "compute ID", fix->temperature, sizeof fix->temperature);
    QN_TRY(qn_args_status(args));
    QN_TRY(md_find_temperature(&md->context, fix->temperature, &compute));
    if (compute->source.group != fix->source.group)
        qn_warn(md->script.app, "fix %s and compute %s are of different groups",
                fix->source.id.name, fix->temperature);
    return QN_OK;
}

static qn_status take_keyword(md_state *md, qn_source *fix, qn_args *args) {
    if (qn_arg_is(args, "temp")) {
        if (fix->traits & MD_TAKES_TEMPERATURE) return take_temperature(md, (md_fix *)fix, args);
        qn_args_fail(args, "fix %s takes no temperature", fix->id.name);
    } else if (qn_arg_is(args, "energy")) {
        const bool counts = qn_arg_yes_no(args, "energy");
        if (fix->traits & MD_HAS_ENERGY)
            fix->traits = counts ? fix->traits | MD_ENERGY_COUNTS : fix->traits & ~MD_ENERGY_COUNTS;
        else if (counts)
            qn_args_fail(args, "fix %s has no potential energy; ecouple has that of thermostats",
                         fix->id.name);
    } else if (qn_arg_is(args, "virial")) {
        if (qn_arg_yes_no(args, "virial"))
            qn_args_fail(args, "`virial yes` is not supported: no fix adds to the pressure");
    } else {
        qn_arg_unknown(args, "keyword");
    }
    return qn_args_status(args);
}

qn_status md_fix_modify_command(void *state, qn_args *args) {
    md_state *md = state;
    qn_source *fix = qn_arg_named(args, "fix", md->script.fixes);
    QN_TRY(qn_args_status(args));
    do QN_TRY(take_keyword(md, fix, args));
    while (qn_args_left(args));
    return QN_OK;
}

qn_status md_compute_modify_command(void *state, qn_args *args) {
    md_state *md = state;
    md_temperature_compute *compute;
    const char *id = qn_arg_word(args, "compute ID");
    QN_TRY(qn_args_status(args));
    QN_TRY(md_find_temperature(&md->context, id, &compute));
    do {
        if (qn_arg_is(args, "extra/dof") || qn_arg_is(args, "extra"))
            compute->thermometer.more_fixed =
                qn_arg_real(args, "degrees of freedom") - md->script.box.dimension;
        else if (qn_arg_is(args, "dynamic/dof") || qn_arg_is(args, "dynamic"))
            compute->dynamic = qn_arg_yes_no(args, "dynamic/dof");
        else
            qn_arg_unknown(args, "keyword");
    } while (qn_args_left(args));
    return qn_args_end(args);
}
