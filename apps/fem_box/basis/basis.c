#include "basis/basis.h"

#include <math.h>

#include "basis/tensor_basis.h"

fem_line_basis fem_basis_of_order(int order) {
    const fem_tensor_basis whole = fem_tensor_basis_of(order, FEM_GAUSS, order + 1);
    fem_line_basis basis = {0};
    for (int q = 0; q <= order; q++) {
        basis.weight[q] = whole.weight[q];
        for (int a = 0; a <= order; a++) {
            basis.value.of[q][a] = whole.value.of[q][a];
            basis.slope.of[q][a] = whole.slope.of[q][a];
            basis.derivative.of[q][a] = whole.derivative.of[q][a];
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
