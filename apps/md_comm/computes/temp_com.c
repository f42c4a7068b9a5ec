#include "computes/styles.h"

const qn_style md_compute_temp_com = {0}; /* PLACEHOLDER */
