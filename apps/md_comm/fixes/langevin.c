#include "fixes/styles.h"

const qn_style md_fix_langevin = {0}; /* PLACEHOLDER */
