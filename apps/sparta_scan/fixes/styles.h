/* The fix styles. Each is a file in this folder. */
#ifndef SPARTA_SCAN_FIXES_STYLES_H
#define SPARTA_SCAN_FIXES_STYLES_H

#include "computes/styles.h"

#define FIX_STYLES(X)                                                                              \
    X(fix_emit_face, "emit/face")                                                                  \
    X(fix_ave_grid, "ave/grid")                                                                    \
    X(fix_temp_rescale, "temp/rescale")                                                            \
    X(fix_balance, "balance")                                                                      \
    X(fix_halt, "halt")

FIX_STYLES(QN_STYLE_DECLARATION)

#endif
