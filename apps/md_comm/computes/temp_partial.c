#include "computes/styles.h"

const qn_style md_compute_temp_partial = {0}; /* PLACEHOLDER */
