#include "solvers/survey.h"

#include "mesh/points.h"

typedef struct {
    double shortest, longest;
} edge_lengths;

static double edge_length(const fem_mesh_spec *spec, int axis, const int64_t start[3]) {
    double from[3], to[3], square = 0;
    fem_mesh_point(spec, start[0], start[1], start[2], from);
    fem_mesh_point(spec, start[0] + (axis == 0), start[1] + (axis == 1), start[2] + (axis == 2),
                   to);
    for (int d = 0; d < 3; d++) square += (to[d] - from[d]) * (to[d] - from[d]);
    return sqrt(square);
}

/* Of the edges from a plane to the next, on the lines at the corners, sides and middle. */
static edge_lengths edges_after(const fem_mesh_spec *spec, int axis, int64_t plane) {
    if (!fem_mesh_is_skewed(spec)) {
        const double length =
            fem_mesh_coordinate(spec, axis, plane + 1) - fem_mesh_coordinate(spec, axis, plane);
        return (edge_lengths){length, length};
    }
    const int second = (axis + 1) % 3, third = (axis + 2) % 3;
    edge_lengths edges = {INFINITY, 0};
    for (int line = 0; line < 9; line++) {
        int64_t start[3];
        start[axis] = plane;
        start[second] = fem_mesh_intervals(spec, second) * (line % 3) / 2;
        start[third] = fem_mesh_intervals(spec, third) * (line / 3) / 2;
        const double length = edge_length(spec, axis, start);
        edges = (edge_lengths){fmin(edges.shortest, length), fmax(edges.longest, length)};
    }
    return edges;
}

static double width_between(edge_lengths before, edge_lengths after) {
    return sqrt(before.shortest * after.shortest);
}

double fem_plane_width(const fem_mesh_spec *spec, int axis, int64_t plane) {
    return width_between(edges_after(spec, axis, plane - 1), edges_after(spec, axis, plane));
}

fem_mesh_survey fem_survey_mesh(const fem_mesh_spec *spec) {
    fem_mesh_survey survey = {.thinnest = {INFINITY, INFINITY, INFINITY}};
    for (int axis = 0; axis < 3; axis++) {
        edge_lengths all = {INFINITY, 0}, before = all;
        for (int64_t plane = 0; plane < fem_mesh_intervals(spec, axis); plane++) {
            const edge_lengths after = edges_after(spec, axis, plane);
            all.shortest = QN_MIN(all.shortest, after.shortest);
            all.longest = QN_MAX(all.longest, after.longest);
            survey.distortion = QN_MAX(survey.distortion, after.longest / after.shortest);
            if (plane > 0) {
                const double width = width_between(before, after);
                survey.thinnest[axis] = QN_MIN(survey.thinnest[axis], width);
                survey.thickest[axis] = QN_MAX(survey.thickest[axis], width);
            }
            before = after;
        }
        survey.stretch = fmax(survey.stretch, all.longest / all.shortest);
    }
    return survey;
}
