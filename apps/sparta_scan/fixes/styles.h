/* The fix styles. Each is a file in this folder. */
#ifndef SPARTA_SCAN_FIXES_STYLES_H
#define SPARTA_SCAN_FIXES_STYLES_H

#include "computes/styles.h"

#define SP_FIX_STYLES(X)                                                                           \
    X(sp_fix_emit_face, "emit/face")                                                               \
    X(sp_fix_emit_face_file, "emit/face/file")                                                     \
    X(sp_fix_emit_surf, "emit/surf")                                                               \
    X(sp_fix_ave_surf, "ave/surf")                                                                 \
    X(sp_fix_ave_time, "ave/time")                                                                 \
    X(sp_fix_grid_check, "grid/check")                                                             \
    X(sp_fix_ave_grid, "ave/grid")                                                                 \
    X(sp_fix_temp_rescale, "temp/rescale")                                                         \
    X(sp_fix_balance, "balance")                                                                   \
    X(sp_fix_halt, "halt")

SP_FIX_STYLES(QN_STYLE_DECLARATION)

#endif
