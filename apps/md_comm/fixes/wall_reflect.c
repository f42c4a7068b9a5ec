#include "fixes/styles.h"

const qn_style md_fix_wall_reflect = {0}; /* PLACEHOLDER */
