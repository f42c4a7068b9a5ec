#include "output/stats.h"

#include <quern/table.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure/compute.h"
#include "measure/keywords.h"
#include "step/events.h"

enum { FORMAT_SIZE = 32, COLUMN_LIMIT = 256 };

typedef char format_text[FORMAT_SIZE];

struct stats {
    int64_t every, next;
    reference schedule; /* a variable that gives the next step to print, in place of `every` */
    reference_list columns;
    format_text count_format, real_format, line_format[COLUMN_LIMIT], column_format[COLUMN_LIMIT];
    qn_table *table;
    int64_t row_step;
    double row_seconds;
};

static void forget_formats(struct stats *stats) {
    memset(stats->line_format, 0, sizeof stats->line_format);
    memset(stats->column_format, 0, sizeof stats->column_format);
    stats->count_format[0] = stats->real_format[0] = '\0';
}

qn_status stats_start(simulation *sim) {
    static const char *const defaults[] = {"step", "cpu", "np"};
    QN_TRY(allocate("stats", 1, sizeof *sim->stats, (void **)&sim->stats));
    reference_list *columns = &sim->stats->columns;
    QN_TRY(allocate("stats", QN_COUNT_OF(defaults), sizeof(reference), (void **)&columns->of));
    for (; columns->count < QN_COUNT_OF(defaults); columns->count++) {
        QN_TRY(reference_parse(defaults[columns->count], &columns->of[columns->count]));
    }
    return QN_OK;
}

void stats_destroy(simulation *sim) {
    if (sim->stats) free(sim->stats->columns.of);
    free(sim->stats);
}

static qn_status take_interval(struct stats *stats, qn_args *args) {
    stats->schedule = (reference){0};
    if (strncmp(qn_arg_peek(args, 0), "v_", 2) == 0) {
        return reference_parse(qn_arg_word(args, "variable"), &stats->schedule);
    }
    stats->every = qn_arg_int(args, "stats interval", 0, STEP_LIMIT);
    return qn_args_status(args);
}

qn_status stats_command(void *state, qn_args *args) {
    return take_interval(((simulation *)state)->stats, args);
}

static qn_status describe_column(const struct stats *stats, int n, qn_column *column) {
    const reference *shown = &stats->columns.of[n];
    bool is_count = false;
    column->heading = shown->text;
    if (!shown->kind) QN_TRY(keyword_describe(shown->text, &column->heading, &is_count));
    const char *const formats[] = {stats->column_format[n],
                                   is_count ? stats->count_format : stats->real_format,
                                   stats->line_format[n], is_count ? "%8d" : "%12.8g"};
    for (int choice = QN_COUNT_OF(formats) - 1; choice >= 0; choice--) {
        if (formats[choice][0]) column->format = formats[choice];
    }
    return QN_OK;
}

qn_status stats_style_command(void *state, qn_args *args) {
    simulation *sim = state;
    struct stats *stats = sim->stats;
    stats->columns.count = 0;
    memset(stats->column_format, 0, sizeof stats->column_format);
    do {
        QN_TRY(references_take(sim, args, &stats->columns));
    } while (qn_args_left(args));
    if (stats->columns.count > COLUMN_LIMIT) {
        return qn_args_fail(args, "stats can have at most %d columns", COLUMN_LIMIT);
    }
    qn_column column;
    for (int n = 0; n < stats->columns.count; n++) QN_TRY(describe_column(stats, n, &column));
    return QN_OK;
}

static qn_status set_format(format_text to, const char *format, size_t length) {
    char trial[512];
    if (length >= FORMAT_SIZE) return qn_fail(QN_BAD_INPUT, "the format '%s' is too long", format);
    memcpy(to, format, length);
    to[length] = '\0';
    return qn_format_number(trial, sizeof trial, to, 1);
}

