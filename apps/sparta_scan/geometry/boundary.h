/* The box, its faces, and the deck's wall models. All is local unless it says otherwise. */
#ifndef SPARTA_SCAN_GEOMETRY_BOUNDARY_H
#define SPARTA_SCAN_GEOMETRY_BOUNDARY_H

#include "geometry/surface.h"
#include "geometry/wall.h"

#define SP_FACE_NAMES "xlo|xhi|ylo|yhi|zlo|zhi"

typedef enum { SP_FACE_PERIODIC, SP_FACE_MIRROR, SP_FACE_OPEN, SP_FACE_WALL } sp_face_kind;

typedef struct {
    sp_face_kind kind;
    int32_t wall;
    bool meets_bodies;
} sp_box_face;

/* Into the box. */
QN_INLINE void sp_face_normal(int face, double normal[3]) {
    for (int axis = 0; axis < 3; axis++) normal[axis] = axis != face / 2 ? 0 : face % 2 ? -1 : 1;
}

typedef struct {
    qn_named id;
    sp_wall_model wall;
    int32_t number;    /* in the order of their definitions */
    qn_reference temp; /* a variable that gives the temperature, if it has a `kind` */
    int64_t temp_every;
} sp_named_wall;

/* The models, and those that the deck has given to the faces whose boundary is s. */
typedef struct {
    qn_named *models;
    int32_t count;
    const sp_named_wall *of_face[6];
    sp_wall_1d device; /* as of sp_walls_update */
} sp_box_walls;

QN_BEGIN_C

/* Gives the box its bounds, for its dimension and boundary as they stand. */
qn_status sp_box_create(qn_app *app, qn_script_box *box, const double lo[3],
                        const double hi[3]) QN_MUST_CHECK;

/* Refuses a face or an element without a model, or with one that does not suit it. */
qn_status sp_box_faces(const qn_script_box *box, const sp_box_walls *walls,
                       const sp_surface *surface, sp_box_face faces[6]) QN_MUST_CHECK;

/* ---- wall_models.c ---- */

/* The `surf_collide` command. */
qn_status sp_walls_define(sp_box_walls *walls, qn_script *script, qn_args *args) QN_MUST_CHECK;

/* Collective. Brings the device's models up to date: all of them, or else the temperatures whose
 * variables are due at this step. */
qn_status sp_walls_update(sp_box_walls *walls, qn_script *script, bool all) QN_MUST_CHECK;

/* About the highest temperature and speed at which a model sends molecules back, within the box. */
void sp_wall_extremes(const sp_wall_model *wall, const qn_script_box *box, double *temp,
                      double *speed);

void sp_walls_destroy(qn_exec *exec, sp_box_walls *walls);

QN_END_C

#endif
