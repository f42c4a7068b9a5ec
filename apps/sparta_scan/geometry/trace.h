/* The bodies as kernels see them: where a path meets them, and whether a point is inside one.
 *
 * No particle can leak, because it only ever moves along a path that surely enters no element. One
 * that may do so is cut short, a skin's thickness in front of the element, and tried again. */
#ifndef SPARTA_SCAN_GEOMETRY_TRACE_H
#define SPARTA_SCAN_GEOMETRY_TRACE_H

#include "geometry/search_tree.h"

typedef struct {
    int32_t dimension;
    double skin; /* some hundred roundings of a coordinate */
    sp_element_1d elements;
    sp_search_tree opaque, transparent;
} sp_surface_mesh;

QN_INLINE bool sp_mesh_has_bodies(const sp_surface_mesh *mesh) {
    return mesh->opaque.members.extent[0] > 0;
}

typedef struct {
    int32_t element;
    double share; /* of the path, which ends a skin's thickness in front of the element */
} sp_hit;

/* The first element that a path may enter. A tie goes to the lowest number. */
QN_INLINE sp_hit sp_first_hit(const sp_surface_mesh *mesh, const double from[3],
                              const double to[3]) {
    sp_hit hit = {SP_NO_ELEMENT, 1};
    double earliest = INFINITY;
    sp_search search = sp_search_along(from, to);
    for (int32_t n; (n = sp_search_next(&mesh->opaque, &search)) != SP_NO_ELEMENT;) {
        const sp_element *element = &qn_at(mesh->elements, n);
        sp_rounded start, end;
        if (!sp_path_may_enter(element, mesh->dimension, from, to, &start, &end)) continue;
        const double when = sp_share_until(start, end, 0);
        if (when > earliest || (when == earliest && n > hit.element)) continue;
        const double clear =
            mesh->skin * sp_height_unit(element, mesh->dimension) + 4 * (start.error + end.error);
        earliest = when;
        hit.element = n;
        hit.share = sp_share_until(start, end, clear);
    }
    return hit;
}

/* Brings `to` back along the path until that is surely clear. */
QN_INLINE sp_hit sp_trace(const sp_surface_mesh *mesh, const double from[3], double to[3]) {
    enum { TRIES = 8 };
    sp_hit hit = {SP_NO_ELEMENT, 1};
    for (int tries = 1; hit.share > 0 && !sp_same_point(from, to); tries++) {
        const sp_hit next = sp_first_hit(mesh, from, to);
        if (next.element == SP_NO_ELEMENT) break;
        const double share = tries < TRIES ? next.share : 0;
        hit.element = next.element;
        hit.share *= share;
        QN_UNROLL(3)
        for (int axis = 0; axis < 3; axis++) {
            const double a = from[axis], b = to[axis];
            to[axis] = sp_clamp(a + share * (b - a), fmin(a, b), fmax(a, b));
        }
    }
    return hit;
}

/* The next transparent element that a path goes through from its front, or SP_NO_ELEMENT. */
QN_INLINE int32_t sp_next_passage(const sp_surface_mesh *mesh, sp_search *search,
                                  const double from[3], const double to[3], double *share) {
    for (int32_t n; (n = sp_search_next(&mesh->transparent, search)) != SP_NO_ELEMENT;) {
        sp_rounded start, end;
        if (!sp_path_may_enter(&qn_at(mesh->elements, n), mesh->dimension, from, to, &start, &end))
            continue;
        *share = sp_share_until(start, end, 0);
        if (start.value > 0 && end.value <= 0) return n;
    }
    return SP_NO_ELEMENT;
}

/* ---- Inside and outside ---- */

/* A point well inside an element, which is another one for each `variation`. */
QN_INLINE void sp_element_landmark(const sp_element *element, int variation, double x[3]) {
    sp_element_point(element, 0.2718 + 0.00731 * variation, 0.3141 - 0.00379 * variation, x);
}

/* In how many more bodies a point is than the front of the element `landmark`, by the crossings on
 * the way there. The element `skipped` is left out. Gives false if that is unsure. */
QN_INLINE bool sp_depth_of(const sp_surface_mesh *mesh, const double x[3], int32_t skipped,
                           int32_t landmark, int variation, int *depth) {
    const sp_element *goal = &qn_at(mesh->elements, landmark);
    const int side = sp_sure_sign(sp_height_above(goal, mesh->dimension, x));
    if (side == 0) return false;
    double to[3];
    sp_element_landmark(goal, variation, to);
    if (!sp_line_pierces(goal, mesh->dimension, x, to)) return false;
    *depth = side < 0;
    sp_search search = sp_search_along(x, to);
    for (int32_t n; (n = sp_search_next(&mesh->opaque, &search)) != SP_NO_ELEMENT;) {
        if (n == landmark || n == skipped) continue;
        if (!sp_count_crossing(&qn_at(mesh->elements, n), mesh->dimension, x, to, depth))
            return false;
    }
    return true;
}

typedef enum { SP_IN_GAS, SP_ON_SURFACE, SP_IN_BODY } sp_whereabouts;

/* For a point of the box. A path that grazes an edge tells nothing, so others are tried. */
QN_INLINE sp_whereabouts sp_whereabouts_of(const sp_surface_mesh *mesh, const double x[3]) {
    enum { TRIES = 24 };
    if (!sp_mesh_has_bodies(mesh)) return SP_IN_GAS;
    uint64_t place = (uint64_t)sp_search_near(&mesh->opaque, x);
    for (int tries = 0; tries < TRIES; tries++, place += UINT64_C(2654435761)) {
        const int64_t chosen = (int64_t)(place % (uint64_t)mesh->opaque.members.extent[0]);
        int depth;
        if (sp_depth_of(mesh, x, SP_NO_ELEMENT, qn_at(mesh->opaque.members, chosen), tries, &depth))
            return depth > 0 ? SP_IN_BODY : SP_IN_GAS;
    }
    return SP_ON_SURFACE;
}

#endif
