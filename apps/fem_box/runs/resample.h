/* VTK's Lagrange cells have equally spaced nodes, where ours are at the Gauss-Lobatto points. The
 * same polynomials through the former give the same picture. The two differ from order 3 on. */
#ifndef FEM_RUNS_RESAMPLE_H
#define FEM_RUNS_RESAMPLE_H

#include "mesh/space.h"

static inline bool fem_nodes_are_even(int order) {
    return order <= 2;
}

/* Where the node at a place in the whole grid would be, were its element's equally spaced. */
void fem_even_point(const fem_mesh_spec *spec, const int64_t place[3], double point[3]);

/* Local. Replaces one component's values, ghosts included, by those at such points. The field and
 * the lattice's ids are in host memory. */
void fem_resample_evenly(const fem_node_lattice *lattice, qn_f64_1d field);

#endif
