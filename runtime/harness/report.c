/* Checks, figures of merit, and the lines that scripts read. */
#include "harness.h"

#include <math.h>

typedef struct {
    double value, limit;
} outcome;

/* An infinite limit would let anything through. */
static bool passes(outcome check) {
    return fabs(check.value) <= check.limit && isfinite(check.limit);
}

static bool is_worse(outcome a, outcome b) {
    if (passes(a) != passes(b)) return passes(b);
    if (isnan(a.value) || isnan(b.value)) return !isnan(b.value);
    if (a.limit == b.limit) return fabs(a.value) > fabs(b.value);
    return fabs(a.value) * b.limit >= fabs(b.value) * a.limit;
}

static outcome outcome_of(const qn_entry *check) {
    return (outcome){check->value, check->limit};
}

static void keep_worse(qn_entry *check, outcome other) {
    if (!is_worse(other, outcome_of(check))) return;
    check->value = other.value;
    check->limit = other.limit;
}

void qn_check(qn_app *app, const char *name, double value, double limit) {
    /* A new entry holds 0 within 0, which any outcome replaces. */
    qn_entry *check = qn_entry_named(qn_harness_of(app), QN_ENTRY_CHECK, name);
    if (check) keep_worse(check, (outcome){value, limit});
}

void qn_fom(qn_app *app, const char *name, double value, const char *unit) {
    qn_entry *figure = qn_entry_named(qn_harness_of(app), QN_ENTRY_FOM, name);
    if (!figure) return;
    figure->value = value;
    qn_buffer_cut(&figure->text, 0);
    qn_buffer_print(&figure->text, "%s", unit);
}

void qn_note(qn_app *app, const char *name, const char *format, ...) {
    qn_entry *note = qn_entry_named(qn_harness_of(app), QN_ENTRY_NOTE, name);
    if (!note) return;
    char text[QN_PATH_LIMIT];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    qn_buffer_cut(&note->text, 0);
    qn_buffer_print(&note->text, "%s", text);
}

/* Gives every rank the worst outcome of all. It travels up a binomial tree to rank 0. */
static void keep_worst_of_ranks(const qn_app *app, qn_entry *check) {
    int64_t span = 1;
    for (; span < app->ranks && !(app->rank & span); span *= 2) {
        if (app->rank + span >= app->ranks) continue;
        outcome above;
        qn_comm_receive(app->comm, (int)(app->rank + span), &above, sizeof above);
        keep_worse(check, above);
    }
    outcome worst = outcome_of(check);
    if (app->rank > 0) qn_comm_send(app->comm, (int)(app->rank - span), &worst, sizeof worst);
    qn_comm_broadcast(app->comm, 0, &worst, sizeof worst);
    check->value = worst.value;
    check->limit = worst.limit;
}

static qn_status combine_checks(qn_harness *harness) {
    QN_TRY(qn_entries_agree(harness));
    for (qn_entry *entry = harness->entries; entry; entry = entry->next)
        if (entry->kind == QN_ENTRY_CHECK) keep_worst_of_ranks(&harness->app, entry);
    return QN_OK;
}

static void print_checks(qn_harness *harness) {
    for (const qn_entry *entry = harness->entries; entry; entry = entry->next) {
        if (entry->kind != QN_ENTRY_CHECK) continue;
        qn_print(&harness->app, "CHECK %s %.6g %.6g %s\n", entry->name,
                 isnan(entry->value) ? NAN : entry->value, entry->limit,
                 passes(outcome_of(entry)) ? "PASS" : "FAIL");
        harness->checks++;
    }
}

qn_status qn_require_checks(qn_app *app) {
    qn_harness *harness = qn_harness_of(app);
    QN_TRY(combine_checks(harness));
    for (const qn_entry *entry = harness->entries; entry; entry = entry->next) {
        if (entry->kind != QN_ENTRY_CHECK || passes(outcome_of(entry))) continue;
        print_checks(harness);
        return qn_fail(QN_CHECK_FAILED, "the check %s failed: %g is not within the limit %g",
                       entry->name, isnan(entry->value) ? NAN : entry->value, entry->limit);
    }
    return QN_OK;
}

qn_status qn_report(qn_app *app) {
    qn_harness *harness = qn_harness_of(app);
    QN_TRY(qn_fence(app->exec));
    QN_TRY(qn_require_checks(app));
    if (harness->output) QN_TRY(qn_record_run(harness));
    /* A run of no steps has no rate. */
    for (const qn_entry *entry = harness->entries; entry; entry = entry->next)
        if (entry->kind == QN_ENTRY_FOM && isfinite(entry->value))
            qn_print(app, "FOM %s %.6g %s\n", entry->name, entry->value,
                     qn_buffer_text(&entry->text));
    print_checks(harness);
    qn_entries_clear(harness);
    qn_restart_stop_poll(harness);
    harness->runs++;
    return qn_comm_agree(app->comm, qn_console_status(&harness->console));
}
