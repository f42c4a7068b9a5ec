#include "computes/styles.h"

const qn_style md_compute_com = {0}; /* PLACEHOLDER */
