/* What a fix ave/grid has gathered, as far as restart files must know it. */
#ifndef SPARTA_SCAN_FIXES_AVE_GRID_H
#define SPARTA_SCAN_FIXES_AVE_GRID_H

#include "fixes/fix.h"

/* A fix of the style AVE_GRID starts with one of these. */
typedef struct {
    fix base;
    char *definition; /* owned; two fixes may share sums only if these are equal */
    int64_t samples, samples_in_window, sampled_age;
} time_sums;

#endif
