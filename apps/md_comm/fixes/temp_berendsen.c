#include "fixes/styles.h"

const qn_style md_fix_temp_berendsen = {0}; /* PLACEHOLDER */
