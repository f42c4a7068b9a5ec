/* When a time loop writes restart files and under what names, as LAMMPS and SPARTA do it. All is
 * collective. */
#ifndef QUERN_CHECKPOINT_H
#define QUERN_CHECKPOINT_H

#include <quern/app.h>
#include <quern/file.h>

QN_BEGIN_C

/* The role of restart files, for a qn_file_word. */
#define QN_RESTART_ROLE "restart file"

/* All zeros is no schedule. */
typedef struct {
    int64_t every;
    char name[2][QN_PATH_LIMIT]; /* a second one alternates with the first */
    int turn;
} qn_checkpoints;

/* Writes the program's restart file. All ranks must get the same status. */
typedef qn_status qn_restart_writer(void *state, const char *path);

/* The words of `restart N [FILE [FILE]]`. With N = 0, a name serves for a stop alone. */
qn_status qn_checkpoints_read(qn_app *app, qn_checkpoints *schedule, qn_args *args) QN_MUST_CHECK;

/* Local. */
static inline bool qn_checkpoint_due(const qn_checkpoints *schedule, int64_t step) {
    return schedule->every > 0 && step % schedule->every == 0;
}

/* Writes the schedule's next file. */
qn_status qn_checkpoint_write(qn_checkpoints *schedule, int64_t step, qn_restart_writer *write,
                              void *state) QN_MUST_CHECK;

/* Writes the file of a job that a signal has stopped, and gives its name. That is the schedule's,
 * or else PROGRAM.restart unless another job has that. If the folder cannot be written, it tries
 * those of --output and of the log, then HOME and TMPDIR. */
qn_status qn_checkpoint_at_stop(qn_app *app, qn_checkpoints *schedule, int64_t step,
                                qn_restart_writer *write, void *state,
                                char path[QN_PATH_LIMIT]) QN_MUST_CHECK;

/* Finds one of this program's restart files and opens it, as qn_restart_open_together does. A * in
 * the name stands for the largest step that has a file. The caller closes *file, best by
 * qn_file_close_together. */
qn_status qn_checkpoint_open(qn_app *app, const char *name, int newest_version,
                             qn_file **file) QN_MUST_CHECK;

QN_END_C

#endif
