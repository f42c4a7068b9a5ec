/* The meshes of multigrid's levels, and the ranks that have them.
 *
 * Each coarse level is a hex8 mesh of the same cube. A point smoother leaves an error smooth only
 * along the axes of a node's strongest couplings, so a plane of nodes is dropped only while it is
 * thin beside the thinnest planes of the other axes. Boxes of any size, shape and stretching then
 * coarsen down to 2 x 2 x 2.
 *
 * A level too small to be worth its exchanges is gathered onto fewer ranks, in stages. The meshes
 * are the same on any number of ranks. */
#ifndef FEM_SOLVERS_LEVELS_H
#define FEM_SOLVERS_LEVELS_H

#include "solvers/survey.h"

QN_BEGIN_C

/* The longest axis can be halved 20 times, and the strongest stretching adds fewer levels. */
enum { FEM_MAX_LEVELS = 48 };

/* All zeros is an empty hierarchy. Its layouts point to each other, so it must not be moved. */
typedef struct {
    int levels;
    fem_mesh_layout level[FEM_MAX_LEVELS]; /* the first is a copy of the finest */
    int32_t *ticks[FEM_MAX_LEVELS][3];     /* what their meshes borrow, in host memory */
} fem_hierarchy;

/* Local. The caller frees *hierarchy, even after a failure, which leaves the levels made so far. */
qn_status fem_hierarchy_create(qn_backend backend, const fem_mesh_layout *finest,
                               fem_hierarchy *hierarchy);
void fem_hierarchy_free(fem_hierarchy *hierarchy);

QN_END_C

#endif
