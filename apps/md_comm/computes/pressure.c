#include "computes/styles.h"

const qn_style md_compute_pressure = {0}; /* PLACEHOLDER */
