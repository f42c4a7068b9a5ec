/* The box, its faces, its grid, and regions of it. */
#ifndef SPARTA_SCAN_STEP_DOMAIN_H
#define SPARTA_SCAN_STEP_DOMAIN_H

#include "simulation.h"

#define FACE_NAMES "xlo|xhi|ylo|yhi|zlo|zhi"

typedef struct {
    named id;
    double lo[3], hi[3];
} region;

const char *face_name(int face);

/* For `dimension` and `boundary` as they stand. */
qn_status domain_create_box(simulation *sim, const double lo[3], const double hi[3]) QN_MUST_CHECK;

/* Collective. Shares the cells equally among the ranks. */
qn_status domain_create_grid(simulation *sim, const int64_t cells[3]) QN_MUST_CHECK;

/* Takes over a partition, and makes this rank's box its own. Particles and fields stay behind. */
qn_status domain_adopt(simulation *sim, qn_partition *partition) QN_MUST_CHECK;

qn_box domain_whole(const simulation *sim);
qn_box domain_mine(const simulation *sim);

/* How each face treats particles. Refuses a wall without a model. */
qn_status domain_faces(const simulation *sim, box_face faces[6]) QN_MUST_CHECK;

qn_status dimension_command(void *state, qn_args *args);
qn_status boundary_command(void *state, qn_args *args);
qn_status create_box_command(void *state, qn_args *args);
qn_status create_grid_command(void *state, qn_args *args);
qn_status region_command(void *state, qn_args *args);
qn_status surf_collide_command(void *state, qn_args *args);
qn_status bound_modify_command(void *state, qn_args *args);

#endif
