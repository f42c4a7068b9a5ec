/* The tracer and the cutting of cells rely on a surface that parts the box into gas and bodies.
 * That is so if it is closed, does not meet itself, and has the same gas in front of all its
 * shells. */
#include <quern/elementary.h>

#include "geometry/disjoint_sets.h"
#include "geometry/surface.h"

/* ---- Closed: each edge is used once in each direction ---- */

enum { SIDES = 3, EMPTY = -1 };

/* In two dimensions a line's start is an edge from there to nowhere, and its end one back. */
typedef struct {
    const double *from, *to;
} edge;

static const double nowhere[3] = {INFINITY, INFINITY, INFINITY};

static edge edge_of(const sp_surface_mesh *mesh, int32_t number) {
    const sp_element *element = &qn_at(mesh->elements, number / SIDES);
    const int side = number % SIDES;
    if (mesh->dimension == 3) return (edge){element->vertex[side], element->vertex[(side + 1) % 3]};
    return side ? (edge){nowhere, element->vertex[1]} : (edge){element->vertex[0], nowhere};
}

static bool is_edge(const sp_surface_mesh *mesh, int32_t number) {
    return !qn_at(mesh->elements, number / SIDES).transparent &&
           (mesh->dimension == 3 || number % SIDES != 1);
}

/* The table's entry for an edge, or the empty one where that belongs. */
static int32_t *entry_for(const sp_surface_mesh *mesh, qn_i32_1d table, edge wanted) {
    uint64_t hash = 0;
    for (int n = 0; n < 6; n++) {
        const double x = (n < 3 ? wanted.from : wanted.to)[n % 3] + 0.0; /* which makes -0 into 0 */
        hash = (hash ^ hash >> 31 ^ qn_bits_of_f64(x)) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
    }
    for (;; hash++) {
        int32_t *entry = &qn_at(table, (int64_t)(hash % (uint64_t)table.extent[0]));
        if (*entry == EMPTY) return entry;
        const edge found = edge_of(mesh, *entry);
        if (sp_same_point(found.from, wanted.from) && sp_same_point(found.to, wanted.to))
            return entry;
    }
}

static bool lies_on_box(const sp_surface *surface, edge e) {
    const double *from = e.from == nowhere ? e.to : e.from, *to = e.to == nowhere ? e.from : e.to;
    for (int axis = 0; axis < surface->host.dimension; axis++)
        if (from[axis] == to[axis] &&
            (to[axis] == surface->box.lo[axis] || to[axis] == surface->box.hi[axis]))
            return true;
    return false;
}

static qn_status match_edges(sp_surface *surface, qn_i32_1d table) {
    const sp_surface_mesh *mesh = &surface->host;
    const int32_t edges = (int32_t)(SIDES * sp_surface_count(surface));
    for (int32_t n = 0; n < edges; n++) {
        if (!is_edge(mesh, n)) continue;
        int32_t *entry = entry_for(mesh, table, edge_of(mesh, n));
        if (*entry != EMPTY)
            return qn_fail(QN_BAD_INPUT,
                           "elements %d and %d run the same way %s: one of them is inverted or "
                           "doubled, or two bodies touch there",
                           *entry / SIDES + 1, n / SIDES + 1,
                           mesh->dimension == 2 ? "at a point" : "along an edge");
        *entry = n;
    }
    for (int32_t n = 0; n < edges; n++) {
        surface->neighbours.data[n] = SP_NO_ELEMENT;
        if (!is_edge(mesh, n)) continue;
        const edge e = edge_of(mesh, n);
        const int32_t back = *entry_for(mesh, table, (edge){e.to, e.from});
        const double *x = e.from == nowhere ? e.to : e.from;
        if (back != EMPTY)
            surface->neighbours.data[n] = back / SIDES;
        else if (!lies_on_box(surface, e))
            return qn_fail(QN_BAD_INPUT,
                           "the surface is open: element %d has no neighbour %s (%.17g %.17g "
                           "%.17g), and shared vertices must be exactly equal",
                           n / SIDES + 1, mesh->dimension == 2 ? "at" : "along its edge from", x[0],
                           x[1], x[2]);
    }
    return QN_OK;
}

static qn_status require_closed(sp_surface *surface) {
    qn_exec *exec = surface->app->exec;
    const int64_t count = sp_surface_count(surface);
    qn_i32_1d table;
    QN_TRY(qn_view_create(exec, &surface->neighbours, "neighbours", QN_HOST, count, SIDES));
    QN_TRY(
        qn_view_create(exec, &table, "edges", QN_HOST | QN_UNINITIALIZED, 2 * SIDES * count + 1));
    QN_TRY(qn_view_fill(exec, table, EMPTY));
    const qn_status status = match_edges(surface, table);
    qn_view_free(exec, &table);
    return status;
}

/* ---- Apart ---- */

static bool bounds_meet(const sp_bounds *a, const sp_bounds *b, double gap) {
    bool meet = true;
    for (int axis = 0; axis < 3; axis++)
        meet &= a->lo[axis] <= b->hi[axis] + gap && b->lo[axis] <= a->hi[axis] + gap;
    return meet;
}

