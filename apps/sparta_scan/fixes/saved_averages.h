/* The sums of the averaging fixes, and their place in restart files. Those that were read wait in
 * the context until the deck defines their fix again, or takes a step without it. Everything here
 * is collective. */
#ifndef SPARTA_SCAN_FIXES_SAVED_AVERAGES_H
#define SPARTA_SCAN_FIXES_SAVED_AVERAGES_H

#include "fixes/styles.h"

enum { SP_GLOBAL_SUM_LIMIT = 1 << 24 };

/* An averaging fix starts with one of these. Its sums are a field of its scope, or else `globals`.
 */
typedef struct {
    qn_source source;
    int64_t every, repeat;
    sp_cell_field sums;
    double *globals; /* owned */
    int64_t global_count;
    char *definition; /* owned; two fixes may share sums only if these are equal */
    int64_t samples, samples_in_window, sampled_age;
    int64_t layout; /* the version of the cells or the elements that the sums are for */
} sp_time_sums;

/* Local. Takes Nevery, Nrepeat, Nfreq and the inputs. */
qn_status sp_take_schedule(qn_script *script, qn_args *args, sp_time_sums *item) QN_MUST_CHECK;

/* Local. A window is Nrepeat samples that end on a multiple of Nfreq. One that began before the fix
 * did, or that reset_timestep broke, gives no average. Gives the place in its window of the sample
 * that is due now, or -1. */
int64_t sp_sample_due(const qn_clock *clock, sp_time_sums *item);
void sp_count_sample(const qn_clock *clock, sp_time_sums *item);

/* Local. Whether this step ends a window that has given no average. */
bool sp_window_is_lost(const qn_clock *clock, const sp_time_sums *item);

/* Local. Whether a fix's cells or elements have changed since its sums were fitted to them. */
bool sp_items_have_changed(const qn_context *context, const sp_time_sums *item);

/* Local. Takes their averages from a scope's fixes whose items have changed. */
qn_status sp_void_outdated_averages(qn_context *context, const qn_scope *scope) QN_MUST_CHECK;

/* Local. Gives the fix's values as zeros or as NaN. */
qn_status sp_mark_unformed(qn_context *context, qn_source *fix, qn_averages state) QN_MUST_CHECK;

/* Local. Gives them fields of so many columns, or takes over the saved ones of that shape. */
qn_status sp_fit_time_sums(const qn_context *context, sp_time_sums *item, int sums,
                           int values) QN_MUST_CHECK;

/* Local. Frees all but the source's own. */
void sp_free_time_sums(sp_time_sums *item);

qn_status sp_restart_write_averages(qn_context *context, qn_file *file) QN_MUST_CHECK;

/* After the grid and the clock have been read. */
qn_status sp_restart_read_averages(qn_context *context, const qn_file *file) QN_MUST_CHECK;

/* Gives a new fix the counts that were saved under its ID, and releases their fields or copies
 * their globals, if they have its definition and so many columns of sums and of values. Says so if
 * it must start afresh. */
bool sp_restart_claim_averages(qn_context *context, sp_time_sums *fresh, int sums, int values);

/* Frees those that no fix has claimed, with a warning if `warns`. */
void sp_restart_drop_averages(qn_context *context, bool warns);

#endif
