/* The harness: everything that the programs' contract asks for (docs/running.md).
 *
 *     int main(int argc, char **argv) {
 *         const qn_program program = {
 *             .name = "heat", .summary = "Heat flow in a box", .variants = "tuned|portable",
 *             .language = {.commands = heat_commands},
 *             .state_bytes = sizeof(heat), .start = heat_start, .finish = heat_write_fields};
 *         return qn_app_main(&program, argc, argv);
 *     }
 *
 * To fail, on one rank or on all, return a status from a command or a hook: the harness prints one
 * message and ends every rank. Do not make collective calls on the way out. */
#ifndef QUERN_APP_H
#define QUERN_APP_H

#include <quern/deck.h>
#include <quern/exec.h>

QN_BEGIN_C

typedef struct qn_file qn_file;

/* What a running program works with. The harness owns it all; apps only read the fields. */
typedef struct qn_app {
    qn_exec *exec;
    qn_comm *comm; /* all ranks */
    qn_deck *deck;
    int rank, ranks;
    int variant; /* index in the program's `variants` */
    const char *variant_name;
    int repeat;         /* --repeat, or else the program's default_repeat */
    bool skip_run;      /* -skiprun: set runs up, but take no steps */
    qn_file *fields;    /* the open --output file (file.h); NULL without one, or with --no-fields */
    const char *suffix; /* from -sf, or NULL */
} qn_app;

/* A flag of one program's own, with one value. `run` is called after `start`. */
typedef struct {
    const char *name, *value, *help; /* "--minimd", "FILE", "run a miniMD input file" */
    qn_status (*run)(void *state, const char *value);
    bool replaces_deck; /* when the flag is given, no deck is read */
} qn_flag;

typedef struct {
    const char *name, *summary;
    const char *variants; /* as "tuned|portable|blas"; the first is the default */
    qn_language language;
    const qn_flag *flags;        /* optional; ends with {0} */
    const char *default_log;     /* as "log.lammps"; NULL for none */
    int default_repeat;          /* 0 means 1 */
    bool stops_on_signal;        /* see qn_obey_stop; otherwise signals kill it as usual */
    bool finishes_after_failure; /* `finish` is also called after a stop or an error */
    const char *first_line;      /* optional: what a peer's log parsers expect before the header */
    bool prints_wall_time;       /* LAMMPS's "Total wall time" line, after success only */

    /* The harness allocates the app's state, zeroed, and passes it to commands and hooks. All hooks
     * are optional. */
    size_t state_bytes;
    qn_status (*start)(void *state, qn_app *app); /* before the deck: keep `app`, set defaults */

    /* After a good deck: write to app->fields. After a failure, on all ranks or none, it must write
     * only what is whole, such as the results of the last run that ended. */
    qn_status (*finish)(void *state);

    /* Frees what the state holds, after `start` was called, even if it or a command failed. All
     * ranks call it or none does. Views are freed with the executor anyway. */
    void (*destroy)(void *state);

    const char *version; /* optional: the program's own, for --version and the record */
} qn_program;

/* Runs the program from MPI's start to its end, and returns the exit status. */
int qn_app_main(const qn_program *program, int argc, char **argv);

/* To the screen and the log, on rank 0; other ranks' calls do nothing. qn_print adds no newline.
 * qn_warn writes one whole line, "WARNING: ...". */
void qn_print(qn_app *app, const char *format, ...) QN_PRINTF_LIKE(2, 3);
void qn_warn(qn_app *app, const char *format, ...) QN_PRINTF_LIKE(2, 3);

/* Local. Says, once in a job, that a setting which changes a peer's speed changes nothing here. */
void qn_mention_no_effect(qn_app *app, const char *setting, const char *why);

/* Collective. Refuses, with the memory needed and available, a problem for which this rank is about
 * to allocate so many more bytes. It adds up the ranks that share a node or a GPU, and counts
 * device bytes as host bytes on CPU back ends. Sizes are doubles so that they cannot overflow. */
qn_status qn_require_memory(qn_app *app, const char *what, double device_bytes,
                            double host_bytes) QN_MUST_CHECK;

/* Local. What writing this rank's results or restart file will take. From now on qn_require_memory
 * keeps that free, beside the buffers that any file needs. */
void qn_keep_memory_for_saving(qn_app *app, double device_bytes, double host_bytes);

/* Collective; call it in every long loop. Fails with QN_STOPPED on all ranks at the same call, soon
 * after any of them gets SIGTERM, SIGUSR1, SIGINT, SIGHUP, SIGXCPU or SIGPIPE. It communicates only
 * about 20 times a second. qn_phase_begin does the same, unless qn_stop_requested is in use. */
qn_status qn_obey_stop(qn_app *app) QN_MUST_CHECK;

/* The same for a program with a state to save: it sets *stop. The app then writes its restart file
 * (checkpoint.h) and returns qn_fail(QN_STOPPED, ...). */
qn_status qn_stop_requested(qn_app *app, bool *stop) QN_MUST_CHECK;

QN_END_C

#endif
