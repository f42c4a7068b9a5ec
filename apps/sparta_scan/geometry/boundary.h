/* What the faces of the box do to particles. All is local. */
#ifndef SPARTA_SCAN_GEOMETRY_BOUNDARY_H
#define SPARTA_SCAN_GEOMETRY_BOUNDARY_H

#include <quern/script.h>

#include "geometry/wall.h"

#define SP_FACE_NAMES "xlo|xhi|ylo|yhi|zlo|zhi"

typedef enum { SP_FACE_PERIODIC, SP_FACE_MIRROR, SP_FACE_OPEN, SP_FACE_DIFFUSE } sp_face_kind;

typedef struct {
    sp_face_kind kind;
    sp_wall_model wall;
    sp_wall_frame frame;
} sp_box_face;

/* The deck's wall models, and those that it has given to the faces whose boundary is s. */
typedef struct {
    qn_named id;
    sp_wall_model wall;
} sp_named_wall;

typedef struct {
    qn_named *models;
    const sp_named_wall *of_face[6];
} sp_box_walls;

QN_BEGIN_C

/* Gives the box its bounds, for its dimension and boundary as they stand. */
qn_status sp_box_create(qn_app *app, qn_script_box *box, const double lo[3],
                        const double hi[3]) QN_MUST_CHECK;

/* Refuses a wall without a model, or with one that would move it. */
qn_status sp_box_faces(const qn_script_box *box, const sp_box_walls *walls,
                       sp_box_face faces[6]) QN_MUST_CHECK;

QN_END_C

#endif
