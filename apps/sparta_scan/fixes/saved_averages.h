/* The sums of fix ave/grid in restart files. Those that were read wait in the context until the
 * deck defines their fix again, or takes a step without it. Everything here is collective. */
#ifndef SPARTA_SCAN_FIXES_SAVED_AVERAGES_H
#define SPARTA_SCAN_FIXES_SAVED_AVERAGES_H

#include "fixes/styles.h"

/* A fix ave/grid starts with one of these. */
typedef struct {
    qn_source source;
    sp_cell_field sums;
    char *definition; /* owned; two fixes may share sums only if these are equal */
    int64_t samples, samples_in_window, sampled_age;
} sp_time_sums;

/* Local. Gives them fields of so many columns, or takes over the saved ones of that shape. */
qn_status sp_fit_time_sums(sp_grid_domain *domain, sp_time_sums *item, int sums,
                           int values) QN_MUST_CHECK;

qn_status sp_restart_write_averages(qn_context *context, qn_file *file) QN_MUST_CHECK;

/* After the grid and the clock have been read. */
qn_status sp_restart_read_averages(qn_context *context, const qn_file *file) QN_MUST_CHECK;

/* Gives a new fix the counts that were saved under its ID, and releases their fields, if they have
 * its definition and so many columns of sums and of values. Says so if it must start afresh. */
bool sp_restart_claim_averages(qn_context *context, sp_time_sums *fresh, int sums, int values);

/* Frees those that no fix has claimed, with a warning if `warns`. */
void sp_restart_drop_averages(qn_context *context, bool warns);

#endif
