/* The solution of miniFE's problem, by separation of variables. */
#ifndef FEM_RUNS_SERIES_H
#define FEM_RUNS_SERIES_H

#include "mesh/layout.h"

/* Accurate to about 1e-12 at points that are 0.1 or more from the faces. */
double fem_minife_series(double x, double y, double z);

/* The nodes at which to compare a solution with it: the centre, corners, edges and faces of those
 * in [0.3, 0.7]^3. The error grows without bound towards the jump in the boundary values. */
enum { FEM_SERIES_PROBES = 27 };
void fem_series_probe(const fem_mesh_spec *mesh, int probe, int64_t node[3]);

#endif
