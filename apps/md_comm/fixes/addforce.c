#include "fixes/styles.h"

const qn_style md_fix_addforce = {0}; /* PLACEHOLDER */
