/* The harness's own state, behind the qn_app that programs see. app.c tells the story of a run. */
#ifndef QUERN_HARNESS_HARNESS_H
#define QUERN_HARNESS_HARNESS_H

#include "deck/interpreter.h"
#include "options.h"

#include <quern/comm.h>
#include <quern/cpus.h>
#include <quern/profilers.h>
#include <quern/report.h>
#include <quern/table.h>

#include <sys/stat.h>
#include <time.h>

enum { QN_LABEL_BYTES = 64 };

typedef enum { QN_ENTRY_PHASE, QN_ENTRY_FOM, QN_ENTRY_CHECK, QN_ENTRY_NOTE } qn_entry_kind;

/* One named thing that the current run has measured or said. */
typedef struct qn_entry {
    struct qn_entry *next; /* in order of first mention */
    qn_entry_kind kind;
    char name[QN_LABEL_BYTES];
    double value, limit; /* of a figure or a check */
    qn_buffer text;      /* a figure's unit, or a note */

    qn_buffer samples; /* a phase's seconds, as doubles */
    double bytes, flops;
    bool running;
    double began;
    qn_traffic traffic_before, traffic; /* the second is summed over the samples */
} qn_entry;

/* How often ranks compare whether a signal has come. */
typedef struct {
    int64_t interval, countdown; /* in calls of qn_obey_stop or qn_stop_requested */
    char phase[QN_LABEL_BYTES];  /* the latest to begin; by name, on which the ranks agree */
    bool app_saves;              /* so a stop must wait until the app asks */
    double latest;
    int64_t commands;
    bool overdue;
} qn_stop_poll;

/* nohup, and a shell's background jobs, have asked to outlive the terminal's signals. */
typedef struct {
    bool hangup, interrupt;
} qn_waived_signals;

typedef struct {
    qn_app app; /* first, so that a qn_app pointer is also one to the harness */
    const qn_program *program;
    qn_options options;
    qn_console console;
    const qn_deck_file *script; /* NULL if a flag replaces the deck */
    void *state;
    bool announced;         /* the header was printed */
    bool started, finished; /* the program's hooks of these names were called */
    time_t start_date;
    double start_seconds;
    qn_cpus cpus; /* where this rank's threads run */
    qn_kernel_timer *timer;
    qn_file *output;
    bool recorded;            /* the record has the tables and variables */
    char kept[QN_PATH_LIMIT]; /* the name that `output` got after a failure, or "" */
    double saving_device_bytes, saving_host_bytes;
    qn_buffer idle_settings; /* those that have been mentioned, between bars */
    struct stat resumed;     /* the restart file that was read last */

    qn_entry *entries;
    qn_status entry_status; /* the first failure of a call that returns nothing */
    qn_buffer entry_fault;
    int64_t runs, checks; /* reported so far */
    qn_table *tables;
    qn_stop_poll stop;
    qn_waived_signals waived;
} qn_harness;

static inline qn_harness *qn_harness_of(qn_app *app) {
    return (qn_harness *)app;
}

/* ---- entries.c ---- */

/* Finds the entry or adds it. NULL after a failure, which qn_entries_status then gives. */
qn_entry *qn_entry_named(qn_harness *harness, qn_entry_kind kind, const char *name);
qn_status qn_entries_status(const qn_harness *harness) QN_MUST_CHECK;

/* Collective. Also fails unless all ranks have the same entries. */
qn_status qn_entries_agree(qn_harness *harness) QN_MUST_CHECK;
void qn_entries_clear(qn_harness *harness);

qn_status qn_check_label(const char *name) QN_MUST_CHECK;

/* ---- phases.c ---- */

static inline int64_t qn_sample_count(const qn_entry *phase) {
    return (int64_t)(phase->samples.length / sizeof(double));
}

/* Collective. Each sample on its slowest rank. The caller frees *seconds. */
qn_status qn_slowest_samples(qn_harness *harness, const qn_entry *phase,
                             double **seconds) QN_MUST_CHECK;

/* ---- table.c ---- */

void qn_tables_print_sweeps(qn_harness *harness);

/* Collective. */
qn_status qn_tables_record(qn_harness *harness) QN_MUST_CHECK;
void qn_tables_free(qn_table *tables);

/* ---- record.c: collective ---- */

/* Enough for the file to tell what it is, should the job be killed. */
qn_status qn_record_start(qn_harness *harness) QN_MUST_CHECK;
qn_status qn_record_run(qn_harness *harness) QN_MUST_CHECK;

/* `message` is "" for a job that has passed. */
qn_status qn_record_finish(qn_harness *harness, qn_status status,
                           const char *message) QN_MUST_CHECK;

/* ---- software.c ---- */

/* Collective. Call it late, when the libraries that load on first use are there. */
qn_status qn_record_software(const qn_harness *harness) QN_MUST_CHECK;

/* ---- ending.c ---- */

/* Collective, wherever the other ranks have got to. Gives the verdict, keeps what a failed job has
 * done, and returns the job's status. */
qn_status qn_end_job(qn_harness *harness, qn_status status);

/* ---- placement.c ---- */

/* Collective. Creates the executor, with this rank's share of the node. */
qn_status qn_place_rank(qn_harness *harness) QN_MUST_CHECK;

/* Local. GPU-aware libraries take the current GPU when they start. */
void qn_choose_gpu_before_mpi(const qn_options *options);

/* Once the rank has its executor. */
qn_status qn_choose_transport(qn_harness *harness) QN_MUST_CHECK;

/* Collective. Warns once if threads have to share cores. */
qn_status qn_check_placement(qn_harness *harness) QN_MUST_CHECK;

/* Adds the set as "0-3,8". */
void qn_describe_cpus(const qn_cpus *cpus, qn_buffer *to);

/* ---- signals.c ---- */

/* Call it before MPI starts, whose libraries install handlers of their own. */
qn_waived_signals qn_read_waived_signals(void);

void qn_catch_signals(qn_harness *harness);

/* Steps may take another time from now on. */
void qn_restart_stop_poll(qn_harness *harness);

/* Collective. The barrier before a phase, which fails if a signal has come. */
qn_status qn_line_up(qn_harness *harness, const qn_entry *phase) QN_MUST_CHECK;

/* ---- profile.c ---- */

/* Adds the sweep table "profile", of rank 0's kernels and copies. */
qn_status qn_tabulate_profile(qn_harness *harness) QN_MUST_CHECK;

/* ---- old_cpu.c ---- */

/* Exits with a message if the CPU lacks instructions that this build uses. It runs before main. */
void qn_require_instructions(void);

#endif
