/* The values that have names of their own, in stats columns and in formulas. */
#ifndef SPARTA_SCAN_MEASURE_KEYWORDS_H
#define SPARTA_SCAN_MEASURE_KEYWORDS_H

#include "simulation.h"

/* A keyword's heading, which is static, and whether its value is a count. */
qn_status keyword_describe(const char *name, const char **heading, bool *is_count) QN_MUST_CHECK;

/* Collective. The value of a keyword, compute, fix or variable, as qn_language wants it. */
qn_status keyword_value(void *state, const char *name, double *value);

/* Collective. Seconds since the run's loop began, on the slowest rank. */
double run_seconds(const simulation *sim);

#endif
