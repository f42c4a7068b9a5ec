/* Flat walls that are parallel to faces of the box. */
#ifndef MD_FIXES_WALLS_H
#define MD_FIXES_WALLS_H

#include "fixes/gains.h"

/* In the order of the command. */
typedef struct {
    int count, face[6];
    md_number position[6];
    double unit[6]; /* which multiplies a variable too */
} md_walls;

/* One of them at one step. */
typedef struct {
    int axis;
    double position, inwards; /* the second is 1 or -1 */
} md_wall;

QN_INLINE double md_wall_distance(const md_wall *wall, const md_atom_arrays *atoms, int64_t i) {
    return wall->inwards * (qn_at(atoms->x, i, wall->axis) - wall->position);
}

#if QN_PASS_HOST
/* Both local, and in the manner of args.h. The first takes `FACE POSITION` if that is next. The
 * second takes the keywords that follow the walls, of which `pbc` is only for those that push. */
bool md_arg_wall(const md_system *sys, qn_args *args, md_walls *walls);
void md_arg_wall_keywords(const md_system *sys, qn_args *args, bool push, md_walls *walls);

qn_status md_walls_now(const qn_context *context, const md_walls *walls, md_wall now[6]);
#endif

#endif
