/* LAMMPS's text dumps, `atom` and `custom`. Rows are always in ID order. */
#ifndef MD_DUMP_H
#define MD_DUMP_H

#include <quern/text.h>
#include <quern/text_output.h>

#include "io/formats.h"

enum { MD_DUMP_LIMIT = 16 };

typedef struct {
    char name[MD_NAME_LIMIT], path[QN_PATH_LIMIT];
    int64_t every, last_step;
    bool custom, scaled, images, append;
    int pad; /* digits of the step that replaces a * in the path */
    int columns, column[MD_COLUMN_LIMIT];
    md_formats formats;
    qn_text_output *output; /* from the first run on, unless each has its own file */
} md_dump;

typedef struct {
    int count;
    md_dump dump[MD_DUMP_LIMIT];
} md_dumps;

/* All local. */
void md_dumps_close(md_dumps *dumps);
void md_forget_dumped_steps(md_dumps *dumps);
bool md_dumps_due(const md_state *md);

/* Before a run. Makes the files of new dumps, even of those that will get no frame. */
qn_status md_open_dumps(md_state *md);

/* Writes those that are due. */
qn_status md_write_dumps(md_state *md);

qn_status md_dump_command(void *state, qn_args *args);
qn_status md_dump_modify_command(void *state, qn_args *args);
qn_status md_undump_command(void *state, qn_args *args);

#endif
