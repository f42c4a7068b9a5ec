#include "computes/styles.h"

const qn_style md_compute_erotate_sphere = {0}; /* PLACEHOLDER */
