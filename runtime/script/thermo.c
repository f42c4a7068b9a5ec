/* The table that a run prints as it goes: its columns, its schedule and its rows. */
#include <stdio.h>
#include <string.h>

#include "parts.h"

qn_status qn_thermo_interval_command(void *state, qn_args *args) {
    qn_script *script = state;
    qn_thermo *thermo = &script->thermo;
    thermo->schedule = (qn_reference){0};
    if (strncmp(qn_arg_peek(args, 0), "v_", 2) == 0)
        return qn_reference_parse(qn_arg_word(args, "variable"), &thermo->schedule);
    thermo->every = qn_arg_steps(script, args, "interval", 0);
    return qn_args_status(args);
}

static qn_references *empty_columns(qn_thermo *thermo) {
    memset(thermo->formats.column, 0, sizeof thermo->formats.column);
    thermo->columns.count = 0;
    return &thermo->columns;
}

qn_status qn_thermo_take_columns(qn_script *script, qn_args *args) {
    qn_references *columns = empty_columns(&script->thermo);
    QN_TRY(qn_references_take_all(script, args, columns));
    if (columns->count > QN_TABLE_COLUMN_LIMIT)
        return qn_fail(QN_BAD_INPUT, "%s can have at most %d columns", script->dialect->table_name,
                       QN_TABLE_COLUMN_LIMIT);
    for (int n = 0; n < columns->count; n++)
        if (!columns->of[n].kind && !qn_find_keyword(script, columns->of[n].text))
            return QN_BAD_INPUT;
    return QN_OK;
}

qn_status qn_thermo_set_columns(qn_script *script, const char *words) {
    qn_references *columns = empty_columns(&script->thermo);
    char word[QN_NAME_LIMIT];
    for (int length; sscanf(words, "%63s%n", word, &length) == 1; words += length)
        QN_TRY(qn_references_add(columns, word));
    return QN_OK;
}

qn_status qn_thermo_take_keyword(qn_script *script, qn_args *args) {
    if (qn_arg_is(args, "every")) return qn_thermo_interval_command(script, args);
    if (qn_arg_is(args, "flush")) /* every row is flushed anyway */
        qn_arg_yes_no(args, "flush");
    else if (qn_arg_is(args, "format"))
        qn_arg_format(script, args, script->thermo.columns.count, &script->thermo.formats);
    else
        qn_arg_unknown(args, "keyword");
    return qn_args_status(args);
}

qn_status qn_thermo_open(qn_script *script, qn_table_style style, const char *integer_format,
                         const char *real_format) {
    qn_thermo *thermo = &script->thermo;
    for (int n = 0; n < thermo->columns.count; n++) {
        const qn_reference *column = &thermo->columns.of[n];
        const qn_keyword *key = column->kind ? NULL : qn_find_keyword(script, column->text);
        const bool integer = key && key->flags & QN_KEYWORD_INTEGER;
        const char *usual = integer ? integer_format : real_format;
        thermo->shown[n] = (qn_column){.heading = key ? key->heading : column->text,
                                       .format = qn_format_of(&thermo->formats, n, integer, usual)};
    }
    return qn_table_open(script->app, script->dialect->table_name, style, thermo->shown,
                         thermo->columns.count, &thermo->table);
}

static qn_status schedule_next_row(qn_script *script) {
    qn_thermo *thermo = &script->thermo;
    const int64_t step = script->clock.step;
    if (!thermo->schedule.kind) {
        thermo->next = thermo->every ? (step / thermo->every + 1) * thermo->every : INT64_MAX;
        return QN_OK;
    }
    double next;
    QN_TRY(qn_reference_value(script, &thermo->schedule, &next));
    if (!(next >= (double)step + 1 && next <= (double)script->dialect->step_limit))
        return qn_fail(QN_BAD_INPUT, "%s gives %g for the next %s row, which is no later step",
                       thermo->schedule.text, next, script->dialect->table_name);
    thermo->next = (int64_t)next;
    return QN_OK;
}

qn_status qn_thermo_evaluate(qn_script *script) {
    qn_thermo *thermo = &script->thermo;
    const double seconds = qn_run_seconds(script);
    if (script->clock.age == script->run.first_age) thermo->row_seconds = 0;
    for (int n = 0; n < thermo->columns.count; n++)
        QN_TRY(qn_keyword_value(script, thermo->columns.of[n].text, &thermo->row[n]));
    thermo->row_step = script->clock.step;
    thermo->row_seconds = seconds;
    return schedule_next_row(script);
}
