/* fix halt: ends a run early, on its elapsed time or on a variable. */
#include <inttypes.h>

#include "fixes/fix.h"
#include "measure/compute.h"
#include "measure/keywords.h"

enum { ENDING_HARD, ENDING_SOFT, ENDING_CONTINUE };

typedef struct {
    fix base;
    int64_t every;
    reference watched; /* a variable, or the word tlimit */
    int comparison, ending;
    double bound;
    bool announces;
} halt;

static qn_status define(simulation *sim, fix *item, qn_args *args) {
    halt *rule = (halt *)item;
    rule->every = qn_arg_int(args, "interval", 1, STEP_LIMIT);
    const char *word = qn_arg_word(args, "attribute");
    QN_TRY(qn_args_status(args));
    QN_TRY(reference_parse(word, &rule->watched));
    if (rule->watched.kind == 'v' ? !qn_deck_has_variable(sim->app->deck, rule->watched.name)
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

static qn_status end_step(simulation *sim, fix *item) {
    const halt *rule = (halt *)item;
    if (sim->step % rule->every) return QN_OK;
    double a;
    QN_TRY(keyword_value(sim, rule->watched.kind ? rule->watched.text : "cpu", &a));
    const double b = rule->bound;
    const bool met[] = {a < b, a <= b, b < a, b <= a, a == b, a != b, (a != 0) != (b != 0)};
    if (!met[rule->comparison]) return QN_OK;
#define CONDITION_MET "Fix halt condition for fix-id %s met on step %" PRId64 " with value %g"
    if (rule->ending == ENDING_HARD) {
        return qn_fail(QN_CHECK_FAILED, CONDITION_MET, item->id.name, sim->step, a);
    }
    if (rule->announces) qn_print(sim->app, CONDITION_MET "\n", item->id.name, sim->step, a);
    sim->run.halted = true;
    sim->skips_runs = sim->skips_runs || rule->ending == ENDING_SOFT;
    return QN_OK;
}

const fix_style HALT = {.bytes = sizeof(halt), .define = define, .end_step = end_step};
