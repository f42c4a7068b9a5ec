/* fix halt: ends a run early, on its elapsed time or on a variable. */
#include <inttypes.h>

#include "fixes/styles.h"

enum { ENDING_HARD, ENDING_SOFT, ENDING_CONTINUE };

typedef struct {
    qn_source source;
    int64_t every;
    qn_reference watched; /* a variable, or the word tlimit */
    int comparison, ending;
    double bound;
    bool announces;
} halt;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    halt *rule = self;
    rule->every = qn_arg_steps(context->script, args, "interval", 1);
    const char *word = qn_arg_word(args, "attribute");
    QN_TRY(qn_args_status(args));
    QN_TRY(qn_reference_parse(word, &rule->watched));
    if (rule->watched.kind == 'v'
            ? !qn_deck_has_variable(context->script->app->deck, rule->watched.name)
            : strcmp(word, "tlimit") != 0) {
        return qn_args_fail(args, "fix halt watches tlimit or a variable that is defined, not '%s'",
                            word);
    }
    static const char *const comparisons[] = {"<", "<=", ">", ">=", "==", "!=", "|^"};
    rule->comparison = qn_arg_choice_of(args, "operator", comparisons, QN_COUNT_OF(comparisons));
    rule->bound = qn_arg_real(args, "value");
    rule->ending = ENDING_SOFT;
    rule->announces = true;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "error")) {
            rule->ending = qn_arg_choice(args, "error", "hard|soft|continue");
        } else if (qn_arg_is(args, "message")) {
            rule->announces = qn_arg_yes_no(args, "message");
        } else {
            qn_arg_unknown(args, "halt keyword");
        }
    }
    return QN_OK;
}

static qn_status end_of_step(qn_context *context, void *self) {
    const halt *rule = self;
    if (context->script->clock.step % rule->every) return QN_OK;
    double a;
    QN_TRY(sp_events_share(context->particles)); /* so that the clock has waited for the device */
    QN_TRY(qn_keyword_value(context->script, rule->watched.kind ? rule->watched.text : "cpu", &a));
    const double b = rule->bound;
    const bool met[] = {a < b, a <= b, b < a, b <= a, a == b, a != b, (a != 0) != (b != 0)};
    if (!met[rule->comparison]) return QN_OK;
#define CONDITION_MET "Fix halt condition for fix-id %s met on step %" PRId64 " with value %g"
    if (rule->ending == ENDING_HARD) {
        return qn_fail(QN_CHECK_FAILED, CONDITION_MET, rule->source.id.name,
                       context->script->clock.step, a);
    }
    if (rule->announces)
        qn_print(context->script->app, CONDITION_MET "\n", rule->source.id.name,
                 context->script->clock.step, a);
    context->script->run.halted = true;
    context->skips_runs = context->skips_runs || rule->ending == ENDING_SOFT;
    return QN_OK;
}

const qn_style sp_fix_halt = {
    .bytes = sizeof(halt), .define = define, .at[SP_STAGE_END_OF_STEP] = end_of_step};
