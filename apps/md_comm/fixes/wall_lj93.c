#include "fixes/styles.h"

const qn_style md_fix_wall_lj93 = {0}; /* PLACEHOLDER */
