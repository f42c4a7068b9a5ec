#include "fixes/styles.h"

const qn_style md_fix_freeze = {0}; /* PLACEHOLDER */
