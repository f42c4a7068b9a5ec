#include "computes/styles.h"

const qn_style md_compute_stress_atom = {0}; /* PLACEHOLDER */
