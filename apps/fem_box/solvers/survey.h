/* The lengths of a mesh's edges, from which multigrid chooses its levels and its smoothers. They
 * are measured along a few lines of nodes, so every rank has the same figures without a message. */
#ifndef FEM_SOLVERS_SURVEY_H
#define FEM_SOLVERS_SURVEY_H

#include "mesh/layout.h"

QN_BEGIN_C

typedef struct {
    /* The least and the greatest width of an inner plane of nodes across each axis. */
    double thinnest[3], thickest[3];
    /* The greatest ratio of two edges along the same axis. It is 1 on a uniform mesh. */
    double stretch;
    /* The same for edges between the same two planes, which no choice of planes can even out. It is
     * 1 on a Cartesian mesh. */
    double distortion;
} fem_mesh_survey;

/* Local, as is the next. */
fem_mesh_survey fem_survey_mesh(const fem_mesh_spec *spec);

/* The geometric mean of the shortest edges on the two sides of an inner plane. A node's couplings
 * along the three axes are in proportion to the inverse squares of its planes' widths. */
double fem_plane_width(const fem_mesh_spec *spec, int axis, int64_t plane);

QN_END_C

#endif
