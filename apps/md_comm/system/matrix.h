/* Vectors and matrices of three dimensions. A matrix is three rows, end to end. */
#ifndef MD_MATRIX_H
#define MD_MATRIX_H

static inline double md_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void md_cross(const double a[3], const double b[3], double product[3]) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

static inline void md_multiply(const double m[9], const double x[3], double product[3]) {
    product[0] = md_dot(m, x);
    product[1] = md_dot(m + 3, x);
    product[2] = md_dot(m + 6, x);
}

static inline double md_determinant(const double m[9]) {
    double normal[3];
    md_cross(m + 3, m + 6, normal);
    return md_dot(m, normal);
}

/* Solves m x = b, where m is not singular. */
static inline void md_solve(const double m[9], const double b[3], double x[3]) {
    double inverse[3][3];
    md_cross(m + 3, m + 6, inverse[0]);
    md_cross(m + 6, m, inverse[1]);
    md_cross(m, m + 3, inverse[2]);
    for (int axis = 0; axis < 3; axis++)
        x[axis] = (inverse[0][axis] * b[0] + inverse[1][axis] * b[1] + inverse[2][axis] * b[2]) /
                  md_determinant(m);
}

/* Atoms on a line have the same inertia about every axis across it, and none about it. */
static inline void md_angular_velocity(const double inertia[9], const double spin[3],
                                       double omega[3]) {
    const double across = (inertia[0] + inertia[4] + inertia[8]) / 2;
    if (md_determinant(inertia) > 1e-12 * across * across * across)
        md_solve(inertia, spin, omega);
    else
        for (int axis = 0; axis < 3; axis++) omega[axis] = across > 0 ? spin[axis] / across : 0;
}

#endif
