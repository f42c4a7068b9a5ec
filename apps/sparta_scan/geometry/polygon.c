#include "geometry/polygon.h"

static sp_bounds with_depth(const sp_bounds *box, int dimension) {
    sp_bounds deep = *box;
    if (dimension == 3) return deep;
    deep.lo[2] = 0;
    deep.hi[2] = 1;
    return deep;
}

static void add_corner(sp_polygon *part, const double x[3], int edge) {
    if (part->corners == SP_POLYGON_LIMIT) return;
    sp_copy(x, part->corner[part->corners]);
    part->edge[part->corners++] = (uint8_t)edge;
}

static void take_element(const sp_element *element, int dimension, sp_polygon *part) {
    part->corners = 0;
    for (int n = 0; n < (dimension == 3 ? 3 : 4); n++) {
        add_corner(part, element->vertex[dimension == 3 ? n : n / 2], n);
        if (dimension == 2) part->corner[n][2] = n == 1 || n == 2 ? 2 : -1;
    }
}

typedef struct {
    const sp_bounds *box;
    const double *snap; /* may be NULL */
    bool keeps_faces;
} clipping;

/* Always from the inner end, so that it does not matter which way an edge runs. */
static void cut_edge(const clipping *c, int axis, double plane, const double inner[3],
                     const double outer[3], double x[3]) {
    const double share = (plane - inner[axis]) / (outer[axis] - inner[axis]);
    for (int n = 0; n < 3; n++) {
        const double a = inner[n], b = outer[n];
        x[n] = outer[axis] == plane ? b : sp_clamp(a + share * (b - a), QN_MIN(a, b), QN_MAX(a, b));
        if (c->snap && fabs(x[n] - c->box->lo[n]) <= c->snap[n]) x[n] = c->box->lo[n];
        if (c->snap && fabs(x[n] - c->box->hi[n]) <= c->snap[n]) x[n] = c->box->hi[n];
    }
    x[axis] = plane;
}

static void clip_at_face(const clipping *c, int face, sp_polygon *part) {
    const int axis = face / 2, corners = part->corners;
    const double plane = face % 2 ? c->box->hi[axis] : c->box->lo[axis];
    bool inside[SP_POLYGON_LIMIT], all = true;
    for (int n = 0; n < corners; n++) {
        const double x = part->corner[n][axis];
        inside[n] = x == plane ? c->keeps_faces : (x < plane) == face % 2;
        all &= inside[n];
    }
    if (all) return;
    sp_polygon kept;
    kept.corners = 0;
    for (int n = 0; n < corners; n++) {
        const int next = n + 1 < corners ? n + 1 : 0;
        if (inside[n]) add_corner(&kept, part->corner[n], part->edge[n]);
        if (inside[n] == inside[next]) continue;
        double x[3];
        cut_edge(c, axis, plane, part->corner[inside[n] ? n : next],
                 part->corner[inside[n] ? next : n], x);
        add_corner(&kept, x, inside[n] ? SP_EDGE_ON_FACE + face : part->edge[n]);
    }
    part->corners = 0;
    for (int n = 0; n < kept.corners; n++) add_corner(part, kept.corner[n], kept.edge[n]);
}

void sp_clip_element(const sp_element *element, int dimension, const sp_bounds *box,
                     const double snap[3], sp_polygon *part) {
    const sp_bounds deep = with_depth(box, dimension);
    const clipping c = {&deep, snap, false};
    take_element(element, dimension, part);
    for (int face = 0; face < 6; face++) clip_at_face(&c, face, part);
}

bool sp_element_touches(const sp_element *element, int dimension, const sp_bounds *box) {
    const sp_bounds own = sp_element_bounds(element);
    for (int axis = 0; axis < dimension; axis++)
        if (own.lo[axis] > box->hi[axis] || own.hi[axis] < box->lo[axis]) return false;
    for (int n = 0; n < dimension; n++)
        if (sp_bounds_hold(box, element->vertex[n])) return true;
    const clipping c = {box, NULL, true};
    sp_polygon part;
    take_element(element, 3, &part);
    for (int face = 0; face < 2 * dimension; face++) clip_at_face(&c, face, &part);
    return part.corners > 0;
}

/* Twice the vector area of the triangle from the first corner to the n-th and the next. */
static void fan_area(const sp_polygon *part, int n, double area[3]) {
    double a[3], b[3];
    sp_difference(part->corner[n], part->corner[0], a);
    sp_difference(part->corner[n + 1], part->corner[0], b);
    sp_cross(a, b, area);
}

double sp_polygon_area(const sp_polygon *part) {
    double sum = 0, area[3];
    for (int n = 1; n + 1 < part->corners; n++) {
        fan_area(part, n, area);
        sum += 0.5 * sp_length(area);
    }
    return sum;
}

double sp_polygon_volume_term(const sp_polygon *part, int dimension, const sp_bounds *box) {
    enum { XHI = SP_EDGE_ON_FACE + 1, YHI = SP_EDGE_ON_FACE + 3 };
    const sp_bounds deep = with_depth(box, dimension);
    const double *lo = deep.lo;
    double volume = 0, open_area = 0, open_length = 0, area[3];
    for (int n = 1; n + 1 < part->corners; n++) {
        fan_area(part, n, area);
        volume -= area[0] / 6 *
                  ((part->corner[0][0] - lo[0]) + (part->corner[n][0] - lo[0]) +
                   (part->corner[n + 1][0] - lo[0]));
    }
    for (int n = 0; n < part->corners; n++) {
        const int next = n + 1 < part->corners ? n + 1 : 0;
        const double *from = part->corner[n], *to = part->corner[next];
        if (part->edge[n] == XHI)
            open_area += (to[2] - from[2]) * 0.5 * ((from[1] - lo[1]) + (to[1] - lo[1]));
        if (part->edge[n] == XHI && part->edge[next] == YHI) open_length -= to[2] - lo[2];
        if (part->edge[n] == YHI && part->edge[next] == XHI) open_length += to[2] - lo[2];
    }
    return volume + (deep.hi[0] - lo[0]) * (open_area + (deep.hi[1] - lo[1]) * open_length);
}
