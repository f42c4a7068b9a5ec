#include "fixes/styles.h"

const qn_style md_fix_balance = {0}; /* PLACEHOLDER */
