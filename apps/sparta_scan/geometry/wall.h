/* Wall models. A wall reflects a particle as a mirror does or, with the chance of its accommodation
 * coefficient, emits it anew from a gas at the wall's temperature (Maxwell's model). A model knows
 * a wall by its normal alone, so it serves the faces of the box and any other surface. */
#ifndef SPARTA_SCAN_GEOMETRY_WALL_H
#define SPARTA_SCAN_GEOMETRY_WALL_H

#include "gas/sampling.h"

/* A mirror has an accommodation of 0. */
typedef struct {
    bool diffuse;
    double temp, accommodation, velocity[3];
} sp_wall_model;

/* Unit vectors: the normal points into the gas, and the tangents lie in the wall. */
typedef struct {
    double normal[3], tangent[2][3];
} sp_wall_frame;

/* For a normal along an axis, the tangents are the next two axes. */
QN_INLINE sp_wall_frame sp_wall_frame_of(const double normal[3]) {
    int main = fabs(normal[1]) > fabs(normal[0]);
    if (fabs(normal[2]) > fabs(normal[main])) main = 2;
    const int next = (main + 1) % 3;
    const double length = sqrt(1 - normal[next] * normal[next]), sign = normal[main] < 0 ? -1 : 1;
    sp_wall_frame frame;
    for (int axis = 0; axis < 3; axis++) {
        frame.normal[axis] = normal[axis];
        frame.tangent[0][axis] = ((axis == next) - normal[next] * normal[axis]) / length;
    }
    for (int axis = 0; axis < 3; axis++) {
        const int a = (axis + 1) % 3, b = (axis + 2) % 3;
        frame.tangent[1][axis] =
            sign * (normal[a] * frame.tangent[0][b] - normal[b] * frame.tangent[0][a]);
    }
    return frame;
}

QN_INLINE bool sp_wall_accommodates(const sp_wall_model *wall, qn_random *random) {
    return wall->diffuse && !(qn_random_uniform(random) > wall->accommodation);
}

/* Mirrors a velocity, and adds its change to `gain`. */
QN_INLINE void sp_wall_reflect(const sp_wall_frame *frame, double v[3], double gain[3]) {
    const double *n = frame->normal, twice = 2 * (v[0] * n[0] + v[1] * n[1] + v[2] * n[2]);
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        v[axis] -= twice * n[axis];
        gain[axis] -= twice * n[axis];
    }
}

/* Draws the velocity of a particle of this mass that leaves the wall. */
QN_INLINE void sp_wall_emit(const sp_wall_model *wall, const sp_wall_frame *frame, double mass,
                            qn_random *random, double v[3]) {
    const double speed = sp_thermal_speed(mass, wall->temp);
    const double away = speed * sqrt(-2 * qn_log(qn_random_uniform(random)));
    const qn_normal_pair along = qn_random_normals(random);
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const double sideways =
            along.first * frame->tangent[0][axis] + along.second * frame->tangent[1][axis];
        v[axis] = wall->velocity[axis] + speed * sideways + away * frame->normal[axis];
    }
}

#endif
