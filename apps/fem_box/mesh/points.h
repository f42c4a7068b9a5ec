/* Where the nodes of a mesh are.
 *
 * The Kershaw map (Kershaw, 1981, in CEED's form) crowds the planes of y and z towards one side
 * or the other, and changes between the two along x. It moves the vertices, and the elements stay
 * trilinear. */
#ifndef FEM_MESH_POINTS_H
#define FEM_MESH_POINTS_H

#include <math.h>

#include "mesh/element.h"
#include "mesh/layout.h"

QN_INLINE bool fem_mesh_is_skewed(const fem_mesh_spec *spec) {
    return spec->kershaw > 0 && spec->kershaw < 1;
}

QN_INLINE bool fem_mesh_has_bubble(const fem_mesh_spec *spec) {
    return spec->bubble[0] != 0 || spec->bubble[1] != 0 || spec->bubble[2] != 0;
}

/* A plane of nodes. Across y or z it lies between two extremes, at a share of the way that the
 * plane across x gives. */
typedef struct {
    double at;
    double towards; /* across x, that share; across y and z, the way to the other extreme */
} fem_node_plane;

QN_INLINE double fem_kershaw_crowded(double epsilon, double s) {
    return s <= 0.5 ? (2 - epsilon) * s : 1 + epsilon * (s - 1);
}

QN_INLINE fem_node_plane fem_vertex_plane(const fem_mesh_spec *spec, int axis, int64_t vertex) {
    const double s = fem_mesh_fraction(spec, axis, spec->order * vertex), sixths = 6 * s;
    fem_node_plane plane = {s, 0};
    if (!fem_mesh_is_skewed(spec)) return plane;
    if (axis == 0) {
        plane.towards = sixths < 2   ? fmax(sixths - 1, 0.0)
                        : sixths < 4 ? (4 - sixths) / 2
                                     : fmin(sixths - 4, 1.0);
    } else {
        plane.at = 1 - fem_kershaw_crowded(spec->kershaw, 1 - s);
        plane.towards = fem_kershaw_crowded(spec->kershaw, s) - plane.at;
    }
    return plane;
}

QN_INLINE fem_node_plane fem_mesh_plane(const fem_mesh_spec *spec, int axis, int64_t node) {
    if (spec->order <= FEM_MAX_ORDER && !fem_mesh_is_skewed(spec)) {
        const fem_node_plane plane = {fem_mesh_coordinate(spec, axis, node), 0};
        return plane;
    }
    const int64_t vertex = node / spec->order;
    const double t = fem_lobatto_point(spec->order, (int)(node % spec->order));
    const fem_node_plane low = fem_vertex_plane(spec, axis, vertex);
    const fem_node_plane high = fem_vertex_plane(spec, axis, vertex + (t > 0));
    const fem_node_plane plane = {low.at + t * (high.at - low.at),
                                  low.towards + t * (high.towards - low.towards)};
    return plane;
}

QN_INLINE double fem_planes_meet(const fem_node_plane planes[3], int axis) {
    return planes[axis].at + (axis == 0 ? 0 : planes[0].towards * planes[axis].towards);
}

/* The coordinates of the node at a place in the whole grid of nodes. */
QN_INLINE void fem_mesh_point(const fem_mesh_spec *spec, int64_t x, int64_t y, int64_t z,
                              double point[3]) {
    const fem_node_plane planes[3] = {fem_mesh_plane(spec, 0, x), fem_mesh_plane(spec, 1, y),
                                      fem_mesh_plane(spec, 2, z)};
    for (int axis = 0; axis < 3; axis++) point[axis] = fem_planes_meet(planes, axis);
}

#endif
