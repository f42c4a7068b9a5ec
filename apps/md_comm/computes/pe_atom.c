#include "computes/styles.h"

const qn_style md_compute_pe_atom = {0}; /* PLACEHOLDER */
