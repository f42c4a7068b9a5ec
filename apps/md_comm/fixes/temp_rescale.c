#include "fixes/styles.h"

const qn_style md_fix_temp_rescale = {0}; /* PLACEHOLDER */
