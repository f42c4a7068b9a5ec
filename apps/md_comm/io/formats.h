/* Users' formats: the `format` keyword of thermo_modify and dump_modify. All local. */
#ifndef MD_FORMATS_H
#define MD_FORMATS_H

#include "common.h"

enum { MD_COLUMN_LIMIT = 64, MD_CELL_LIMIT = 512 };

/* In order of precedence; "" is not given. */
typedef struct {
    char column[MD_COLUMN_LIMIT][MD_NAME_LIMIT];
    char integer[MD_NAME_LIMIT], real[MD_NAME_LIMIT];
    char line[MD_COLUMN_LIMIT][MD_NAME_LIMIT];
} md_formats;

/* Takes `none`, or `line`, `int`, `float` or a column's number and then its format. */
void md_arg_format(qn_args *args, int columns, md_formats *formats);

const char *md_format_of(const md_formats *formats, int column, bool integer, const char *usual);

#endif
