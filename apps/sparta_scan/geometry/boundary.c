#include "geometry/boundary.h"

qn_status sp_box_create(qn_app *app, qn_script_box *box, const double lo[3], const double hi[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double length = hi[axis] - lo[axis];
        if (!(length >= 1e-30 && length <= 1e30))
            return qn_fail(QN_BAD_INPUT, "%s must be above %s, by 1e-30 to 1e30 m",
                           qn_face_name(2 * axis + 1), qn_face_name(2 * axis));
        box->lo[axis] = lo[axis];
        box->hi[axis] = hi[axis];
    }
    if (box->dimension == 2 && !(lo[2] < 0 && hi[2] > 0))
        return qn_fail(QN_BAD_INPUT, "in two dimensions zlo must be below 0, and zhi above");
    if (box->dimension == 2 && box->boundary[4] != 'p')
        return qn_fail(QN_BAD_INPUT, "in two dimensions the z boundary must be p");
    box->exists = true;
    qn_print(app, "Created orthogonal box = (%g %g %g) to (%g %g %g)\n", lo[0], lo[1], lo[2], hi[0],
             hi[1], hi[2]);
    return QN_OK;
}

static qn_status take_face_model(const sp_named_wall *model, int face, sp_box_face *to) {
    const char *name = qn_face_name(face);
    if (!model)
        return qn_fail(QN_BAD_INPUT, "face %s needs a wall model: bound_modify %s collide ID", name,
                       name);
    if (model->wall.velocity[face / 2] != 0)
        return qn_fail(QN_BAD_INPUT, "wall model %s can translate only along face %s",
                       model->id.name, name);
    if (model->wall.style == SP_WALL_TRANSPARENT)
        return qn_fail(QN_BAD_INPUT, "face %s cannot be transparent; make its boundary o", name);
    to->wall = model->number;
    if (model->wall.style != SP_WALL_SPECULAR || model->wall.no_slip) to->kind = SP_FACE_WALL;
    return QN_OK;
}

static qn_status require_element_models(const sp_box_walls *walls, const sp_surface *surface) {
    const sp_named_wall *model = (const sp_named_wall *)walls->models;
    for (int n = 0; n < sp_surface_count(surface); n++) {
        const sp_element *element = &qn_at(surface->host.elements, n);
        if (element->wall == SP_NO_WALL)
            return qn_fail(QN_BAD_INPUT,
                           "element %d needs a wall model: surf_modify GROUP collide ID", n + 1);
        while (model->number != element->wall)
            model = (const sp_named_wall *)(model->id.next ? model->id.next : walls->models);
        if (element->transparent != (model->wall.style == SP_WALL_TRANSPARENT))
            return qn_fail(QN_BAD_INPUT,
                           "element %d and its wall model %s must both be transparent, or neither",
                           n + 1, model->id.name);
    }
    return QN_OK;
}

qn_status sp_box_faces(const qn_script_box *box, const sp_box_walls *walls,
                       const sp_surface *surface, sp_box_face faces[6]) {
    for (int face = 0; face < 6; face++) {
        const char letter = box->boundary[face];
        faces[face] = (sp_box_face){.kind = letter == 'p'   ? SP_FACE_PERIODIC
                                            : letter == 'o' ? SP_FACE_OPEN
                                                            : SP_FACE_MIRROR,
                                    .wall = SP_NO_WALL,
                                    .meets_bodies = surface->reaches_face[face]};
        if (letter == 's') QN_TRY(take_face_model(walls->of_face[face], face, &faces[face]));
        if (letter == 'p' && face % 2) QN_TRY(sp_surface_require_periodic(surface, face / 2));
    }
    return require_element_models(walls, surface);
}
