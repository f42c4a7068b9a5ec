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

qn_status sp_box_faces(const qn_script_box *box, const sp_box_walls *walls, sp_box_face faces[6]) {
    for (int face = 0; face < 6; face++) {
        const char letter = box->boundary[face], *name = qn_face_name(face);
        const sp_named_wall *model = walls->of_face[face];
        double normal[3] = {0, 0, 0};
        normal[face / 2] = face % 2 ? -1 : 1;
        faces[face] = (sp_box_face){.kind = letter == 'p'   ? SP_FACE_PERIODIC
                                            : letter == 'o' ? SP_FACE_OPEN
                                                            : SP_FACE_MIRROR,
                                    .frame = sp_wall_frame_of(normal)};
        if (letter != 's') continue;
        if (!model)
            return qn_fail(QN_BAD_INPUT, "face %s needs a wall model: bound_modify %s collide ID",
                           name, name);
        if (model->wall.velocity[face / 2] != 0)
            return qn_fail(QN_BAD_INPUT, "wall model %s can translate only along face %s",
                           model->id.name, name);
        faces[face].wall = model->wall;
        if (model->wall.diffuse) faces[face].kind = SP_FACE_DIFFUSE;
    }
    return QN_OK;
}
