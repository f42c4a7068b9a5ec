#include "computes/styles.h"

const qn_style md_compute_temp = {0}; /* PLACEHOLDER */
