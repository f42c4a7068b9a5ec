/* What the tensor operator does at one quadrature point, for a pack of elements. Every form of that
 * operator calls these, and differs only in its schedule. Slopes are along the element's own axes.
 */
#ifndef FEM_PHYSICS_POINTWISE_H
#define FEM_PHYSICS_POINTWISE_H

#include <quern/pack.h>

#define FEM_EACH_AXIS(d) QN_UNROLL(3) for (int d = 0; (d) < 3; (d)++)

/* The inverse of the Jacobian is `cofactor` over `determinant`. */
typedef struct {
    qn_pack cofactor[3][3]; /* (the element's axis, the coordinate) */
    qn_pack determinant;
} fem_point_metric;

QN_KERNEL_INLINE qn_pack fem_dot(const qn_pack a[3], const qn_pack b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* tangent[axis] is the position's slope along that axis. */
QN_KERNEL_INLINE fem_point_metric fem_metric_of(qn_pack tangent[3][3]) {
    fem_point_metric metric;
    FEM_EACH_AXIS(axis) {
        const qn_pack *a = tangent[(axis + 1) % 3], *b = tangent[(axis + 2) % 3];
        FEM_EACH_AXIS(d) {
            metric.cofactor[axis][d] =
                a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
        }
    }
    metric.determinant = fem_dot(tangent[2], metric.cofactor[2]);
    return metric;
}

/* ---- Mass: a value is multiplied by one factor. `weight` includes any coefficient. ---- */

QN_KERNEL_INLINE qn_pack fem_mass_factor(const fem_point_metric *metric, qn_pack weight) {
    return weight * metric->determinant;
}

/* ---- Diffusion: the slopes are multiplied by a symmetric matrix ---- */

enum { FEM_DIFFUSION_FACTORS = 6 };

/* The matrix's entries are in the order xx, xy, xz, yy, yz, zz. */
QN_INLINE int fem_diffusion_entry(int a, int b) {
    return a + b + (a > 0 && b > 0);
}

QN_KERNEL_INLINE void fem_diffusion_factors(const fem_point_metric *metric, qn_pack weight,
                                            qn_pack factors[FEM_DIFFUSION_FACTORS]) {
    const qn_pack scale = weight / metric->determinant;
    FEM_EACH_AXIS(a) {
        FEM_EACH_AXIS(b) {
            if (a <= b)
                factors[fem_diffusion_entry(a, b)] =
                    scale * fem_dot(metric->cofactor[a], metric->cofactor[b]);
        }
    }
}

QN_KERNEL_INLINE void fem_diffuse(const qn_pack factors[FEM_DIFFUSION_FACTORS],
                                  const qn_pack slope[3], qn_pack flux[3]) {
    FEM_EACH_AXIS(a) {
        flux[a] = factors[fem_diffusion_entry(a, 0)] * slope[0] +
                  factors[fem_diffusion_entry(a, 1)] * slope[1] +
                  factors[fem_diffusion_entry(a, 2)] * slope[2];
    }
}

/* ---- The geometry of a trilinear element, along a column of points in its own z ---- */

typedef struct {
    qn_pack tangent[3][3]; /* at the foot */
    qn_pack change[2][3];  /* of the first two, up to the top; the third is constant */
} fem_trilinear_column;

/* Turns one coordinate of the corners, in lexicographic order, into the map's coefficients of 1, x,
 * y, xy, z, xz, yz and xyz. */
QN_KERNEL_INLINE void fem_trilinear_terms(qn_pack terms[8]) {
    FEM_EACH_AXIS(axis) {
        QN_UNROLL(8)
        for (int corner = 0; corner < 8; corner++)
            if (corner >> axis & 1) terms[corner] -= terms[corner - (1 << axis)];
    }
}

/* Fills in that coordinate of the column at (x, y). */
QN_KERNEL_INLINE void fem_place_column(const qn_pack terms[8], double x, double y, int d,
                                       fem_trilinear_column *column) {
    column->tangent[0][d] = terms[1] + y * terms[3];
    column->tangent[1][d] = terms[2] + x * terms[3];
    column->change[0][d] = terms[5] + y * terms[7];
    column->change[1][d] = terms[6] + x * terms[7];
    column->tangent[2][d] = terms[4] + x * terms[5] + y * column->change[1][d];
}

/* Both steps, for corners whose coordinates lie `stride` doubles apart. */
QN_KERNEL_INLINE fem_trilinear_column fem_column_at(const double *corners, int64_t stride, double x,
                                                    double y) {
    fem_trilinear_column column;
    FEM_EACH_AXIS(d) {
        qn_pack terms[8];
        QN_UNROLL(8)
        for (int corner = 0; corner < 8; corner++)
            terms[corner] = qn_pack_load(corners + (3 * corner + d) * stride);
        fem_trilinear_terms(terms);
        fem_place_column(terms, x, y, d, &column);
    }
    return column;
}

QN_KERNEL_INLINE fem_point_metric fem_column_metric(const fem_trilinear_column *column, double z) {
    qn_pack tangent[3][3];
    FEM_EACH_AXIS(d) {
        tangent[0][d] = column->tangent[0][d] + z * column->change[0][d];
        tangent[1][d] = column->tangent[1][d] + z * column->change[1][d];
        tangent[2][d] = column->tangent[2][d];
    }
    return fem_metric_of(tangent);
}

#endif
