/* The fix styles. Each is a file in this folder. */
#ifndef MD_FIXES_STYLES_H
#define MD_FIXES_STYLES_H

#include "computes/context.h"

#define MD_FIX_STYLES(X) X(md_fix_nve, "nve") X(md_fix_viscous, "viscous")

MD_FIX_STYLES(QN_STYLE_DECLARATION)

#endif
