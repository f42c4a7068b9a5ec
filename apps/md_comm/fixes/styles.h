/* The fix styles. Each is a file in this folder. */
#ifndef MD_FIXES_STYLES_H
#define MD_FIXES_STYLES_H

#include "computes/context.h"

#define MD_FIX_STYLES(X)                                                                           \
    X(md_fix_addforce, "addforce")                                                                 \
    X(md_fix_aveforce, "aveforce")                                                                 \
    X(md_fix_balance, "balance")                                                                   \
    X(md_fix_enforce2d, "enforce2d")                                                               \
    X(md_fix_freeze, "freeze")                                                                     \
    X(md_fix_gravity, "gravity")                                                                   \
    X(md_fix_indent, "indent")                                                                     \
    X(md_fix_langevin, "langevin")                                                                 \
    X(md_fix_momentum, "momentum")                                                                 \
    X(md_fix_nve, "nve")                                                                           \
    X(md_fix_nve_sphere, "nve/sphere")                                                             \
    X(md_fix_nvt, "nvt")                                                                           \
    X(md_fix_setforce, "setforce")                                                                 \
    X(md_fix_temp_berendsen, "temp/berendsen")                                                     \
    X(md_fix_temp_rescale, "temp/rescale")                                                         \
    X(md_fix_viscous, "viscous")                                                                   \
    X(md_fix_wall_lj93, "wall/lj93")                                                               \
    X(md_fix_wall_reflect, "wall/reflect")

MD_FIX_STYLES(QN_STYLE_DECLARATION)

#endif
