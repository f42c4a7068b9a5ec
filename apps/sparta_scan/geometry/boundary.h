/* What the faces of the box do to particles. All is local. */
#ifndef SPARTA_SCAN_GEOMETRY_BOUNDARY_H
#define SPARTA_SCAN_GEOMETRY_BOUNDARY_H

#include <quern/script.h>

#include "geometry/wall.h"

#define FACE_NAMES "xlo|xhi|ylo|yhi|zlo|zhi"

typedef enum { FACE_PERIODIC, FACE_MIRROR, FACE_OPEN, FACE_DIFFUSE } face_kind;

typedef struct {
    face_kind kind;
    wall_model wall;
    wall_frame frame;
} box_face;

/* The deck's wall models, and those that it has given to the faces whose boundary is s. */
typedef struct {
    qn_named id;
    wall_model wall;
} named_wall;

typedef struct {
    qn_named *models;
    const named_wall *of_face[6];
} box_walls;

QN_BEGIN_C

/* Gives the box its bounds, for its dimension and boundary as they stand. */
qn_status box_create(qn_app *app, qn_script_box *box, const double lo[3],
                     const double hi[3]) QN_MUST_CHECK;

/* Refuses a wall without a model, or with one that would move it. */
qn_status box_faces(const qn_script_box *box, const box_walls *walls,
                    box_face faces[6]) QN_MUST_CHECK;

QN_END_C

#endif
