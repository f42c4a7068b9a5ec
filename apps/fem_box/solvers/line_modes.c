#include "solvers/line_modes.h"

#include <math.h>

typedef struct {
    int nodes;
    double of[FEM_MAX_NODES_1D][FEM_MAX_NODES_1D];
} line_matrix;

static line_matrix integrate(const fem_tensor_basis *basis, const fem_basis_matrix *at_points) {
    line_matrix matrix = {.nodes = basis->nodes};
    for (int q = 0; q < basis->points; q++)
        for (int a = 0; a < basis->nodes; a++)
            for (int b = 0; b < basis->nodes; b++)
                matrix.of[a][b] += basis->weight[q] * at_points->of[q][a] * at_points->of[q][b];
    matrix.of[0][0] *= 2;
    matrix.of[basis->nodes - 1][basis->nodes - 1] *= 2;
    return matrix;
}

static double inner_product(const line_matrix *matrix, const double *u, const double *v) {
    double sum = 0;
    for (int a = 0; a < matrix->nodes; a++)
        for (int b = 0; b < matrix->nodes; b++) sum += u[a] * matrix->of[a][b] * v[b];
    return sum;
}

/* Jacobi's rotation, which leaves the two orthogonal in the matrix's inner product. */
static void rotate(const line_matrix *matrix, double *u, double *v) {
    const double coupling = inner_product(matrix, u, v);
    if (coupling == 0) return;
    const double angle =
        atan(2 * coupling / (inner_product(matrix, u, u) - inner_product(matrix, v, v))) / 2;
    for (int a = 0; a < matrix->nodes; a++) {
        const double old = u[a];
        u[a] = cos(angle) * old + sin(angle) * v[a];
        v[a] = cos(angle) * v[a] - sin(angle) * old;
    }
}

/* Rows of unlike parity are orthogonal already. */
static void orthogonalise(const line_matrix *matrix, line_matrix *rows) {
    enum { ROUNDS = 8 }; /* each squares the error */
    const int evens = (rows->nodes + 1) / 2;
    for (int round = 0; round < ROUNDS; round++)
        for (int m = 0; m < rows->nodes; m++)
            for (int n = m < evens ? 0 : evens; n < m; n++)
                rotate(matrix, rows->of[m], rows->of[n]);
}

fem_line_modes fem_line_modes_of(const fem_tensor_basis *basis, bool diffuses) {
    const int nodes = basis->nodes, evens = (nodes + 1) / 2;
    const line_matrix mass = integrate(basis, &basis->value);
    const line_matrix stiffness = diffuses ? integrate(basis, &basis->slope) : mass;
    line_matrix shapes = {.nodes = nodes};
    for (int m = 0; m < nodes; m++) {
        shapes.of[m][m % evens] = 1;
        shapes.of[m][nodes - 1 - m % evens] = m < evens ? 1 : -1;
    }
    orthogonalise(&mass, &shapes);
    for (int m = 0; m < nodes; m++) {
        const double norm = sqrt(inner_product(&mass, shapes.of[m], shapes.of[m]));
        for (int a = 0; a < nodes; a++) shapes.of[m][a] /= norm;
    }
    if (diffuses) orthogonalise(&stiffness, &shapes);

    fem_line_modes modes = {0};
    for (int m = 0; m < nodes; m++) {
        double *half = m < evens ? modes.shape.even[m] : modes.shape.odd[m - evens];
        for (int a = 0; a < evens; a++) half[a] = shapes.of[m][a];
        modes.eigenvalue[m] = inner_product(&stiffness, shapes.of[m], shapes.of[m]);
        modes.stiffness[m] = stiffness.of[m][m];
        modes.mass[m] = mass.of[m][m];
    }
    return modes;
}