/* Each rank takes a share of the elements, and pairs them with the later ones. */
static qn_status require_apart(const sp_surface *surface) {
    const sp_surface_mesh *mesh = &surface->host;
    const double gap = mesh->skin / 64;
    const qn_span share =
        qn_even_share(sp_surface_count(surface), surface->app->rank, surface->app->ranks);
    for (int32_t n = (int32_t)share.begin; n < share.end; n++) {
        const sp_element *element = &qn_at(mesh->elements, n);
        if (element->transparent) continue;
        const sp_bounds box = sp_element_bounds(element);
        sp_search search = mesh->dimension == 2
                               ? sp_search_along(element->vertex[0], element->vertex[1])
                               : sp_search_within(&box);
        for (int32_t m; (m = sp_search_next(&mesh->opaque, &search)) != SP_NO_ELEMENT;) {
            if (m <= n) continue;
            const sp_element *other = &qn_at(mesh->elements, m);
            const sp_bounds other_box = sp_element_bounds(other);
            if (!bounds_meet(&box, &other_box, gap) ||
                !sp_elements_overlap(element, other, mesh->dimension, gap))
                continue;
            const bool back_to_back = sp_dot(element->normal, other->normal) < -1 + 1e-12;
            return qn_fail(QN_BAD_INPUT,
                           back_to_back
                               ? "elements %d and %d lie on each other: a body, or the gap "
                                 "between two, has no thickness there"
                               : "elements %d and %d cross or touch: bodies must not overlap",
                           n + 1, m + 1);
        }
    }
    return QN_OK;
}

/* ---- Facing the same gas ---- */

/* Whether the front of an element is in as many bodies as that of another. */
static bool faces_same_gas(const sp_surface *surface, int32_t number, int32_t landmark) {
    enum { TRIES = 24 };
    const sp_surface_mesh *mesh = &surface->host;
    for (int tries = 0; tries < TRIES; tries++) {
        const sp_element *element = &qn_at(mesh->elements, number);
        double from[3], to[3];
        sp_element_landmark(element, tries, from);
        sp_element_landmark(&qn_at(mesh->elements, landmark), tries, to);
        const int side = sp_sure_sign(sp_height_above(element, mesh->dimension, to));
        int depth;
        if (side && sp_line_pierces(element, mesh->dimension, to, from) &&
            sp_depth_of(mesh, from, number, landmark, tries, &depth))
            return depth == (side < 0);

        /* The two may lie in one plane, so each moves on over its shell. */
        int32_t *moved = tries % 2 ? &landmark : &number;
        const int32_t next =
            qn_at(surface->neighbours, *moved, mesh->dimension == 3 ? tries % 3 : 0);
        if (next != SP_NO_ELEMENT) *moved = next;
    }
    return true;
}

static qn_status require_one_gas(const sp_surface *surface) {
    const int32_t count = (int32_t)sp_surface_count(surface);
    qn_i32_1d shells;
    QN_TRY(qn_view_create(surface->app->exec, &shells, "shells", QN_HOST, count));
    for (int32_t n = 0; n < count; n++) qn_at(shells, n) = n;
    for (int32_t n = 0; n < SIDES * count; n++)
        if (surface->neighbours.data[n] != SP_NO_ELEMENT)
            sp_join_sets(shells.data, n / SIDES, surface->neighbours.data[n]);
    qn_status status = QN_OK;
    for (int32_t n = 0, last = SP_NO_ELEMENT; n < count && status == QN_OK; n++) {
        if (qn_at(shells, n) != n || qn_at(surface->host.elements, n).transparent) continue;
        if (last != SP_NO_ELEMENT && !faces_same_gas(surface, n, last))
            status = qn_fail(QN_BAD_INPUT,
                             "the bodies with elements %d and %d disagree on where the gas is: one "
                             "is inverted, or lies inside another",
                             last + 1, n + 1);
        last = n;
    }
    qn_view_free(surface->app->exec, &shells);
    return status;
}

qn_status sp_surface_require_sound(sp_surface *surface) {
    QN_TRY(require_closed(surface));
    const qn_status apart = require_apart(surface);
    QN_TRY(surface->app->ranks > 1 ? qn_comm_agree(surface->app->comm, apart) : apart);
    return require_one_gas(surface);
}

/* By the divergence theorem, the elements' shadows on a face add up to the difference between the
 * bodies' sections at that face and the opposite one. So do their moments. */
qn_status sp_surface_require_periodic(const sp_surface *surface, int axis) {
    const sp_surface_mesh *mesh = &surface->host;
    const sp_bounds *box = &surface->box;
    if (!surface->reaches_face[2 * axis] && !surface->reaches_face[2 * axis + 1]) return QN_OK;
    double moments[3] = {0, 0, 0}, size = 0;
    for (int64_t n = 0; n < sp_surface_count(surface); n++) {
        const sp_element *element = &qn_at(mesh->elements, n);
        const sp_bounds own = sp_element_bounds(element);
        const bool on_face = own.lo[axis] == box->hi[axis] || own.hi[axis] == box->lo[axis];
        const bool faces_box = (own.lo[axis] == box->hi[axis]) == (element->normal[axis] < 0);
        if (element->transparent || (on_face && !faces_box)) continue;
        double centre[3];
        sp_element_point(element, 1.0 / mesh->dimension, mesh->dimension == 3 ? 1.0 / 3 : 0,
                         centre);
        for (int m = 0; m < (mesh->dimension == 2 ? 2 : 3); m++)
            moments[m] += element->area * element->normal[axis] *
                          (m == axis ? 1 : (centre[m] - box->lo[m]) / (box->hi[m] - box->lo[m]));
        size += element->area;
    }
    if (sp_length(moments) <= 1e-6 * size) return QN_OK;
    return qn_fail(
        QN_BAD_INPUT,
        "the bodies' sections at the periodic faces %s and %s differ, so particles would "
        "come round into a body",
        qn_face_name(2 * axis), qn_face_name(2 * axis + 1));
}
