/* What the files of this folder share. All is local. */
#ifndef QUERN_SCRIPT_PARTS_H
#define QUERN_SCRIPT_PARTS_H

#include <quern/script.h>

/* Takes `none`, or `line`, `int`, `float` or a column's number and then its format. */
void qn_arg_format(const qn_script *script, qn_args *args, int columns, qn_formats *formats);
const char *qn_format_of(const qn_formats *formats, int column, bool integer, const char *usual);

/* One of the script's keywords or the dialect's; or else NULL, with an error message. */
const qn_keyword *qn_find_keyword(const qn_script *script, const char *name);

void qn_sources_clear(qn_script *script);
void qn_dumps_clear(qn_script *script);

/* The fixes' `kept` numbers. Writing is collective, and a failure sticks to the file. Those that
 * were read wait in the script until the next run, for a fix of the same ID and style. */
void qn_kept_numbers_write(const qn_script *script, qn_file *file);
qn_status qn_kept_numbers_read(qn_script *script, const qn_file *file) QN_MUST_CHECK;
void qn_kept_numbers_give_back(qn_source *fix);

/* Makes the field of masks, unless there is one. */
qn_status qn_groups_add_mask(qn_script *script) QN_MUST_CHECK;

/* functions.c. `call` is as "xcm(all,x)". */
qn_status qn_function_value(qn_script *script, const char *call, double *value);

#endif
