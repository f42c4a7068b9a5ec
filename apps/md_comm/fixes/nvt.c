#include "fixes/styles.h"

const qn_style md_fix_nvt = {0}; /* PLACEHOLDER */
