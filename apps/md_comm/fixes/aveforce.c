#include "fixes/styles.h"

const qn_style md_fix_aveforce = {0}; /* PLACEHOLDER */
