/* How a basis's tables are found. nvcc runs this while it compiles, so that the tuned GPU kernels
 * have the entries in their instructions. */
#ifndef FEM_BASIS_TABULATE_H
#define FEM_BASIS_TABULATE_H

#include "basis/even_odd.h"

/* The polynomial that is 1 at knots[a] and 0 at the others, with its slope, at x. */
static inline FEM_CONSTEXPR double fem_lagrange(const double *knots, int count, int a, double x,
                                                double *slope) {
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
static inline FEM_CONSTEXPR long double fem_legendre(int degree, long double x,
                                                     long double *before) {
    long double value = x;
    *before = 1;
    for (int n = 2; n <= degree; n++) {
        const long double next = ((2 * n - 1) * x * value - (n - 1) * *before) / n;
        *before = value;
        value = next;
    }
    return value;
}

static inline FEM_CONSTEXPR void fem_gauss_rule(int points, int q, double *point, double *weight) {
    enum { NEWTON_STEPS = 8 };
    /* The root is near sin(pi t / 2), which the polynomial gives to four digits. */
    const double t = (2 * q + 1.5) / (points + 0.5) - 1;
    long double x = t * (1.5704 - t * t * (0.6424 - t * t * 0.072)), slope = 0, before = 0;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        const long double value = fem_legendre(points, x, &before);
        slope = points * (before - x * value) / (1 - x * x);
        x -= value / slope;
    }
    *point = (double)((1 + x) / 2);
    *weight = (double)(1 / ((1 - x * x) * slope * slope));
}

static inline FEM_CONSTEXPR void fem_lobatto_rule(int points, int q, double *point,
                                                  double *weight) {
    long double before = 0;
    *point = fem_lobatto_point(points - 1, q);
    const long double value = fem_legendre(points - 1, 2.0L * *point - 1, &before);
    *weight = (double)(1 / (points * (points - 1) * value * value));
}

static inline FEM_CONSTEXPR fem_tensor_basis fem_tabulate_basis(int order, fem_quadrature_rule rule,
                                                                int points) {
    fem_tensor_basis basis = {order + 1, points, {0}, {0}, {{{0}}}, {{{0}}}, {{{0}}}};
    double nodes[FEM_MAX_NODES_1D] = {0};
    for (int a = 0; a <= order; a++) nodes[a] = fem_lobatto_point(order, a);
    for (int q = 0; q < points; q++)
        (rule == FEM_GAUSS ? fem_gauss_rule : fem_lobatto_rule)(points, q, &basis.point[q],
                                                                &basis.weight[q]);
    for (int q = 0; q < points; q++) {
        const double x = basis.point[q];
        for (int a = 0; a <= order; a++)
            basis.value.of[q][a] = fem_lagrange(nodes, order + 1, a, x, &basis.slope.of[q][a]);
        for (int a = 0; a < points; a++)
            fem_lagrange(basis.point, points, a, x, &basis.derivative.of[q][a]);
    }
    return basis;
}

static inline FEM_CONSTEXPR fem_halved_matrix fem_halve(const fem_basis_matrix *matrix,
                                                        bool transposed, int rows, int columns) {
    fem_halved_matrix halved = {{{0}}, {{0}}};
    for (int i = 0; i < (rows + 1) / 2; i++) {
        for (int j = 0; j < (columns + 1) / 2; j++) {
            const int mirror = columns - 1 - j;
            const double near = transposed ? matrix->of[j][i] : matrix->of[i][j];
            const double far = transposed ? matrix->of[mirror][i] : matrix->of[i][mirror];
            halved.even[i][j] = j == mirror ? near : (near + far) / 2;
            halved.odd[i][j] = (near - far) / 2;
        }
    }
    return halved;
}

#endif
