#include "fixes/styles.h"

const qn_style md_fix_enforce2d = {0}; /* PLACEHOLDER */
