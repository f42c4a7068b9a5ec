#include "fixes/styles.h"

const qn_style md_fix_gravity = {0}; /* PLACEHOLDER */
