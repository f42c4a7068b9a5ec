/* The ways of doing a measurement's work. */
#ifndef QUERN_BENCH_VARIANTS_H
#define QUERN_BENCH_VARIANTS_H

#include "measurement.h"

typedef enum { TUNED, PORTABLE, NATIVE, CUB, VARIANTS } variant;
#define VARIANT_CHOICES "tuned|portable|native|cub"

const char *variant_name(variant which);

/* Refuses a variant that this back end does not have. */
qn_status variant_require(const qn_exec *exec, variant which) QN_MUST_CHECK;

/* NULL if the variant has no form of this measurement. */
trial_step *variant_form(const qn_exec *exec, variant which, const measurement *what);

#endif
