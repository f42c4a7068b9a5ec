#include "fixes/styles.h"

const qn_style md_fix_setforce = {0}; /* PLACEHOLDER */
