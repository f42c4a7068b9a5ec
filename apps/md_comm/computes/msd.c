#include "computes/styles.h"

const qn_style md_compute_msd = {0}; /* PLACEHOLDER */
