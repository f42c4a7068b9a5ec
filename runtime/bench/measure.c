#include "measure.h"

#include <stdio.h>

#include <quern/report.h>

enum { NAME_BYTES = 64, MOST_CALLS = 1 << 16 };

static const double shortest_sample = 2e-3; /* seconds; hides the fence at its end */

typedef struct {
    variant which;
    trial_step *run;
    char name[NAME_BYTES]; /* of its phase, figure and check */
    double seconds;
} contender;

static void free_trial(trial *t) {
    qn_exec *exec = t->exec;
    qn_view_free(exec, &t->a);
    qn_view_free(exec, &t->b);
    qn_view_free(exec, &t->c);
    qn_view_free(exec, &t->block_sums);
    qn_view_free(exec, &t->given);
    qn_view_free(exec, &t->offsets);
    qn_view_free(exec, &t->list);
    qn_view_free(exec, &t->id);
    qn_view_free(exec, &t->count);
    qn_view_free(exec, &t->keys);
    qn_scatter_plan_free(exec, &t->plan);
    gather_free(exec, &t->gather);
    row_gather_free(exec, &t->row_gather);
}

/* What the machine or the variant lacks, or NULL. */
static const char *obstacle(const qn_app *app, const measurement *what) {
    if (what->needs == SEPARATE_MEMORY && qn_exec_is_host(app->exec)) return "needs a GPU";
    if (what->needs == GPU && qn_exec_backend(app->exec) != QN_BACKEND_CUDA) return "needs a GPU";
    if (what->needs == SEVERAL_RANKS && app->ranks == 1) return "needs two ranks";
    return variant_form(app->exec, app->variant, what) ? NULL : "has no form in this variant";
}

/* The program's variant, and then the compared ones that do the work in another way. */
static int list_contenders(const qn_app *app, const measurement *what,
                           const measure_options *options, contender contenders[VARIANTS]) {
    int count = 1;
    contenders[0] = (contender){app->variant, variant_form(app->exec, app->variant, what)};
    snprintf(contenders[0].name, NAME_BYTES, "%s", what->name);
    for (variant other = TUNED; other < VARIANTS; other++) {
        trial_step *run = variant_form(app->exec, other, what);
        if (!options->compared[other] || !run || run == contenders[0].run) continue;
        contenders[count] = (contender){other, run};
        snprintf(contenders[count++].name, NAME_BYTES, "%s_%s", what->name, variant_name(other));
    }
    return count;
}

/* Also warms the form up. */
static qn_status verify(qn_app *app, const measurement *what, const contender *who, trial *t) {
    if (what->reset) QN_TRY(what->reset(t));
    QN_TRY(qn_fence(app->exec));
    QN_TRY(who->run(t));
    if (!what->verify) return QN_OK;
    int64_t errors = 0;
    QN_TRY(what->verify(t, &errors));
    qn_check(app, who->name, (double)errors, 0);
    return QN_OK;
}

/* Gives this rank's time for one call. */
static qn_status sample(const measurement *what, const contender *who, int calls, trial *t,
                        double *seconds) {
    if (what->samples == ONE_CALL) QN_TRY(what->reset(t));
    QN_TRY(qn_fence(t->exec));
    qn_comm_barrier(t->comm);
    const double start = qn_seconds();
    for (int call = 0; call < calls; call++) QN_TRY(who->run(t));
    QN_TRY(qn_fence(t->exec));
    *seconds = what->samples == OWN_CLOCK ? t->example.seconds : (qn_seconds() - start) / calls;
    return QN_OK;
}

static qn_status choose_calls(const measurement *what, const contender *who, trial *t, int *calls) {
    for (*calls = 1; what->samples == MANY_CALLS && *calls < MOST_CALLS; *calls *= 4) {
        double seconds = 0;
        QN_TRY(sample(what, who, *calls, t, &seconds));
        if (qn_comm_any(t->comm, seconds * *calls >= shortest_sample)) break;
    }
    return QN_OK;
}

static qn_status give_figure(qn_app *app, const measurement *what, contender *who, double items) {
    static const char *const units[] = {
        [GIGABYTES] = "GB/s", [GIGAFLOPS] = "GFLOP/s", [GIGAITEMS] = "Gitem/s", [SECONDS] = "s"};
    const double bytes = items * what->bytes, flops = items * what->flops;
    const double work = what->figure == GIGABYTES   ? bytes
                        : what->figure == GIGAFLOPS ? flops
                                                    : items;
    qn_phase_model(app, who->name, bytes, flops);
    QN_TRY(qn_phase_median(app, who->name, &who->seconds));
    qn_fom(app, who->name, what->figure == SECONDS ? who->seconds : 1e-9 * work / who->seconds,
           units[what->figure]);
    return QN_OK;
}

static qn_status measure(qn_app *app, const measurement *what, const measure_options *options,
                         trial *t) {
    contender contenders[VARIANTS];
    const int count = list_contenders(app, what, options, contenders);
    for (int i = 0; i < count; i++) QN_TRY(verify(app, what, &contenders[i], t));

    int calls = 1;
    QN_TRY(choose_calls(what, &contenders[0], t, &calls));
    for (int round = 0; round < app->repeat; round++) {
        for (int turn = 0; turn < count; turn++) { /* so that a drifting machine favours none */
            const contender *who = &contenders[(turn + round) % count];
            double seconds = 0;
            QN_TRY(qn_obey_stop(app));
            QN_TRY(sample(what, who, calls, t, &seconds));
            qn_phase_sample(app, who->name, seconds);
        }
    }

    const double items = qn_comm_reduce_f64(app->comm, QN_OP_SUM, t->items);
    for (int i = 0; i < count; i++) QN_TRY(give_figure(app, what, &contenders[i], items));
    for (int i = 1; i < count; i++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "%s_vs_%s", what->name, variant_name(contenders[i].which));
        qn_fom(app, name, contenders[i].seconds / contenders[0].seconds, "x");
    }
    return QN_OK;
}

qn_status measure_all(qn_app *app, const measurement *const *list, int count,
                      const measure_options *options) {
    double footprint = 0;
    for (int i = 0; i < count; i++) footprint = QN_MAX(footprint, list[i]->footprint);
    QN_TRY(qn_require_memory(app, "this size", footprint * (double)options->n, 0));

    trial t = {.exec = app->exec, .comm = app->comm, .n = options->n};
    trial_step *prepared = NULL;
    for (int i = 0; i < count; i++) {
        const measurement *what = list[i];
        const char *reason = obstacle(app, what);
        if (reason) {
            qn_print(app, "Left out: %s %s\n", what->name, reason);
            continue;
        }
        if (what->prepare != prepared) {
            free_trial(&t);
            prepared = what->prepare;
            if (prepared) QN_TRY(prepared(&t));
        }
        QN_TRY(measure(app, what, options, &t));
    }
    free_trial(&t);
    return QN_OK;
}
