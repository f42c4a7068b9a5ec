#include "basis/basis.h"

#include <math.h>

/* The polynomial that is 1 at knots[a] and 0 at the others, with its slope, at x. */
static double lagrange(const double *knots, int count, int a, double x, double *slope) {
    double value = 1;
    *slope = 0;
    for (int b = 0; b < count; b++) {
        if (b == a) continue;
        *slope = (*slope * (x - knots[b]) + value) / (knots[a] - knots[b]);
        value *= (x - knots[b]) / (knots[a] - knots[b]);
    }
    return value;
}

fem_line_basis fem_basis_of_order(int order) {
    const double two = 0.5 / sqrt(3.0), three = 0.5 * sqrt(0.6);
    const struct {
        double nodes[FEM_MAX_LINE_NODES], points[FEM_MAX_LINE_NODES], weights[FEM_MAX_LINE_NODES];
    } rules[FEM_MAX_ORDER] = {
        {{0, 1}, {0.5 - two, 0.5 + two}, {0.5, 0.5}},
        {{0, 0.5, 1}, {0.5 - three, 0.5, 0.5 + three}, {5.0 / 18, 8.0 / 18, 5.0 / 18}}};
    const double *nodes = rules[order - 1].nodes, *points = rules[order - 1].points;

    fem_line_basis basis = {0};
    for (int q = 0; q <= order; q++) {
        basis.weight[q] = rules[order - 1].weights[q];
        for (int a = 0; a <= order; a++) {
            basis.value.of[q][a] = lagrange(nodes, order + 1, a, points[q], &basis.slope.of[q][a]);
            lagrange(points, order + 1, a, points[q], &basis.derivative.of[q][a]);
        }
    }
    return basis;
}

fem_axis_survey fem_survey_axis(const fem_mesh_spec *spec, int axis) {
    const fem_line_basis basis = fem_basis_of_order(spec->order);
    fem_axis_survey survey = {.least = INFINITY};
    for (int64_t element = 0; element < spec->elements[axis]; element++) {
        const fem_line_geometry line = fem_element_line(spec, &basis, axis, element);
        double length = 0;
        for (int q = 0; q <= spec->order; q++) {
            length += basis.weight[q] * line.jacobian[q];
            survey.inverted |= line.jacobian[q] <= 0;
        }
        if (length < survey.least) {
            survey.least = length;
            survey.shortest = element;
        }
        if (length > survey.most) {
            survey.most = length;
            survey.longest = element;
        }
    }
    return survey;
}
