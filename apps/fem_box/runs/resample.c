#include "runs/resample.h"

#include "basis/tensor_basis.h"
#include "mesh/points.h"

void fem_even_point(const fem_mesh_spec *spec, const int64_t place[3], double point[3]) {
    if (fem_nodes_are_even(spec->order) && !fem_mesh_is_skewed(spec)) {
        for (int axis = 0; axis < 3; axis++)
            point[axis] = fem_mesh_coordinate(spec, axis, place[axis]);
        return;
    }
    fem_node_plane planes[3];
    for (int axis = 0; axis < 3; axis++) {
        const int64_t vertex = place[axis] / spec->order;
        const double t = (double)(place[axis] % spec->order) / spec->order;
        const fem_node_plane low = fem_vertex_plane(spec, axis, vertex);
        const fem_node_plane high = fem_vertex_plane(spec, axis, vertex + 1);
        planes[axis] = (fem_node_plane){low.at + t * (high.at - low.at),
                                        low.towards + t * (high.towards - low.towards)};
        point[axis] = fem_planes_meet(planes, axis);
    }
}

static fem_basis_matrix values_at_even_points(int order) {
    fem_basis_matrix values = {0};
    for (int step = 0; step <= order; step++) {
        for (int node = 0; node <= order; node++) {
            const double t = (double)step / order, own = fem_lobatto_point(order, node);
            double value = 1;
            for (int other = 0; other <= order; other++) {
                const double root = fem_lobatto_point(order, other);
                if (other != node) value *= (t - root) / (own - root);
            }
            values.of[step][node] = value;
        }
    }
    return values;
}

/* An element's nodes along an axis from `first`. The ends stay, so the next element is not upset.
 */
static void resample_line(const fem_node_lattice *lattice, const fem_basis_matrix *values,
                          const int64_t first[3], int axis, qn_f64_1d field) {
    const int order = lattice->order;
    int64_t index[FEM_MAX_NODES_1D], at[3] = {first[0], first[1], first[2]};
    double nodal[FEM_MAX_NODES_1D];
    for (int node = 0; node <= order; node++, at[axis]++) {
        index[node] = fem_node_index(lattice, at[0], at[1], at[2]);
        nodal[node] = qn_at(field, index[node]);
    }
    for (int step = 1; step < order; step++) {
        double sum = 0;
        for (int node = 0; node <= order; node++) sum += values->of[step][node] * nodal[node];
        qn_at(field, index[step]) = sum;
    }
}

void fem_resample_evenly(const fem_node_lattice *lattice, qn_f64_1d field) {
    const fem_basis_matrix values = values_at_even_points(lattice->order);
    for (int axis = 0; axis < 3; axis++) {
        qn_box firsts = lattice->used;
        int64_t stride[3] = {1, 1, 1}, at[3];
        firsts.hi[axis] -= lattice->order;
        stride[axis] = lattice->order;
        for (at[2] = firsts.lo[2]; at[2] < firsts.hi[2]; at[2] += stride[2])
            for (at[1] = firsts.lo[1]; at[1] < firsts.hi[1]; at[1] += stride[1])
                for (at[0] = firsts.lo[0]; at[0] < firsts.hi[0]; at[0] += stride[0])
                    resample_line(lattice, &values, at, axis, field);
    }
}
