/* A dump, as its commands (dump_commands.c) and its frames (dump_frames.c) share it. */
#ifndef QUERN_SCRIPT_DUMP_H
#define QUERN_SCRIPT_DUMP_H

#include <string.h>

#include <quern/text_output.h>

#include "parts.h"

typedef struct {
    qn_named id;
    const qn_scope *scope;
    int selection;
    int64_t every, written_age, written_step;
    char name[QN_PATH_LIMIT]; /* as the deck gives it */
    char path[QN_PATH_LIMIT]; /* with the number of this rank's file in place of a % */
    int files, file;
    qn_comm *writers; /* of that file, from the first run on, if the name has a % */
    int digits;       /* of the step that replaces a * in the path */
    bool appends, first_always, has_file;
    bool atom_style, scaled, images; /* LAMMPS's style, whose two settings choose its columns */
    qn_references columns;
    qn_formats formats;
    qn_text_output *output; /* from the first run on, unless each frame has its own file */
} qn_dump;

/* Where a column's values come from: an attribute of the scope, a field, or else a source. */
typedef struct {
    int attribute;
    const qn_field *field;
    const char *format;
    qn_const_f64_1d values;
} qn_dump_column;

/* Local. Looks a column up as things are now, and leaves its values unset. */
qn_status qn_dump_find_column(const qn_script *script, const qn_dump *dump, int n,
                              qn_dump_column *column) QN_MUST_CHECK;

#endif
