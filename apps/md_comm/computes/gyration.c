#include "computes/styles.h"

const qn_style md_compute_gyration = {0}; /* PLACEHOLDER */
