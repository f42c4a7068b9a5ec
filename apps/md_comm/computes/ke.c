#include "computes/styles.h"

const qn_style md_compute_ke = {0}; /* PLACEHOLDER */
