#include "geometry/surface.h"

#include <inttypes.h>

#include <quern/sum.h>

#include "geometry/polygon.h"

/* An element, its neighbours, two nodes and a centre while the tree is built, and the table of its
 * edges; and of those what a kernel needs. */
enum { HOST_BYTES_PER_ELEMENT = 340, DEVICE_BYTES_PER_ELEMENT = 200 };

qn_status sp_surface_create(qn_app *app, sp_surface *surface) {
    *surface = (sp_surface){.app = app, .groups = {.count = 1, .name = {"all"}}};
    QN_TRY(qn_columns_create(app, (qn_columns_options){0}, &surface->set));
    QN_TRY(qn_columns_add(&surface->set, QN_FIELD(&surface->areas), "areas", 1, 0));
    return qn_columns_add(&surface->set, QN_FIELD(&surface->groups.mask), "groups", 1, 0);
}

static void free_mesh(qn_exec *exec, sp_surface_mesh *mesh) {
    qn_view_free(exec, &mesh->elements);
    sp_search_tree_free(exec, &mesh->opaque);
    sp_search_tree_free(exec, &mesh->transparent);
}

static void free_meshes(sp_surface *surface) {
    free_mesh(surface->app->exec, &surface->device);
    free_mesh(surface->app->exec, &surface->host);
    qn_view_free(surface->app->exec, &surface->neighbours);
}

void sp_surface_destroy(sp_surface *surface) {
    if (!surface->app) return;
    free_meshes(surface);
    qn_columns_destroy(&surface->set);
}

static qn_status upload_tree(qn_exec *exec, sp_search_tree *device, const sp_search_tree *host) {
    QN_TRY(qn_view_mirror_copy(exec, &device->nodes, host->nodes, QN_DEVICE));
    return qn_view_mirror_copy(exec, &device->members, host->members, QN_DEVICE);
}

static qn_status upload_share(sp_surface *surface) {
    qn_exec *exec = surface->app->exec;
    const int64_t count = surface->set.count;
    qn_f64_1d areas;
    qn_i32_1d masks;
    QN_TRY(qn_view_create(exec, &areas, "areas", QN_HOST, count));
    QN_TRY(qn_view_create(exec, &masks, "groups", QN_HOST, count));
    for (int64_t n = 0; n < count; n++) {
        const sp_element *element = &qn_at(surface->host.elements, surface->share.begin + n);
        qn_at(areas, n) = element->area;
        qn_at(masks, n) = (int32_t)element->groups;
    }
    QN_TRY(qn_view_copy(exec, qn_view_range(surface->areas, 0, count), areas));
    QN_TRY(qn_view_copy(exec, qn_view_range(surface->groups.mask, 0, count), masks));
    qn_view_free(exec, &areas);
    qn_view_free(exec, &masks);
    return QN_OK;
}

qn_status sp_surface_upload(sp_surface *surface) {
    if (sp_surface_count(surface) == 0) return QN_OK;
    QN_TRY(qn_view_copy(surface->app->exec, surface->device.elements, surface->host.elements));
    return upload_share(surface);
}

static qn_status upload_mesh(sp_surface *surface) {
    qn_exec *exec = surface->app->exec;
    sp_surface_mesh *device = &surface->device, *host = &surface->host;
    *device = (sp_surface_mesh){.dimension = host->dimension, .skin = host->skin};
    QN_TRY(qn_view_mirror(exec, &device->elements, host->elements, QN_DEVICE));
    QN_TRY(upload_tree(exec, &device->opaque, &host->opaque));
    QN_TRY(upload_tree(exec, &device->transparent, &host->transparent));
    return sp_surface_upload(surface);
}

static void take_box(sp_surface *surface, const qn_script_box *box) {
    double scale = 0;
    sp_copy(box->lo, surface->box.lo);
    sp_copy(box->hi, surface->box.hi);
    for (int axis = 0; axis < box->dimension; axis++)
        scale = fmax(scale, fmax(fabs(box->lo[axis]), fabs(box->hi[axis])));
    surface->host.dimension = box->dimension;
    surface->host.skin = 0x1p-44 * scale;
}

static qn_status place_element(sp_surface *surface, int64_t number) {
    sp_element *element = &qn_at(surface->host.elements, number);
    const int dimension = surface->host.dimension;
    for (int n = 0; n < dimension; n++) {
        const double *x = element->vertex[n];
        if (!sp_bounds_hold(&surface->box, x))
            return qn_fail(QN_BAD_INPUT,
                           "element %" PRId64
                           " has the vertex (%.15g %.15g %.15g) outside the box; "
                           "move the body, or end read_surf with 'clip'",
                           number + 1, x[0], x[1], x[2]);
        for (int axis = 0; axis < dimension && !element->transparent; axis++) {
            surface->reaches_face[2 * axis] |= x[axis] == surface->box.lo[axis];
            surface->reaches_face[2 * axis + 1] |= x[axis] == surface->box.hi[axis];
        }
    }
    double first[3], second[3] = {0, 0, -1};
    sp_difference(element->vertex[1], element->vertex[0], first);
    if (dimension == 3) sp_difference(element->vertex[2], element->vertex[0], second);
    sp_cross(first, second, element->normal);
    const double size = sp_length(element->normal);
    const double longest = dimension == 2 ? 1 : fmax(sp_length(first), sp_length(second));
    if (!(size > longest * surface->host.skin / 16))
        return qn_fail(QN_BAD_INPUT, "element %" PRId64 " has no %s; take it out of the surface",
                       number + 1, dimension == 2 ? "length" : "area");
    for (int axis = 0; axis < 3; axis++) element->normal[axis] /= size;
    element->area = size / (dimension - 1);
    element->wall = SP_NO_WALL;
    return QN_OK;
}

