/* What the computes of energies and stresses share. They rest on the sums that a run makes at steps
 * with output. Functions are local unless they say otherwise. */
#ifndef MD_COMPUTES_TALLIED_H
#define MD_COMPUTES_TALLIED_H

#include "computes/temperature.h"

enum { MD_TERM_KE = 1, MD_TERM_PAIR = 2, MD_TERM_BOND = 4, MD_TERM_FIX = 8 };

typedef struct {
    qn_source source;
    int terms;
    char temperature[QN_NAME_LIMIT]; /* "" for none */
    bool prepared;                   /* a run has kept what each atom's share needs */
} md_tallied_compute;

/* The row of md_tally_each_atom. */
enum { MD_SHARE_ENERGY, MD_SHARE_VIRIAL, MD_SHARE_WIDTH = MD_SHARE_VIRIAL + 6 };

#if QN_PASS_HOST
/* Refuses a value, which messages call `what`, unless the tally is of the atoms as they are. */
qn_status md_require_tally(const qn_context *context, const char *what);

/* Collective. The sum of the scalars of the fixes that have a trait. */
qn_status md_sum_fix_scalars(qn_context *context, int trait, double *sum);

/* Takes the rest of the words, in the manner of args.h. Without any, all terms count. */
int md_arg_terms(qn_args *args, bool stress);

/* Takes the ID of a temperature, or NULL. */
qn_status md_take_stress_temperature(qn_context *context, md_tallied_compute *compute,
                                     qn_args *args);

/* Whether a sum that does not tell pairs from bonds counts. Refuses terms that would need that. */
qn_status md_counts_potential(const qn_context *context, const md_tallied_compute *compute,
                              bool *counts);

/* For values of each atom: the hook of MD_SETUP; and, collective, a new field of rows of shares,
 * which the caller removes. */
qn_status md_ask_for_shares(qn_context *context, void *self);
qn_status md_find_shares(qn_context *context, const md_tallied_compute *compute, qn_f64_2d *shares);
#endif

#endif
