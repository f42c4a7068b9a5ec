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

/* Makes the field of masks, unless there is one. */
qn_status qn_groups_add_mask(qn_script *script) QN_MUST_CHECK;

#endif
