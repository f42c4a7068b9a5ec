#include "fixes/styles.h"

const qn_style md_fix_nve_sphere = {0}; /* PLACEHOLDER */