/* The terms leave open whether the whole box is to be added, and their sign tells. Where the sum is
 * next to nothing, the box is nearly all gas or all solid, and any point tells. */
static double find_gas_volume(const sp_surface *surface) {
    const sp_surface_mesh *mesh = &surface->host;
    const double whole = sp_bounds_volume(&surface->box, mesh->dimension);
    qn_exact_sum terms = {0};
    for (int64_t n = 0; n < sp_surface_count(surface); n++) {
        if (qn_at(mesh->elements, n).transparent) continue;
        sp_polygon part;
        sp_clip_element(&qn_at(mesh->elements, n), mesh->dimension, &surface->box, NULL, &part);
        qn_exact_sum_add(&terms, sp_polygon_volume_term(&part, mesh->dimension, &surface->box));
    }
    const double sum = qn_exact_sum_value(&terms);
    if (fabs(sum) > 1e-9 * whole) return sum < 0 ? whole + sum : sum;
    double x[3];
    sp_bounds_point(&surface->box, (double[]){0.4142, 0.7321, 0.2361}, mesh->dimension, x);
    return sp_whereabouts_of(mesh, x) == SP_IN_BODY ? fabs(sum) : whole - fabs(sum);
}

qn_status sp_surface_build_mesh(sp_surface *grown, const qn_script_box *box,
                                sp_const_element_1d old, const sp_surface_draft *draft) {
    take_box(grown, box);
    qn_exec *exec = grown->app->exec;
    sp_surface_mesh *mesh = &grown->host;
    const int64_t before = old.extent[0], count = before + draft->count;
    QN_TRY(qn_view_create(exec, &mesh->elements, "elements", QN_HOST | QN_UNINITIALIZED, count));
    for (int64_t n = 0; n < count; n++) {
        qn_at(mesh->elements, n) = n < before ? qn_at(old, n) : qn_at(draft->elements, n - before);
        if (n >= before) QN_TRY(place_element(grown, n));
    }
    QN_TRY(sp_search_tree_build(exec, mesh->elements.ro, false, mesh->skin, &mesh->opaque));
    QN_TRY(sp_search_tree_build(exec, mesh->elements.ro, true, mesh->skin, &mesh->transparent));
    QN_TRY(sp_surface_require_sound(grown));
    grown->gas_volume = find_gas_volume(grown);
    return QN_OK;
}

qn_status sp_surface_add(sp_surface *surface, const qn_script_box *box,
                         const sp_surface_draft *draft) {
    qn_app *app = surface->app;
    const int64_t count = sp_surface_count(surface) + draft->count;
    if (count > SP_ELEMENT_LIMIT)
        return qn_fail(QN_BAD_INPUT, "there can be at most %d elements", SP_ELEMENT_LIMIT);
    const double device_bytes = qn_exec_is_host(app->exec) ? 0 : DEVICE_BYTES_PER_ELEMENT;
    QN_TRY(qn_require_memory(app, "the surface", device_bytes * (double)count,
                             HOST_BYTES_PER_ELEMENT * (double)count));
    sp_surface grown = *surface;
    grown.host = grown.device = (sp_surface_mesh){0};
    grown.neighbours = (qn_i32_2d){0};
    const qn_status status = sp_surface_build_mesh(&grown, box, surface->host.elements.ro, draft);
    free_meshes(status == QN_OK ? surface : &grown);
    QN_TRY(status);

    *surface = grown;
    surface->version++;
    surface->share = qn_even_share(count, app->rank, app->ranks);
    surface->set.count = 0;
    QN_TRY(qn_columns_extend(&surface->set, surface->share.end - surface->share.begin));
    return upload_mesh(surface);
}

bool sp_surface_touches(const sp_surface *surface, const sp_bounds *box, sp_element_filter *accepts,
                        const void *context) {
    const sp_surface_mesh *mesh = &surface->host;
    for (int kind = 0; kind < 2; kind++) {
        const sp_search_tree *tree = kind ? &mesh->transparent : &mesh->opaque;
        sp_search search = sp_search_within(box);
        for (int32_t n; (n = sp_search_next(tree, &search)) != SP_NO_ELEMENT;) {
            const sp_element *element = &qn_at(mesh->elements, n);
            if (accepts(context, n, element) && sp_element_touches(element, mesh->dimension, box))
                return true;
        }
    }
    return false;
}
