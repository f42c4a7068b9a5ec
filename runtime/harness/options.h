/* The command line. */
#ifndef QUERN_HARNESS_OPTIONS_H
#define QUERN_HARNESS_OPTIONS_H

#include "deck/console.h"

#include <quern/app.h>
#include <quern/transport.h>

#include <stdio.h>

/* A -var, or one of the program's own flags. */
typedef struct {
    const qn_flag *flag; /* NULL for -var */
    const char *name;
    const char *const *values;
    int count;
} qn_setting;

/* Texts point into argv. */
typedef struct {
    int argc;
    char **argv;
    const char *deck, *log, *screen, *output, *suffix; /* NULL if not given */
    qn_outlets echo;
    qn_backend backend;
    int variant, repeat;
    char variant_name[64];
    int threads, gpus; /* 0 if not given */
    bool idle_package; /* -pk had settings beside the thread count */
    qn_transport transport;
    enum { QN_AWARE_UNSAID, QN_AWARE_ON, QN_AWARE_OFF } package_aware; /* -pk kokkos gpu/aware */
    bool no_fields, skip_run, profile, gpu_aware_mpi, help, version, deck_replaced;
    qn_setting *settings; /* in the order given */
    int setting_count;
} qn_options;

qn_status qn_options_parse(const qn_program *program, int argc, char **argv,
                           qn_options *options) QN_MUST_CHECK;
void qn_options_free(qn_options *options);

static inline const char *qn_variants_of(const qn_program *program) {
    return program->variants ? program->variants : "portable";
}

void qn_print_usage(const qn_program *program, FILE *to);
void qn_print_help(const qn_program *program, FILE *to);
void qn_print_version(const qn_program *program, FILE *to);

/* ---- The flags that all programs have ---- */

typedef struct qn_flag_reader qn_flag_reader;

typedef struct {
    const char *names;        /* the full one first, as "-in|-i" */
    const char *value, *help; /* a flag without help is accepted, but not listed */
    qn_status (*read)(qn_flag_reader *reader);
} qn_common_flag;

extern const qn_common_flag qn_common_flags[];

#endif
