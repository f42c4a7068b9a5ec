/* The file of a text dump, whose frames are in the form that LAMMPS and SPARTA share. */
#ifndef QUERN_DUMP_FILE_H
#define QUERN_DUMP_FILE_H

#include <quern/app.h>

QN_BEGIN_C

/* Collective. Makes the file ready for frames from `step` on to be appended. It is emptied, unless
 * the job `continues` from a restart file. Then its whole frames up to `step` stay, if they begin
 * earlier and have this `heading` ("ITEM: ATOMS ..."); the rest moves to a file of its own, which
 * is named in a warning. *has_step tells whether the frame of `step` is there. */
qn_status qn_dump_file_prepare(qn_app *app, const char *path, const char *heading, int64_t step,
                               bool continues, bool *has_step) QN_MUST_CHECK;

/* Collective. The same for a dump in `files` files, whose numbers take the place of the % in
 * `name`. Each is prepared by the one rank that gives it as `mine`, and the other ranks give -1.
 * Further files, which an earlier job may have had, are cut too. The frame of `step` stays in all
 * or none. */
qn_status qn_dump_files_prepare(qn_app *app, const char *name, int files, int mine,
                                const char *heading, int64_t step, bool continues,
                                bool *has_step) QN_MUST_CHECK;

/* Local. Puts a file's number in place of the first % in a dump's name, if it has one. */
qn_status qn_path_of_file(const char *name, int number, char *path, size_t size) QN_MUST_CHECK;

/* Local. Whether two names are those of one file that exists. */
bool qn_same_file(const char *a, const char *b);

QN_END_C

#endif
