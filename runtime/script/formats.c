/* Users' formats: the `format` keyword of the table's and the dumps' modifying commands. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "parts.h"

static void keep_format(qn_args *args, const char *text, size_t length, char *format) {
    char cell[QN_CELL_LIMIT];
    snprintf(format, QN_NAME_LIMIT, "%.*s", (int)length, text);
    if (length >= QN_NAME_LIMIT)
        qn_args_fail(args, "a format can have at most %d characters", QN_NAME_LIMIT - 1);
    else if (qn_format_number(cell, sizeof cell, format, 0) != QN_OK)
        qn_args_fail(args, "%s", qn_error_message());
}

/* SPARTA keeps a line's formats for later columns, and lets it be short. */
static void read_line(const qn_script *script, qn_args *args, int columns, qn_formats *formats) {
    const char *rest = qn_arg_word(args, "line format");
    const bool lammps = qn_speaks_lammps(script);
    memset(formats->line, 0, sizeof formats->line);
    for (int n = 0; n < (lammps ? columns : QN_TABLE_COLUMN_LIMIT); n++) {
        rest += strspn(rest, " \t");
        const size_t length = strcspn(rest, " \t");
        if (length > 0)
            keep_format(args, rest, length, formats->line[n]);
        else if (lammps)
            qn_args_fail(args, "the line format needs a word for each of %d columns", columns);
        rest += length;
    }
}

void qn_arg_format(const qn_script *script, qn_args *args, int columns, qn_formats *formats) {
    char *format = NULL;
    columns = QN_MIN(columns, QN_TABLE_COLUMN_LIMIT);
    if (isdigit((unsigned char)*qn_arg_peek(args, 0)))
        format = formats->column[qn_arg_int(args, "column", 1, columns) - 1];
    else if (qn_arg_is(args, "int"))
        format = formats->integer;
    else if (qn_arg_is(args, "float"))
        format = formats->real;
    else if (qn_arg_is(args, "line"))
        read_line(script, args, columns, formats);
    else if (qn_arg_is(args, "none"))
        memset(formats, 0, sizeof *formats);
    else
        qn_arg_unknown(args, "kind of format");
    if (!format) return;
    const char *text = qn_arg_word(args, "format");
    keep_format(args, text, strlen(text), format);
}

const char *qn_format_of(const qn_formats *formats, int column, bool integer, const char *usual) {
    const char *of_kind = integer ? formats->integer : formats->real;
    const bool has_own = column < QN_TABLE_COLUMN_LIMIT;
    if (has_own && *formats->column[column]) return formats->column[column];
    if (*of_kind) return of_kind;
    return has_own && *formats->line[column] ? formats->line[column] : usual;
}
