/* Vectors of three doubles. */
#ifndef SPARTA_SCAN_GEOMETRY_VECTOR_H
#define SPARTA_SCAN_GEOMETRY_VECTOR_H

#include <math.h>

#include <quern/portable.h>

QN_INLINE double sp_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

QN_INLINE double sp_length(const double a[3]) {
    return sqrt(sp_dot(a, a));
}

QN_INLINE void sp_copy(const double from[3], double to[3]) {
    to[0] = from[0];
    to[1] = from[1];
    to[2] = from[2];
}

QN_INLINE void sp_difference(const double a[3], const double b[3], double to[3]) {
    to[0] = a[0] - b[0];
    to[1] = a[1] - b[1];
    to[2] = a[2] - b[2];
}

QN_INLINE void sp_cross(const double a[3], const double b[3], double to[3]) {
    to[0] = a[1] * b[2] - a[2] * b[1];
    to[1] = a[2] * b[0] - a[0] * b[2];
    to[2] = a[0] * b[1] - a[1] * b[0];
}

QN_INLINE bool sp_same_point(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

QN_INLINE double sp_clamp(double x, double lo, double hi) {
    return x > hi ? hi : x > lo ? x : lo;
}

/* A closed box. In two dimensions, points have a z of 0. */
typedef struct {
    double lo[3], hi[3];
} sp_bounds;

QN_INLINE bool sp_bounds_hold(const sp_bounds *box, const double x[3]) {
    return x[0] >= box->lo[0] && x[0] <= box->hi[0] && x[1] >= box->lo[1] && x[1] <= box->hi[1] &&
           x[2] >= box->lo[2] && x[2] <= box->hi[2];
}

/* Of depth 1 in two dimensions; 0 if the box is empty. */
QN_INLINE double sp_bounds_volume(const sp_bounds *box, int dimension) {
    double volume = 1;
    for (int axis = 0; axis < dimension; axis++) volume *= fmax(box->hi[axis] - box->lo[axis], 0.0);
    return volume;
}

QN_INLINE void sp_bounds_point(const sp_bounds *box, const double fraction[3], int dimension,
                               double x[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double lo = box->lo[axis], hi = box->hi[axis];
        x[axis] = axis < dimension ? fmin(lo + fraction[axis] * (hi - lo), hi) : 0;
    }
}

QN_INLINE void sp_bounds_centre(const sp_bounds *box, int dimension, double x[3]) {
    const double half[3] = {0.5, 0.5, 0.5};
    sp_bounds_point(box, half, dimension, x);
}

#endif
