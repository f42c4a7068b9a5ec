/* Computes, which are evaluated when asked for and kept until the simulation changes, and
 * references to the values of computes, fixes and variables. Evaluating is collective. */
#ifndef SPARTA_SCAN_MEASURE_COMPUTE_H
#define SPARTA_SCAN_MEASURE_COMPUTE_H

#include "fixes/fix.h"
#include "kernels/moments.h"

/* ---- References: c_ID, f_ID[2] or v_name ---- */

enum { REFERENCE_SIZE = NAME_SIZE + 16, REFERENCE_LIMIT = 4096 };

typedef struct {
    char text[REFERENCE_SIZE], name[NAME_SIZE];
    char kind; /* c, f or v; 0 for any other word, which is in `text` */
    int index; /* from 1; 0 if there is none */
} reference;

/* The caller frees `of`. */
typedef struct {
    reference *of;
    int count;
} reference_list;

bool is_reference(const char *word);
qn_status reference_parse(const char *word, reference *parsed) QN_MUST_CHECK;

/* Takes a word and appends it, or all that it stands for if its index is *, M*, *N or M*N. */
qn_status references_take(simulation *sim, qn_args *args, reference_list *list) QN_MUST_CHECK;

/* Refuses a reference that is not to one value for each cell. */
qn_status reference_require_cells(simulation *sim, const reference *wanted) QN_MUST_CHECK;

/* Refuses a fix's averages that are to be read on multiples of `every`, unless they are formed on
 * all of those steps. Accepts any other reference. */
qn_status reference_require_interval(simulation *sim, const reference *wanted,
                                     int64_t every) QN_MUST_CHECK;

/* Borrows the values, until the simulation changes. Inside a run, averages may be read only on the
 * steps on which they are formed; its first and last steps get the latest. */
qn_status reference_cells(simulation *sim, const reference *wanted,
                          qn_const_f64_1d *values) QN_MUST_CHECK;

/* Of the values that reference_cells has just given. */
averages_state reference_averages(simulation *sim, const reference *wanted);

qn_status reference_value(simulation *sim, const reference *wanted, double *value) QN_MUST_CHECK;

/* ---- Moments ---- */

/* Borrows the moments of a mixture's groups, until the simulation changes. */
qn_status mixture_moments(simulation *sim, int mixture_index, cell_field *moments) QN_MUST_CHECK;

/* From moments that are sums over so many samples. */
qn_status form_cell_quantity(simulation *sim, cell_field moments, int group, cell_quantity quantity,
                             int64_t samples, qn_f64_1d values) QN_MUST_CHECK;

/* ---- Computes ---- */

#define COMPUTE_STYLES "temp|grid|thermal/grid|lambda/grid|reduce"

typedef enum { COMPUTE_TEMP, COMPUTE_MOMENTS, COMPUTE_PATHS, COMPUTE_REDUCE } compute_kind;

enum { COMPUTE_VALUE_LIMIT = 32 };

typedef struct {
    named id;
    compute_kind kind;
    int columns; /* values for each cell, or global ones */
    int64_t version;
    bool busy;
    cell_field cells;
    double *globals;
    averages_state averages; /* the worst of its inputs' */

    int mixture, groups;
    int wanted[COMPUTE_VALUE_LIMIT], wanted_count; /* quantities, lengths or a mode */
    reference_list inputs;
} compute;

static inline bool compute_is_per_cell(const compute *item) {
    return item->kind == COMPUTE_MOMENTS || item->kind == COMPUTE_PATHS;
}

qn_status compute_update(simulation *sim, compute *item) QN_MUST_CHECK;

/* Refuses a mixture whose groups are no longer those that something was defined with. */
qn_status require_same_groups(const simulation *sim, int mixture_index, int groups) QN_MUST_CHECK;

/* Takes the name of a group of cells, of which only `all` exists. */
void arg_cell_group(qn_args *args);

qn_status compute_command(void *state, qn_args *args);
qn_status uncompute_command(void *state, qn_args *args);
void computes_destroy(simulation *sim);

#endif
