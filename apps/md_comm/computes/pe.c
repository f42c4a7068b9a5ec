#include "computes/styles.h"

const qn_style md_compute_pe = {0}; /* PLACEHOLDER */
