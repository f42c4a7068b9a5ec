#include "fixes/styles.h"

const qn_style md_fix_momentum = {0}; /* PLACEHOLDER */
