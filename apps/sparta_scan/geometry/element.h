/* An element of a surface, and how points and paths lie to it.
 *
 * Each test comes with a bound on its rounding error (Shewchuk, 1997), and says that it is unsure
 * where the value is within that. So a caller can always err on the safe side. */
#ifndef SPARTA_SCAN_GEOMETRY_ELEMENT_H
#define SPARTA_SCAN_GEOMETRY_ELEMENT_H

#include <quern/view.h>

#include "geometry/vector.h"

enum { SP_NO_ELEMENT = -1, SP_NO_WALL = -1 };

/* A triangle; or in two dimensions a line, whose third vertex repeats its second. */
typedef struct {
    double vertex[3][3];
    double normal[3], area; /* the normal is a unit vector into the gas */
    int32_t type, wall;
    uint32_t groups; /* a bit for each */
    bool transparent;
} sp_element;

QN_DECLARE_VIEWS(sp, element, sp_element);

QN_INLINE bool sp_element_in_group(const sp_element *element, int group) {
    return group == 0 || (element->groups >> group & 1);
}

QN_INLINE sp_bounds sp_element_bounds(const sp_element *element) {
    sp_bounds box;
    for (int axis = 0; axis < 3; axis++) {
        const double a = element->vertex[0][axis], b = element->vertex[1][axis],
                     c = element->vertex[2][axis];
        box.lo[axis] = QN_MIN(QN_MIN(a, b), c);
        box.hi[axis] = QN_MAX(QN_MAX(a, b), c);
    }
    return box;
}

/* The point with these shares of the edges to the second vertex and the third. */
QN_INLINE void sp_element_point(const sp_element *element, double second, double third,
                                double x[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double first = element->vertex[0][axis];
        x[axis] = first + second * (element->vertex[1][axis] - first) +
                  third * (element->vertex[2][axis] - first);
    }
}

/* A determinant, and the most that rounding can have added to it. */
typedef struct {
    double value, error;
} sp_rounded;

/* 0 if it is unsure. */
QN_INLINE int sp_sure_sign(sp_rounded x) {
    return (x.value > x.error) - (x.value < -x.error);
}

/* The volume of the parallelepiped on the edges from `origin` to a, b and c. */
QN_INLINE sp_rounded sp_orient_3d(const double origin[3], const double a[3], const double b[3],
                                  const double c[3]) {
    sp_rounded sum = {0, 0};
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const int i = (axis + 1) % 3, j = (axis + 2) % 3;
        const double plus = (a[i] - origin[i]) * (b[j] - origin[j]);
        const double minus = (a[j] - origin[j]) * (b[i] - origin[i]);
        sum.value += (plus - minus) * (c[axis] - origin[axis]);
        sum.error += (fabs(plus) + fabs(minus)) * fabs(c[axis] - origin[axis]);
    }
    sum.error *= 1e-15;
    return sum;
}

/* Positive if b is to the left of the line from `origin` to a. */
QN_INLINE sp_rounded sp_orient_2d(const double origin[3], const double a[3], const double b[3]) {
    const double plus = (a[0] - origin[0]) * (b[1] - origin[1]);
    const double minus = (a[1] - origin[1]) * (b[0] - origin[0]);
    const sp_rounded area = {plus - minus, 5e-16 * (fabs(plus) + fabs(minus))};
    return area;
}

/* How far a point is in front of the element's plane, in the unit of sp_height_unit. */
QN_INLINE sp_rounded sp_height_above(const sp_element *element, int dimension, const double x[3]) {
    return dimension == 2
               ? sp_orient_2d(element->vertex[0], element->vertex[1], x)
               : sp_orient_3d(element->vertex[0], element->vertex[1], element->vertex[2], x);
}

QN_INLINE double sp_height_unit(const sp_element *element, int dimension) {
    return (dimension - 1) * element->area;
}

typedef enum { SP_LINE_MISSES, SP_LINE_GRAZES, SP_LINE_PIERCES } sp_line_fate;

/* Whether the endless line through two points goes through the element. */
QN_INLINE sp_line_fate sp_line_meets(const sp_element *element, int dimension, const double from[3],
                                     const double to[3]) {
    int left = 0, right = 0;
    for (int n = 0; n < dimension; n++) {
        const double *a = element->vertex[n];
        const int side =
            dimension == 2 ? (1 - 2 * n) * sp_sure_sign(sp_orient_2d(from, to, a))
                           : sp_sure_sign(sp_orient_3d(from, a, element->vertex[(n + 1) % 3], to));
        left += side > 0;
        right += side < 0;
    }
    return left && right              ? SP_LINE_MISSES
           : left + right < dimension ? SP_LINE_GRAZES
                                      : SP_LINE_PIERCES;
}

/* A rounded point of an element is just off it, so a line that comes to that at a very low angle
 * may pass the element by. */
QN_INLINE bool sp_line_pierces(const sp_element *element, int dimension, const double from[3],
                               const double to[3]) {
    return sp_line_meets(element, dimension, from, to) == SP_LINE_PIERCES;
}

/* Whether a path may go through the element from its front. If so, it gives the heights of its
 * ends. */
QN_INLINE bool sp_path_may_enter(const sp_element *element, int dimension, const double from[3],
                                 const double to[3], sp_rounded *start, sp_rounded *end) {
    *end = sp_height_above(element, dimension, to);
    if (sp_sure_sign(*end) > 0) return false;
    *start = sp_height_above(element, dimension, from);
    return sp_sure_sign(*start) >= 0 &&
           sp_line_meets(element, dimension, from, to) != SP_LINE_MISSES;
}

/* The share of a path after which its height has come down to `level`. */
QN_INLINE double sp_share_until(sp_rounded start, sp_rounded end, double level) {
    const double fall = start.value - end.value;
    return fall > 0 ? sp_clamp((start.value - level) / fall, 0, 1) : 0;
}

/* Adds a path's crossing of the element to `depth`: 1 on the way out of the solid, and -1 on the
 * way in. Gives false if that is unsure. */
QN_INLINE bool sp_count_crossing(const sp_element *element, int dimension, const double from[3],
                                 const double to[3], int *depth) {
    const int start = sp_sure_sign(sp_height_above(element, dimension, from));
    const int end = sp_sure_sign(sp_height_above(element, dimension, to));
    if (start * end > 0) return true;
    const sp_line_fate fate = sp_line_meets(element, dimension, from, to);
    if (fate == SP_LINE_MISSES) return true;
    *depth += end;
    return fate == SP_LINE_PIERCES && start * end < 0;
}

#endif
