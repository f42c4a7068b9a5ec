#include "solvers/smoother.h"

#include <math.h>

#include "basis/basis.h"

static double laplacian_entry(int order, const fem_line_element lines[3], int a, int b) {
    double sum = 0;
    for (int differentiated = 0; differentiated < 3; differentiated++) {
        double product = 1;
        for (int axis = 0; axis < 3; axis++) {
            const fem_line_matrix *matrix =
                axis == differentiated ? &lines[axis].stiffness : &lines[axis].mass;
            product *= matrix->of[fem_lexicographic_step(order, a, axis)]
                                 [fem_lexicographic_step(order, b, axis)];
        }
        sum += product;
    }
    return sum;
}

static double element_eigenvalue(int order, const fem_line_element lines[3]) {
    enum { POWER_STEPS = 60 };
    const int nodes = fem_element_node_count(order);
    double matrix[FEM_MAX_ELEMENT_NODES][FEM_MAX_ELEMENT_NODES], vector[FEM_MAX_ELEMENT_NODES],
        norm = 0;
    for (int a = 0; a < nodes; a++) {
        vector[a] = sin(1.0 + a * a); /* without symmetry, so that it holds every mode */
        for (int b = 0; b < nodes; b++)
            matrix[a][b] =
                laplacian_entry(order, lines, a, b) /
                sqrt(laplacian_entry(order, lines, a, a) * laplacian_entry(order, lines, b, b));
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        double next[FEM_MAX_ELEMENT_NODES] = {0}, square = 0;
        for (int a = 0; a < nodes; a++) {
            for (int b = 0; b < nodes; b++) next[a] += matrix[a][b] * vector[b];
            square += next[a] * next[a];
        }
        norm = sqrt(square);
        for (int a = 0; a < nodes; a++) vector[a] = next[a] / norm;
    }
    return norm;
}

/* No assembled eigenvalue exceeds every element's, and the flattest elements have the largest. This
 * needs no product with the operator, and is the same on any number of ranks. */
double fem_largest_eigenvalue(const fem_mesh_spec *spec) {
    const fem_line_basis basis = fem_basis_of_order(spec->order);
    const fem_axis_survey surveys[3] = {fem_survey_axis(spec, 0), fem_survey_axis(spec, 1),
                                        fem_survey_axis(spec, 2)};
    double largest = 0;
    for (int thin = 0; thin < 3; thin++) {
        fem_line_element lines[3];
        for (int axis = 0; axis < 3; axis++)
            lines[axis] = fem_element_line_matrices(
                spec, &basis, axis, axis == thin ? surveys[axis].shortest : surveys[axis].longest);
        largest = fmax(largest, element_eigenvalue(spec->order, lines));
    }
    return largest;
}

fem_smoother fem_smoother_for(const fem_mesh_spec *spec) {
    /* By Fourier analysis, hex8's rough modes span [0.75, 1.5] on cubes and [0.25, 4.5] on plates:
     * the product of the ends is the same. */
    const double ends_product = spec->order == 1 ? 1.125 : 0.5, damping = 0.35;
    const double high = fem_largest_eigenvalue(spec), low = fmin(ends_product / high, high / 2);
    const double centre = (high + low) / 2, radius = (high - low) / 2;
    const double needed = ceil(acosh(1 / damping) / acosh(centre / radius));
    fem_smoother result = {.sweeps = (int)fmin(needed, FEM_MAX_SWEEPS)};
    for (int s = 0; s < result.sweeps; s++)
        result.weight[s] = 1 / (centre + radius * cos(M_PI * (s + 0.5) / result.sweeps));
    return result;
}
