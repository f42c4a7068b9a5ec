#include "io/formats.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void keep_format(qn_args *args, const char *text, size_t length, char *format) {
    char cell[MD_CELL_LIMIT];
    snprintf(format, MD_NAME_LIMIT, "%.*s", (int)length, text);
    if (length >= MD_NAME_LIMIT)
        qn_args_fail(args, "a format can have at most %d characters", MD_NAME_LIMIT - 1);
    else if (qn_format_number(cell, sizeof cell, format, 0) != QN_OK)
        qn_args_fail(args, "%s", qn_error_message());
}

static void read_line(qn_args *args, int columns, md_formats *formats) {
    const char *rest = qn_arg_word(args, "line format");
    for (int n = 0; n < columns; n++) {
        rest += strspn(rest, " \t");
        const size_t length = strcspn(rest, " \t");
        if (length == 0)
            qn_args_fail(args, "the line format needs a word for each of %d columns", columns);
        keep_format(args, rest, length, formats->line[n]);
        rest += length;
    }
}

void md_arg_format(qn_args *args, int columns, md_formats *formats) {
    char *format = NULL;
    if (isdigit((unsigned char)*qn_arg_peek(args, 0)))
        format = formats->column[qn_arg_int(args, "column", 1, columns) - 1];
    else if (qn_arg_is(args, "int"))
        format = formats->integer;
    else if (qn_arg_is(args, "float"))
        format = formats->real;
    else if (qn_arg_is(args, "line"))
        read_line(args, columns, formats);
    else if (qn_arg_is(args, "none"))
        memset(formats, 0, sizeof *formats);
    else
        qn_arg_unknown(args, "kind of format");
    if (format == NULL) return;
    const char *text = qn_arg_word(args, "format");
    keep_format(args, text, strlen(text), format);
}

const char *md_format_of(const md_formats *formats, int column, bool integer, const char *usual) {
    const char *of_kind = integer ? formats->integer : formats->real;
    if (*formats->column[column]) return formats->column[column];
    if (*of_kind) return of_kind;
    return *formats->line[column] ? formats->line[column] : usual;
}
