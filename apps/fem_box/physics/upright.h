/* Diffusion along a column of a trilinear element, without its factors. A Householder reflection
 * lays the third tangent, which the column's points share, along the third coordinate. The Jacobian
 * is then block triangular, and a point takes little over half the arithmetic of its cofactors. */
#ifndef FEM_PHYSICS_UPRIGHT_H
#define FEM_PHYSICS_UPRIGHT_H

#include "physics/pointwise.h"

typedef struct {
    /* Of the first two tangents: two coordinates across the column, and how many times the third
     * tangent they go along it. */
    qn_pack tangent[2][3], change[2][3];
    qn_pack across_weight, along_weight;
} fem_upright_column;

/* `weight` is the part of the points' weights that they share. */
QN_KERNEL_INLINE fem_upright_column fem_stand_upright(const fem_trilinear_column *column,
                                                      qn_pack weight) {
    const qn_pack *third = column->tangent[2], square = fem_dot(third, third);
    const qn_pack root = qn_pack_rsqrt(square);
    /* This sign keeps the mirror's normal free of cancellation. */
    const qn_pack inverse = qn_pack_select(qn_pack_less(third[2], qn_pack_of(0)), -root, root);
    const qn_pack length = square * inverse;
    const qn_pack scale =
        inverse * qn_pack_reciprocal(qn_pack_first(QN_PACK), 1 + third[2] * inverse);
    qn_pack dual[3];
    FEM_EACH_AXIS(d) dual[d] = third[d] * (root * root);
    fem_upright_column upright;
    QN_UNROLL(4)
    for (int n = 0; n < 4; n++) {
        const qn_pack *from = n < 2 ? column->tangent[n] : column->change[n - 2];
        qn_pack *to = n < 2 ? upright.tangent[n] : upright.change[n - 2];
        to[2] = fem_dot(from, dual);
        const qn_pack depth = from[2] + length * to[2];
        to[0] = from[0] - scale * third[0] * depth;
        to[1] = from[1] - scale * third[1] * depth;
    }
    upright.across_weight = weight * length;
    upright.along_weight = weight * inverse;
    return upright;
}

/* The flux at height z, where `weight` is the rest of the point's weight. */
QN_KERNEL_INLINE void fem_diffuse_upright(const fem_upright_column *column, double z, double weight,
                                          const qn_pack slope[3], qn_pack flux[3]) {
    qn_pack a[3], b[3];
    FEM_EACH_AXIS(d) {
        a[d] = column->tangent[0][d] + z * column->change[0][d];
        b[d] = column->tangent[1][d] + z * column->change[1][d];
    }
    const qn_pack area = a[0] * b[1] - a[1] * b[0];
    const qn_pack scale =
        weight * column->across_weight * qn_pack_reciprocal(qn_pack_first(QN_PACK), area);
    const qn_pack slope_a = slope[0] - a[2] * slope[2], slope_b = slope[1] - b[2] * slope[2];
    const qn_pack gradient[2] = {scale * (b[1] * slope_a - a[1] * slope_b),
                                 scale * (a[0] * slope_b - b[0] * slope_a)};
    flux[0] = b[1] * gradient[0] - b[0] * gradient[1];
    flux[1] = a[0] * gradient[1] - a[1] * gradient[0];
    flux[2] = weight * column->along_weight * area * slope[2] - a[2] * flux[0] - b[2] * flux[1];
}

#endif
