#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "io/minimd.h"
#include "md.h"

static void set_style(md_thermo *thermo, md_thermo_layout layout, const char *const *keywords) {
    *thermo = (md_thermo){.every = thermo->every, .layout = layout};
    for (; *keywords != NULL; keywords++)
        snprintf(thermo->keyword[thermo->columns++], MD_NAME_LIMIT, "%s", *keywords);
}

static const char *const style_one[] = {"step", "temp", "epair", "emol", "etotal", "press", NULL};
static const char *const style_multi[] = {"etotal", "ke",     "temp", "pe",    "ebond",
                                          "eangle", "edihed", "eimp", "evdwl", "ecoul",
                                          "elong",  "press",  NULL};

void md_thermo_reset(md_thermo *thermo) {
    thermo->every = 0;
    set_style(thermo, MD_LAYOUT_ONE, style_one);
}

static bool is_variable(const char *keyword) {
    return strncmp(keyword, "v_", 2) == 0;
}

static qn_status describe(const char *keyword, md_quantity *quantity) {
    *quantity = (md_quantity){keyword, keyword, false};
    return is_variable(keyword) ? QN_OK : md_find_quantity(keyword, quantity);
}

static qn_status column_of(const md_thermo *thermo, int n, qn_column *column) {
    md_quantity quantity;
    QN_TRY(describe(thermo->keyword[n], &quantity));
    const bool multi = thermo->layout == MD_LAYOUT_MULTI;
    const char *usual =
        quantity.integer ? (multi ? "%14d" : "%10d") : (multi ? "%14.4f" : "% -14.8g");
    *column =
        (qn_column){quantity.heading, md_format_of(&thermo->formats, n, quantity.integer, usual)};
    return QN_OK;
}

bool md_thermo_due(const md_state *md) {
    const int64_t step = md->clock.step, every = md->thermo.every;
    return step == md->run.first_step || step == md->run.last_step ||
           (every > 0 && step % every == 0);
}

qn_status md_begin_thermo(md_state *md) {
    md_thermo *thermo = &md->thermo;
    md->atoms.counted = md->atoms.total;
    if (thermo->layout == MD_LAYOUT_MINIMD) return md_begin_minimd_thermo(md);
    qn_column columns[MD_COLUMN_LIMIT];
    for (int n = 0; n < thermo->columns; n++) {
        QN_TRY(column_of(thermo, n, &columns[n]));
        if (is_variable(thermo->keyword[n]) &&
            !qn_deck_has_variable(md->app->deck, thermo->keyword[n] + 2))
            return qn_fail(QN_BAD_INPUT, "thermo column %s names no variable", thermo->keyword[n]);
    }

    md_print_setup(md);
    return qn_table_open(md->app, "thermo",
                         thermo->layout == MD_LAYOUT_ONE ? QN_TABLE_CENTRED : QN_TABLE_SILENT,
                         columns, thermo->columns, &thermo->table);
}

static qn_status print_lines(md_state *md, const double *values) {
    double seconds;
    QN_TRY(md_thermo_keyword(md, "cpu", &seconds));
    qn_print(md->app, "------------ Step %14" PRId64 " ----- CPU = %12.7g (sec) -------------",
             md->clock.step, seconds);
    for (int n = 0; n < md->thermo.columns; n++) {
        qn_column column;
        char cell[MD_CELL_LIMIT];
        QN_TRY(column_of(&md->thermo, n, &column));
        QN_TRY(qn_format_number(cell, sizeof cell, column.format, values[n]));
        qn_print(md->app, "%s%-8s = %s ", n % 3 == 0 ? "\n" : "", column.heading, cell);
    }
    qn_print(md->app, "\n");
    return QN_OK;
}

qn_status md_print_thermo(md_state *md) {
    const md_thermo *thermo = &md->thermo;
    if (thermo->layout == MD_LAYOUT_MINIMD) return md_print_minimd_thermo(md);
    double values[MD_COLUMN_LIMIT] = {0};
    for (int n = 0; n < thermo->columns; n++) {
        const char *keyword = thermo->keyword[n];
        QN_TRY(is_variable(keyword) ? qn_deck_variable(md->app->deck, keyword + 2, &values[n])
                                    : md_thermo_keyword(md, keyword, &values[n]));
    }
    if (thermo->layout == MD_LAYOUT_MULTI) QN_TRY(print_lines(md, values));
    return qn_table_row(thermo->table, values, NULL);
}

qn_status md_thermo_command(void *state, qn_args *args) {
    ((md_state *)state)->thermo.every = qn_arg_int(args, "thermo interval", 0, MD_COUNT_LIMIT);
    return qn_args_end(args);
}

qn_status md_thermo_style_command(void *state, qn_args *args) {
    md_state *md = state;
    md_thermo *thermo = &md->thermo;
    enum { ONE, MULTI, CUSTOM };
    const int style = qn_arg_choice(args, "thermo style", "one|multi|custom");
    QN_TRY(qn_args_status(args));
    if (thermo->modified)
        qn_warn(md->app, "New thermo_style command, previous thermo_modify settings will be lost");
    set_style(thermo, style == MULTI ? MD_LAYOUT_MULTI : MD_LAYOUT_ONE,
              style == MULTI ? style_multi : style_one);
    if (style != CUSTOM) return QN_OK;

    thermo->columns = qn_args_left(args);
    if (thermo->columns < 1 || thermo->columns > MD_COLUMN_LIMIT)
        return qn_fail(QN_BAD_INPUT, "thermo_style custom takes 1 to %d columns", MD_COLUMN_LIMIT);
    for (int n = 0; n < thermo->columns; n++) {
        md_quantity quantity;
        qn_arg_copy(args, "column", thermo->keyword[n], MD_NAME_LIMIT);
        QN_TRY(qn_args_status(args));
        QN_TRY(describe(thermo->keyword[n], &quantity));
    }
    return QN_OK;
}

qn_status md_thermo_modify_command(void *state, qn_args *args) {
    md_thermo *thermo = &((md_state *)state)->thermo;
    thermo->modified = true;
    do {
        if (qn_arg_is(args, "lost"))
            thermo->lost = qn_arg_choice(args, "rule for lost atoms", "error|warn|ignore");
        else if (qn_arg_is(args, "lost/bond")) /* there are none */
            qn_arg_choice(args, "rule for lost bonds", "error|warn|ignore");
        else if (qn_arg_is(args, "norm"))
            thermo->norm = qn_arg_yes_no(args, "norm") ? MD_NORM_YES : MD_NORM_NO;
        else if (qn_arg_is(args, "flush")) /* every row is flushed anyway */
            qn_arg_yes_no(args, "flush");
        else if (qn_arg_is(args, "line"))
            thermo->layout = qn_arg_choice(args, "line style", "one|multi");
        else if (qn_arg_is(args, "format"))
            md_arg_format(args, thermo->columns, &thermo->formats);
        else
            qn_arg_unknown(args, "keyword");
    } while (qn_args_left(args));
    return qn_args_end(args);
}
