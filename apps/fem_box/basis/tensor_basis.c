#include "basis/tabulate.h"

fem_tensor_basis fem_tensor_basis_of(int order, fem_quadrature_rule rule, int points) {
    return fem_tabulate_basis(order, rule, points);
}

fem_halved_basis fem_halve_basis(const fem_tensor_basis *basis) {
    const int nodes = basis->nodes, points = basis->points;
    return (fem_halved_basis){.value = fem_halve(&basis->value, false, points, nodes),
                              .value_back = fem_halve(&basis->value, true, nodes, points),
                              .derivative = fem_halve(&basis->derivative, false, points, points),
                              .derivative_back =
                                  fem_halve(&basis->derivative, true, points, points)};
}
