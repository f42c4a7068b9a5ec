#include "basis/tensor_basis.h"

#include <math.h>

/* The polynomial that is 1 at knots[a] and 0 at the others, with its slope, at x. */
static double lagrange(const double *knots, int count, int a, double x, double *slope) {
    long double value = 1, rise = 0;
    for (int b = 0; b < count; b++) {
        if (b == a) continue;
        const long double apart = (long double)knots[a] - knots[b],
                          past = (long double)x - knots[b];
        rise = (rise * past + value) / apart;
        value *= past / apart;
    }
    *slope = (double)rise;
    return (double)value;
}

/* Legendre's polynomial of a degree of 1 or more on [-1, 1], and the one before it. */
static long double legendre(int degree, long double x, long double *before) {
    long double value = x;
    *before = 1;
    for (int n = 2; n <= degree; n++) {
        const long double next = ((2 * n - 1) * x * value - (n - 1) * *before) / n;
        *before = value;
        value = next;
    }
    return value;
}

static void gauss_point(int points, int q, double *point, double *weight) {
    enum { NEWTON_STEPS = 8 };
    long double x = -cos(M_PI * (q + 0.75) / (points + 0.5)), slope = 0, before = 0;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        const long double value = legendre(points, x, &before);
        slope = points * (before - x * value) / (1 - x * x);
        x -= value / slope;
    }
    *point = (double)((1 + x) / 2);
    *weight = (double)(1 / ((1 - x * x) * slope * slope));
}

static void lobatto_point(int points, int q, double *point, double *weight) {
    long double before = 0;
    *point = fem_lobatto_point(points - 1, q);
    const long double value = legendre(points - 1, 2.0L * *point - 1, &before);
    *weight = (double)(1 / (points * (points - 1) * value * value));
}

fem_tensor_basis fem_tensor_basis_of(int order, fem_quadrature_rule rule, int points) {
    fem_tensor_basis basis = {.nodes = order + 1, .points = points};
    double nodes[FEM_MAX_NODES_1D] = {0};
    for (int a = 0; a <= order; a++) nodes[a] = fem_lobatto_point(order, a);
    for (int q = 0; q < points; q++)
        (rule == FEM_GAUSS ? gauss_point : lobatto_point)(points, q, &basis.point[q],
                                                          &basis.weight[q]);
    for (int q = 0; q < points; q++) {
        const double x = basis.point[q];
        for (int a = 0; a <= order; a++)
            basis.value.of[q][a] = lagrange(nodes, order + 1, a, x, &basis.slope.of[q][a]);
        for (int a = 0; a < points; a++)
            lagrange(basis.point, points, a, x, &basis.derivative.of[q][a]);
    }
    return basis;
}
