#include "computes/styles.h"

const qn_style md_compute_ke_atom = {0}; /* PLACEHOLDER */
