#include "fixes/styles.h"

const qn_style md_fix_indent = {0}; /* PLACEHOLDER */
