#include "solvers/smoother.h"

#include <math.h>

#include "basis/basis.h"
#include "mesh/points.h"
#include "solvers/survey.h"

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

/* No assembled eigenvalue exceeds every element's, and of bricks the flattest have the largest.
 * This needs no product with the operator, and is the same on any number of ranks. */
static double cartesian_eigenvalue(const fem_mesh_spec *spec) {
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

/* Leja's order: each root is where the polynomial of those before it is greatest. */
fem_smoother fem_chebyshev(double low, double high, int sweeps) {
    const double centre = (high + low) / 2, radius = (high - low) / 2;
    double root[FEM_MAX_SWEEPS], size[FEM_MAX_SWEEPS];
    for (int r = 0; r < sweeps; r++) {
        root[r] = cos(M_PI * (r + 0.5) / sweeps);
        size[r] = 1;
    }
    fem_smoother result = {.sweeps = sweeps};
    for (int s = 0; s < sweeps; s++) {
        int next = 0;
        for (int r = 1; r < sweeps; r++)
            if (size[r] > size[next]) next = r;
        result.weight[s] = 1 / (centre + radius * root[next]);
        for (int r = 0; r < sweeps; r++) size[r] *= fabs(root[r] - root[next]);
    }
    return result;
}

/* What the sweeps may leave of an error in their range. */
static const double damping = 0.35;

fem_smoother fem_smoother_below(double high, int sweeps) {
    const double root = tanh(acosh(1 / damping) / (2 * sweeps));
    return fem_chebyshev(high * root * root, high, sweeps);
}

/* Errors that no coarser level can see lie further down the spectrum as the distortion grows, but
 * never below the mesh's smoothest mode. The factors keep CG's iterations level. */
static int sweeps_for_distortion(const fem_mesh_spec *spec, double distortion) {
    const double per_distortion = 2.5 * spec->order, per_interval = 0.5;
    double cells = 1;
    for (int axis = 0; axis < 3; axis++) cells *= (double)fem_mesh_intervals(spec, axis);
    const double needed = fmin(per_distortion * distortion, per_interval * cbrt(cells));
    return (int)fmin(round(needed), FEM_MAX_SWEEPS);
}

fem_smoother fem_smoother_for(const fem_mesh_spec *spec) {
    /* By Fourier analysis, hex8's rough modes span [0.75, 1.5] on cubes and [0.25, 4.5] on plates:
     * the product of the ends is the same. */
    const double ends_product = spec->order == 1 ? 1.125 : 0.5, most_sweeps = 6;
    const double high = cartesian_eigenvalue(spec), low = fmin(ends_product / high, high / 2);
    const double needed = ceil(acosh(1 / damping) / acosh((high + low) / (high - low)));
    int sweeps = (int)fmin(needed, most_sweeps);
    const bool skewed = fem_mesh_is_skewed(spec);
    if (!skewed && spec->order == 1) return fem_chebyshev(low, high, sweeps);

    /* Strong stretching also bends quadratic elements, and the flattest need not be the worst. */
    const fem_mesh_survey survey = fem_survey_mesh(spec);
    const bool bent = !skewed && survey.stretch > 2;
    if (skewed) sweeps = (int)fmax(sweeps, sweeps_for_distortion(spec, survey.distortion));
    fem_smoother result = fem_chebyshev(low, high, sweeps);
    result.guessed = skewed || bent;
    return result;
}
