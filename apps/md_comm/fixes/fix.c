#include "fixes/fix.h"

#include <stdio.h>
#include <string.h>

#include "computes/styles.h"

/* The compute's ID gains underscores until it is free. A fix that is given again frees its own. */
qn_status md_take_temperature(qn_context *context, md_fix *fix) {
    qn_script *script = context->sys->script;
    const char *own_id = fix->source.id.name;
    const qn_source *replaced = qn_named_find(script->fixes, own_id);
    char *id = fix->temperature;
    fix->source.traits |= MD_TAKES_TEMPERATURE;
    int length = snprintf(id, QN_NAME_LIMIT, "%s_temp", own_id);
    for (; length < QN_NAME_LIMIT - 1; id[length] = '\0') {
        qn_source *holder = qn_named_find(script->computes, id);
        if (holder && replaced && holder->owner == replaced) {
            holder->id.name[0] = '\0';
        } else if (holder) {
            id[length++] = '_';
            continue;
        }
        QN_TRY(qn_source_create(script, &script->computes, id, fix->source.group, &md_compute_temp,
                                NULL));
        ((qn_source *)qn_named_find(script->computes, id))->owner = fix;
        return QN_OK;
    }
    return qn_fail(QN_BAD_INPUT, "the ID of fix %s is too long", own_id);
}

md_number md_arg_number(qn_args *args, const char *what, double scale) {
    md_number number = {0};
    if (strncmp(qn_arg_peek(args, 0), "v_", 2) != 0) {
        number.value = scale * qn_arg_real(args, what);
        return number;
    }
    char word[QN_NAME_LIMIT + 2] = "v_";
    qn_arg_copy(args, what, word, sizeof word);
    memcpy(number.variable, word + 2, sizeof number.variable);
    if (!number.variable[0]) qn_args_fail(args, "the %s needs a name after v_", what);
    return number;
}

qn_status md_number_now(const qn_context *context, const md_number *number, double *value) {
    *value = number->value;
    if (!number->variable[0]) return QN_OK;
    context->sys->script->clock.version++; /* the atoms change between a step's stages */
    return qn_deck_variable(context->sys->app->deck, number->variable, value);
}

/* Goes evenly from one value to the other over the run, or between its start and stop. */
static double ramped(const qn_script *script, double from, double to) {
    const int64_t done = script->clock.step - script->run.ramp_first;
    const int64_t all = script->run.ramp_last - script->run.ramp_first;
    return all == 0 ? from : from + (double)done / (double)all * (to - from);
}

md_target_temperature md_arg_target(qn_args *args) {
    md_target_temperature target = {.from = md_arg_number(args, "temperature", 1)};
    if (target.from.value < 0) qn_args_fail(args, "a temperature cannot be negative");
    target.to = qn_arg_nonnegative(args, "final temperature");
    return target;
}

qn_status md_target_now(const qn_context *context, const md_target_temperature *target,
                        double *temperature) {
    QN_TRY(md_number_now(context, &target->from, temperature));
    if (!target->from.variable[0])
        *temperature = ramped(context->sys->script, *temperature, target->to);
    else if (*temperature < 0)
        return qn_fail(QN_BAD_INPUT, "variable %s gives the negative temperature %g",
                       target->from.variable, *temperature);
    md_gains *gains = &context->sys->script->context->gains;
    gains->hottest = fmax(gains->hottest, *temperature);
    return QN_OK;
}
