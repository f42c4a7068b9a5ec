/* Moving, turning and clipping the elements of a surface file. */
#include "gas/species.h"
#include "geometry/polygon.h"
#include "geometry/surface_file.h"

/* A vertex that misses a face by less than this would leave an element of no size. */
static const double least_snap = 1e-12;

static double *vertex_at(const sp_surface_draft *draft, int64_t n) {
    return qn_at(draft->elements, n / 3).vertex[n % 3];
}

void sp_draft_translate(sp_surface_draft *draft, const double shift[3]) {
    for (int axis = 0; axis < draft->dimension; axis++) draft->origin[axis] += shift[axis];
    for (int64_t n = 0; n < 3 * draft->count; n++)
        for (int axis = 0; axis < draft->dimension; axis++)
            vertex_at(draft, n)[axis] += shift[axis];
}

static void map_about_origin(sp_surface_draft *draft, double matrix[3][3]) {
    for (int64_t n = 0; n < 3 * draft->count; n++) {
        double *x = vertex_at(draft, n), offset[3];
        sp_difference(x, draft->origin, offset);
        for (int axis = 0; axis < (draft->dimension == 2 ? 2 : 3); axis++)
            x[axis] = sp_dot(matrix[axis], offset) + draft->origin[axis];
    }
}

void sp_draft_scale(sp_surface_draft *draft, const double factor[3]) {
    map_about_origin(draft, (double[3][3]){{factor[0]}, {0, factor[1]}, {0, 0, factor[2]}});
}

/* By the rotation's unit quaternion. */
void sp_draft_rotate(sp_surface_draft *draft, double degrees, const double axis[3]) {
    const double half = 0.5 * (degrees * (SP_PI / 180)), length = sp_length(axis), w = cos(half);
    double q[3], matrix[3][3];
    for (int i = 0; i < 3; i++) q[i] = axis[i] / length * sin(half);
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        matrix[i][i] = w * w + q[i] * q[i] - q[j] * q[j] - q[k] * q[k];
        matrix[i][j] = 2 * (q[i] * q[j] - w * q[k]);
        matrix[j][i] = 2 * (q[i] * q[j] + w * q[k]);
    }
    map_about_origin(draft, matrix);
}

void sp_draft_invert(sp_surface_draft *draft) {
    for (int64_t n = 0; n < draft->count; n++) {
        sp_element *element = &qn_at(draft->elements, n);
        const sp_element before = *element;
        const int last = draft->dimension - 1;
        sp_copy(before.vertex[last], element->vertex[last - 1]);
        sp_copy(before.vertex[last - 1], element->vertex[last]);
        sp_copy(element->vertex[last], element->vertex[2]);
    }
}

static qn_status append(sp_surface_draft *draft, const sp_element *element) {
    const bool degenerate =
        sp_same_point(element->vertex[0], element->vertex[1]) ||
        sp_same_point(element->vertex[0], element->vertex[2]) ||
        (draft->dimension == 3 && sp_same_point(element->vertex[1], element->vertex[2]));
    if (degenerate) return QN_OK;
    QN_TRY(qn_view_reserve(draft->exec, &draft->elements, draft->count + 1));
    qn_at(draft->elements, draft->count++) = *element;
    return QN_OK;
}

/* The line is the rectangle's upper edge, which runs the same way. */
static qn_status append_line(sp_surface_draft *draft, sp_element line, const sp_polygon *part) {
    for (int n = 0; n < part->corners; n++) {
        if (part->edge[n] != SP_EDGE_ON_FACE + 5) continue;
        for (int end = 0; end < 3; end++) {
            sp_copy(part->corner[(n + (end > 0)) % part->corners], line.vertex[end]);
            line.vertex[end][2] = 0;
        }
        return append(draft, &line);
    }
    return QN_OK;
}

static qn_status append_fan(sp_surface_draft *draft, sp_element triangle, const sp_polygon *part) {
    for (int n = 1; n + 1 < part->corners; n++) {
        sp_copy(part->corner[0], triangle.vertex[0]);
        sp_copy(part->corner[n], triangle.vertex[1]);
        sp_copy(part->corner[n + 1], triangle.vertex[2]);
        QN_TRY(append(draft, &triangle));
    }
    return QN_OK;
}

qn_status sp_draft_clip(sp_surface_draft *draft, const sp_bounds *box, double fraction) {
    double snap[3] = {0, 0, 0};
    for (int axis = 0; axis < draft->dimension; axis++) {
        const double lo = box->lo[axis], hi = box->hi[axis];
        snap[axis] = least_snap * fmax(hi - lo, fmax(fabs(lo), fabs(hi)));
        const double reach = fmax(snap[axis], fraction * (hi - lo));
        for (int64_t n = 0; n < 3 * draft->count; n++) {
            double *x = &vertex_at(draft, n)[axis];
            if (!(fabs(*x) <= 1e30))
                return qn_fail(QN_BAD_INPUT, "the transforms take element %d beyond 1e30 m",
                               (int)(n / 3 + 1));
            *x = fabs(*x - lo) < reach ? lo : fabs(*x - hi) < reach ? hi : *x;
        }
    }
    sp_element_1d whole = draft->elements;
    const int64_t count = draft->count;
    draft->count = 0;
    QN_TRY(qn_view_create(draft->exec, &draft->elements, "elements", QN_HOST, count));
    for (int64_t n = 0; n < count; n++) {
        sp_polygon part;
        sp_clip_element(&qn_at(whole, n), draft->dimension, box, snap, &part);
        QN_TRY((draft->dimension == 2 ? append_line : append_fan)(draft, qn_at(whole, n), &part));
    }
    qn_view_free(draft->exec, &whole);
    return QN_OK;
}