static qn_status take_format(struct stats *stats, qn_args *args) {
    if (qn_arg_is(args, "none")) {
        forget_formats(stats);
        return QN_OK;
    }
    const bool whole_line = qn_arg_is(args, "line");
    char *to = whole_line               ? NULL
               : qn_arg_is(args, "int") ? stats->count_format
               : qn_arg_is(args, "float")
                   ? stats->real_format
                   : stats->column_format[qn_arg_int(args, "column", 1, stats->columns.count) - 1];
    const char *format = qn_arg_word(args, "format");
    QN_TRY(qn_args_status(args));
    if (!whole_line) return set_format(to, format, strlen(format));
    memset(stats->line_format, 0, sizeof stats->line_format);
    for (int n = 0; n < COLUMN_LIMIT && *(format += strspn(format, " ")); n++) {
        const size_t length = strcspn(format, " ");
        QN_TRY(set_format(stats->line_format[n], format, length));
        format += length;
    }
    return QN_OK;
}

qn_status stats_modify_command(void *state, qn_args *args) {
    struct stats *stats = ((simulation *)state)->stats;
    do {
        if (qn_arg_is(args, "flush")) {
            (void)qn_arg_yes_no(args, "flush"); /* every row is flushed anyway */
        } else if (qn_arg_is(args, "format")) {
            QN_TRY(take_format(stats, args));
        } else if (qn_arg_is(args, "every")) {
            QN_TRY(take_interval(stats, args));
        } else {
            qn_arg_unknown(args, "stats_modify keyword");
        }
    } while (qn_args_left(args));
    return qn_args_end(args);
}

double stats_steps_per_second(const simulation *sim) {
    const double seconds = run_seconds(sim) - sim->stats->row_seconds;
    return seconds > 0 ? (double)(sim->step - sim->stats->row_step) / seconds : 0;
}

static qn_status schedule_next_row(simulation *sim) {
    struct stats *stats = sim->stats;
    if (!stats->schedule.kind) {
        stats->next = stats->every ? (sim->step / stats->every + 1) * stats->every : INT64_MAX;
        return QN_OK;
    }
    double next;
    QN_TRY(reference_value(sim, &stats->schedule, &next));
    if (!(next >= (double)sim->step + 1 && next <= (double)STEP_LIMIT)) {
        return qn_fail(QN_BAD_INPUT, "%s gives %g for the next stats row, which is no later step",
                       stats->schedule.text, next);
    }
    stats->next = (int64_t)next;
    return QN_OK;
}

static qn_status evaluate_row(simulation *sim, double *values) {
    struct stats *stats = sim->stats;
    QN_TRY(events_share(sim)); /* so that the clock has waited for the device */
    const double seconds = run_seconds(sim);
    for (int n = 0; n < stats->columns.count; n++) {
        QN_TRY(keyword_value(sim, stats->columns.of[n].text, &values[n]));
    }
    stats->row_step = sim->step;
    stats->row_seconds = seconds;
    return schedule_next_row(sim);
}

qn_status stats_begin_run(simulation *sim) {
    struct stats *stats = sim->stats;
    qn_column columns[COLUMN_LIMIT];
    double values[COLUMN_LIMIT];
    for (int n = 0; n < stats->columns.count; n++) QN_TRY(describe_column(stats, n, &columns[n]));
    stats->row_seconds = 0;
    QN_TRY(evaluate_row(sim, values));
    summarise_memory(sim);
    QN_TRY(qn_table_open(sim->app, "stats", QN_TABLE_PLAIN, columns, stats->columns.count,
                         &stats->table));
    return qn_table_row(stats->table, values, NULL);
}

qn_status stats_end_step(simulation *sim, bool last) {
    sim->run.ending = last;
    if (!last && sim->step < sim->stats->next) return QN_OK;
    double values[COLUMN_LIMIT];
    QN_TRY(evaluate_row(sim, values));
    return qn_table_row(sim->stats->table, values, NULL);
}
