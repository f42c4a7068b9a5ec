/* What most fixes have in common: the options of fix_modify, and numbers that change in a run. */
#ifndef MD_FIXES_FIX_H
#define MD_FIXES_FIX_H

#include "computes/temperature.h"

/* The start of every fix that has any traits. */
typedef struct {
    qn_source source;
    char temperature[QN_NAME_LIMIT]; /* the ID of a thermostat's compute */
    md_entry latest;                 /* as of the last md_settle_ledger */
} md_fix;

/* A number, or an equal-style variable that is evaluated at each use. */
typedef struct {
    double value;
    char variable[QN_NAME_LIMIT];
} md_number;

/* A thermostat's `T0 T1`, of which the first may be a variable that replaces the ramp. */
typedef struct {
    md_number from;
    double to;
} md_target_temperature;

#if QN_PASS_HOST
/* In `define`. Gives the fix MD_TAKES_TEMPERATURE, and a compute ID_temp of its group. */
qn_status md_take_temperature(qn_context *context, md_fix *fix);

/* Local. In the manner of args.h. A plain number is multiplied by `scale`; a variable is not. */
md_number md_arg_number(qn_args *args, const char *what, double scale);
md_target_temperature md_arg_target(qn_args *args);

qn_status md_number_now(const qn_context *context, const md_number *number, double *value);

/* Also notes the target for the audit, whose limit grows with it. */
qn_status md_target_now(const qn_context *context, const md_target_temperature *target,
                        double *temperature);
#endif

#endif
