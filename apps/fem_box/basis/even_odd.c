#include "basis/even_odd.h"

static fem_halved_matrix halve(const fem_basis_matrix *matrix, bool transposed, int rows,
                               int columns) {
    fem_halved_matrix halved = {0};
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

fem_halved_basis fem_halve_basis(const fem_tensor_basis *basis) {
    const int nodes = basis->nodes, points = basis->points;
    return (fem_halved_basis){.value = halve(&basis->value, false, points, nodes),
                              .value_back = halve(&basis->value, true, nodes, points),
                              .slope = halve(&basis->slope, false, points, nodes),
                              .slope_back = halve(&basis->slope, true, nodes, points),
                              .derivative = halve(&basis->derivative, false, points, points),
                              .derivative_back = halve(&basis->derivative, true, points, points)};
}
