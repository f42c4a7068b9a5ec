/* Two convex shapes are apart if their shadows on some axis are. Any axis that shows this is proof,
 * however it was rounded, so no position of the two is a special case. */
#include "geometry/surface.h"

/* A point, a line or a triangle, whose last vertex is repeated to make three. */
typedef struct {
    const double *vertex[3];
} shape;

static bool axis_parts(const double axis[3], shape a, shape b, double gap) {
    double lo[2] = {INFINITY, INFINITY}, hi[2] = {-INFINITY, -INFINITY};
    for (int n = 0; n < 6; n++) {
        double offset[3];
        sp_difference((n < 3 ? a : b).vertex[n % 3], a.vertex[0], offset);
        const double shadow = sp_dot(axis, offset);
        lo[n / 3] = QN_MIN(lo[n / 3], shadow);
        hi[n / 3] = QN_MAX(hi[n / 3], shadow);
    }
    const double clear = QN_MAX(lo[0] - hi[1], lo[1] - hi[0]);
    return clear > 0 && clear * clear > gap * gap * sp_dot(axis, axis);
}

/* `planes` are the normals of the planes that the two lie in. */
static bool are_apart(shape a, shape b, const double *const planes[2], double gap) {
    double edges[6][3], axis[3];
    for (int n = 0; n < 6; n++) {
        const shape *of = n < 3 ? &b : &a;
        sp_difference(of->vertex[(n + 1) % 3], of->vertex[n % 3], edges[n]);
        sp_cross(planes[n < 3], edges[n], axis);
        if (axis_parts(axis, a, b, gap)) return true;
    }
    if (axis_parts(planes[0], a, b, gap) || axis_parts(planes[1], a, b, gap)) return true;
    for (int n = 0; n < 9; n++) {
        sp_cross(edges[n % 3], edges[3 + n / 3], axis);
        if (axis_parts(axis, a, b, gap)) return true;
    }
    return axis_parts(edges[0], a, b, gap); /* for lines that follow one another */
}

static shape whole(const sp_element *element) {
    return (shape){{element->vertex[0], element->vertex[1], element->vertex[2]}};
}

/* The vertices that `other` does not have. Gives their number. */
static int own_part(const sp_element *element, const sp_element *other, int dimension, shape *own) {
    int count = 0;
    for (int n = 0; n < dimension; n++) {
        bool shared = false;
        for (int m = 0; m < dimension; m++)
            shared |= sp_same_point(element->vertex[n], other->vertex[m]);
        for (int later = count; later < 3 && !shared; later++)
            own->vertex[later] = element->vertex[n];
        count += !shared;
    }
    return count;
}

/* For neighbours: whether one is folded back flat onto the other. */
static bool lies_on(const sp_element *element, const double apex[3], const sp_element *other,
                    double gap) {
    double offset[3];
    sp_difference(apex, other->vertex[0], offset);
    return sp_dot(element->normal, other->normal) < -0.5 &&
           fabs(sp_dot(offset, other->normal)) <= gap;
}

/* Triangles with one vertex in common meet elsewhere only if the far edge of one meets the other.
 */
bool sp_elements_overlap(const sp_element *a, const sp_element *b, int dimension, double gap) {
    static const double upright[3] = {0, 0, 1};
    const double *const planes[] = {dimension == 2 ? upright : a->normal,
                                    dimension == 2 ? upright : b->normal};
    shape own_a = whole(a), own_b = whole(b);
    const int own = own_part(a, b, dimension, &own_a);
    if (own == dimension) return !are_apart(own_a, own_b, planes, gap);
    if (own == 0) return true;
    own_part(b, a, dimension, &own_b);
    if (own == 1) return lies_on(a, own_a.vertex[0], b, gap) || lies_on(b, own_b.vertex[0], a, gap);
    return !are_apart(own_a, whole(b), planes, gap) || !are_apart(whole(a), own_b, planes, gap);
}
