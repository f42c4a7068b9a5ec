#include "runs/series.h"

#include <math.h>

#include "mesh/points.h"

enum { LAST_MODE = 81 };

/* cosh(rate (t - 1/2)) / cosh(rate / 2), without overflow. */
static double arch(double rate, double t) {
    return (exp(rate * (t - 1)) + exp(-rate * t)) / (1 + exp(-rate));
}

/* sinh(rate t) / sinh(rate). */
static double ramp(double rate, double t) {
    return (exp(rate * (t - 1)) - exp(-rate * (t + 1))) / (1 - exp(-2 * rate));
}

/* The part of the double series that does not depend on x converges slowly, so it is summed over q
 * in closed form. Every remaining term falls off exponentially. */
double fem_minife_series(double x, double y, double z) {
    double sum = y * (1 - y) / 2;
    for (int p = 1; p <= LAST_MODE; p += 2) {
        const double wave = p * M_PI;
        double across = 0;
        for (int q = 1; q <= LAST_MODE; q += 2) {
            const double rate = M_PI * hypot(p, q);
            across +=
                sin(q * M_PI * z) / (q * M_PI) * (ramp(rate, x) - arch(rate, x) / (rate * rate));
        }
        sum += sin(wave * y) / wave * (16 * across - 4 * arch(wave, z) / (wave * wave));
    }
    return sum;
}

static double distance_along(const fem_mesh_spec *mesh, const int64_t node[3], int axis,
                             int64_t step, double target) {
    const fem_node_plane plane = fem_mesh_plane(mesh, axis, node[axis] + step);
    const fem_node_plane planes[3] = {fem_mesh_plane(mesh, 0, node[0]), plane, plane};
    return fabs(fem_planes_meet(planes, axis) - target);
}

void fem_series_probe(const fem_mesh_spec *mesh, int probe, int64_t node[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const int64_t intervals = fem_mesh_intervals(mesh, axis), upper = 7 * intervals / 10;
        const int64_t choices[3] = {intervals - upper, intervals / 2, upper};
        node[axis] = choices[fem_lexicographic_step(2, probe, axis)];

        /* The Kershaw map may take that node almost to a face, and bring another to its place. */
        const double target = fem_mesh_coordinate(mesh, axis, node[axis]);
        for (int64_t step = -1; step <= 1 && fem_mesh_is_skewed(mesh); step += 2)
            while (node[axis] + step > 0 && node[axis] + step < intervals &&
                   distance_along(mesh, node, axis, step, target) <
                       distance_along(mesh, node, axis, 0, target))
                node[axis] += step;
    }
}
