/* Wall models: what becomes of a molecule that hits a wall. A model knows a wall by its normal
 * alone, so it serves the faces of the box and the elements of a surface alike. */
#ifndef SPARTA_SCAN_GEOMETRY_WALL_H
#define SPARTA_SCAN_GEOMETRY_WALL_H

#include "gas/sampling.h"
#include "geometry/vector.h"

/* In the order of the deck's words for them. */
#define SP_WALL_STYLE_NAMES "specular|diffuse|adiabatic|cll|td|impulsive|transparent|vanish"

typedef enum {
    SP_WALL_SPECULAR,
    SP_WALL_DIFFUSE,
    SP_WALL_ADIABATIC,
    SP_WALL_CLL,
    SP_WALL_DESORBING,
    SP_WALL_IMPULSIVE,
    SP_WALL_TRANSPARENT,
    SP_WALL_VANISHING
} sp_wall_style;

enum { SP_MODE_NORMAL, SP_MODE_TANGENTIAL, SP_MODE_ROTATION, SP_MODE_VIBRATION, SP_MODES };

typedef struct {
    sp_wall_style style;
    bool no_slip, soft_sphere;
    double temp;
    double accommodation[SP_MODES];        /* a diffuse wall has only the first */
    double velocity[3], pivot[3], spin[3]; /* of a diffuse or a CLL wall */
    double extra_temp[SP_MODES],
        kept[SP_MODES]; /* of desorption; `kept` is of the kinetic energy */

    /* Of impulsive scattering. The speed's two are the share of energy lost and the mass of a
     * wall's atom in amu for a soft sphere, and else a slope against the temperature and a
     * constant. */
    double speed_law[2], speed_spread, polar_power, azimuth_power;
    qn_direction peak;
} sp_wall_model;

QN_DECLARE_VIEWS(sp, wall, sp_wall_model);

/* Unit vectors: the normal points into the gas, and the tangents lie in the wall. */
typedef struct {
    double normal[3], tangent[2][3];
} sp_wall_frame;

/* The first tangent is along the velocity, unless that is nearly along the normal. */
QN_INLINE sp_wall_frame sp_wall_frame_of(const double normal[3], const double v[3]) {
    sp_wall_frame frame;
    double across[3];
    sp_cross(normal, v, across);
    if (!(sp_dot(across, across) > 1e-12 * sp_dot(v, v))) {
        const bool along_x = fabs(normal[0]) > 0.5;
        const double other[3] = {along_x ? 0.0 : 1.0, along_x ? 1.0 : 0.0, 0};
        sp_cross(normal, other, across);
    }
    const double length = sp_length(across);
    for (int axis = 0; axis < 3; axis++) frame.tangent[1][axis] = across[axis] / length;
    sp_copy(normal, frame.normal);
    sp_cross(frame.tangent[1], normal, frame.tangent[0]);
    return frame;
}

/* What a model works on. It changes the velocity, which is in the frame, and the energies. */
typedef struct {
    double away, along, across;
    double erot, evib;
} sp_rebound;

/* The flux of a gas at these temperatures. */
QN_INLINE void sp_emit_thermally(const sp_gas_model *gas, const sp_species_data *kind,
                                 const double temp[SP_MODES], qn_random *random, sp_rebound *m) {
    const double sideways = sp_thermal_speed(kind->mass, temp[SP_MODE_TANGENTIAL]);
    m->away = sp_thermal_speed(kind->mass, temp[SP_MODE_NORMAL]) *
              sqrt(-2 * qn_log(qn_random_uniform(random)));
    const qn_normal_pair normals = qn_random_normals(random);
    m->along = sideways * normals.first;
    m->across = sideways * normals.second;
    m->erot = sp_draw_mode_energy(random, sp_rotation_dof(gas, kind), temp[SP_MODE_ROTATION]);
    m->evib = sp_allowed_vibration(
        gas, kind,
        sp_draw_mode_energy(random, sp_vibration_dof(gas, kind), temp[SP_MODE_VIBRATION]));
}

/* The same speed, in a direction of the cosine law. */
QN_INLINE void sp_scatter_adiabatically(qn_random *random, sp_rebound *m) {
    const double speed = sqrt(m->away * m->away + m->along * m->along);
    const double cosine_squared = qn_random_uniform(random), sine = sqrt(1 - cosine_squared);
    const qn_direction azimuth = qn_direction_of_turns(qn_random_uniform(random));
    m->away = speed * sqrt(cosine_squared);
    m->along = speed * sine * azimuth.cos;
    m->across = speed * sine * azimuth.sin;
}

/* A mode of a CLL wall is a vector of `dof` components. It shrinks, and gets a thermal part. */
QN_INLINE double sp_accommodate_mode(qn_random *random, int dof, double energy, double temp,
                                     double accommodation) {
    if (dof == 0) return 0;
    const double first = sqrt((1 - accommodation) * energy) +
                         sqrt(0.5 * accommodation * SP_BOLTZMANN * temp) * qn_random_normal(random);
    return first * first + sp_draw_mode_energy(random, dof - 1, accommodation * temp);
}

/* Cercignani and Lampis (1971), as Lord (1991) samples it. */
QN_INLINE void sp_scatter_cll(const sp_wall_model *wall, const sp_gas_model *gas,
                              const sp_species_data *kind, qn_random *random, sp_rebound *m) {
    const double *share = wall->accommodation, half_mass = 0.5 * kind->mass;
    const double spread = sp_thermal_speed(kind->mass, share[SP_MODE_TANGENTIAL] * wall->temp);
    const qn_normal_pair normals = qn_random_normals(random);
    m->along = sqrt(1 - share[SP_MODE_TANGENTIAL]) * m->along + spread * normals.first;
    m->across = spread * normals.second;
    m->away = sqrt(sp_accommodate_mode(random, 2, half_mass * m->away * m->away, wall->temp,
                                       share[SP_MODE_NORMAL]) /
                   half_mass);
    m->erot = sp_accommodate_mode(random, sp_rotation_dof(gas, kind), m->erot, wall->temp,
                                  share[SP_MODE_ROTATION]);
    m->evib = sp_allowed_vibration(gas, kind,
                                   sp_accommodate_mode(random, sp_vibration_dof(gas, kind), m->evib,
                                                       wall->temp, share[SP_MODE_VIBRATION]));
}

/* The u of an impulsive wall's speeds, whose density goes as s^3 exp(-(s - u)^2 / spread^2). */
QN_INLINE double sp_impulsive_drift(const sp_wall_model *wall, double mass, const sp_rebound *m,
                                    qn_direction polar) {
    if (!wall->soft_sphere) return wall->speed_law[0] * wall->temp + wall->speed_law[1];
    const double lost = wall->speed_law[0], ratio = mass / (SP_ATOMIC_MASS * wall->speed_law[1]);
    const double speed_squared = m->away * m->away + m->along * m->along;
    const double cosine = (m->away * polar.cos + m->along * polar.sin) / sqrt(speed_squared);
    const double sine_squared = 1 - cosine * cosine; /* of the deflection */
    const double root = sqrt(fmax(1 - ratio * ratio * sine_squared - lost * (1 + ratio), 0.0));
    const double loss =
        2 * ratio / ((1 + ratio) * (1 + ratio)) *
        (1 + ratio * sine_squared + lost * (1 + ratio) / (2 * ratio) - cosine * root);
    const double spread = wall->speed_spread;
    const double mean = fmax(sqrt(fmax(1 - loss, 0.0) * speed_squared), 1e-6 * spread);
    return mean - spread * spread / mean;
}

/* Within three spreads of the likeliest speed. Far fewer lie beyond 13 times that speed. */
QN_INLINE double sp_draw_impulsive_speed(qn_random *random, double drift, double spread) {
    const double root = sqrt(drift * drift + 6 * spread * spread);
    const double likeliest =
        drift > 0 ? 0.5 * (drift + root) : 3 * spread * spread / (root - drift);
    const double least = fmax(likeliest - 3 * spread, 0.0);
    const double most = likeliest + fmin(3 * spread, 12 * likeliest);
    for (;;) {
        const double speed = least + (most - least) * qn_random_uniform(random);
        const double fall =
            (speed - likeliest) * (speed + likeliest - 2 * drift) / (spread * spread);
        const double ratio = speed / likeliest;
        if (!(qn_random_uniform(random) >
              ratio * ratio * ratio * qn_exp(sp_clamp(-fall, -700, 700))))
            return speed;
    }
}

/* A lobe about a peak angle (Swaminathan Gopalan and others, 2018). */
QN_INLINE void sp_scatter_impulsively(const sp_wall_model *wall, double mass, qn_random *random,
                                      sp_rebound *m) {
    qn_direction polar, half_azimuth;
    do polar = qn_direction_of_turns(0.25 * qn_random_uniform(random));
    while (qn_random_uniform(random) >
           polar.sin *
               sp_pow(polar.cos * wall->peak.cos + polar.sin * wall->peak.sin, wall->polar_power));
    do half_azimuth = qn_direction_of_turns(0.5 * qn_random_uniform(random) - 0.25);
    while (qn_random_uniform(random) > sp_pow(half_azimuth.cos, wall->azimuth_power));
    const double speed = sp_draw_impulsive_speed(random, sp_impulsive_drift(wall, mass, m, polar),
                                                 wall->speed_spread);
    m->away = speed * polar.cos;
    m->along = speed * polar.sin * (1 - 2 * half_azimuth.sin * half_azimuth.sin);
    m->across = speed * polar.sin * 2 * half_azimuth.sin * half_azimuth.cos;
}

/* The wall's own velocity at a point, less its part along the normal. */
QN_INLINE void sp_wall_sliding(const sp_wall_model *wall, const double normal[3], const double x[3],
                               double sliding[3]) {
    double arm[3];
    sp_difference(x, wall->pivot, arm);
    sp_cross(wall->spin, arm, sliding);
    for (int axis = 0; axis < 3; axis++) sliding[axis] += wall->velocity[axis];
    const double ahead = sp_dot(sliding, normal);
    for (int axis = 0; axis < 3; axis++) sliding[axis] -= ahead * normal[axis];
}

QN_INLINE void sp_scatter_in_frame(const sp_wall_model *wall, const sp_gas_model *gas,
                                   const sp_species_data *kind, const double normal[3],
                                   qn_random *random, sp_rebound *m) {
    if (wall->style == SP_WALL_ADIABATIC) {
        sp_scatter_adiabatically(random, m);
    } else if (wall->style == SP_WALL_CLL) {
        sp_scatter_cll(wall, gas, kind, random, m);
    } else if (wall->style == SP_WALL_IMPULSIVE) {
        sp_scatter_impulsively(wall, kind->mass, random, m);
    } else {
        const double heat =
            0.5 * kind->mass * (m->away * m->away + m->along * m->along) / SP_BOLTZMANN;
        double temp[SP_MODES];
        for (int mode = 0; mode < SP_MODES; mode++)
            temp[mode] = wall->temp + wall->extra_temp[mode] + wall->kept[mode] * heat;
        sp_emit_thermally(gas, kind, temp, random, m);
    }

    /* A wall that translates along its normal sends out the flux of a stream, as an inlet does. */
    const double stream = sp_dot(wall->velocity, normal);
    if (wall->style != SP_WALL_DIFFUSE || fabs(stream) <= 0.001) return;
    const double likeliest = sqrt(2.0) * sp_thermal_speed(kind->mass, wall->temp);
    m->away = likeliest * sp_draw_crossing_speed(random, fmax(stream / likeliest, -2.9));
}

/* The molecule that leaves a wall at x, for any model that sends it back. */
QN_INLINE sp_molecule sp_scatter(const sp_wall_model *wall, const sp_gas_model *gas,
                                 const double normal[3], const double x[3], sp_molecule molecule,
                                 qn_random *random) {
    double *v = molecule.v;
    if (wall->style == SP_WALL_SPECULAR ||
        (wall->style == SP_WALL_DIFFUSE && qn_random_uniform(random) > wall->accommodation[0])) {
        const double twice = 2 * sp_dot(v, normal);
        for (int axis = 0; axis < 3; axis++)
            v[axis] = wall->no_slip ? -v[axis] : v[axis] - twice * normal[axis];
        return molecule;
    }
    double sliding[3], relative[3];
    sp_wall_sliding(wall, normal, x, sliding);
    sp_difference(v, sliding, relative);
    const sp_wall_frame frame = sp_wall_frame_of(normal, relative);
    double sideways[3];
    sp_cross(normal, relative, sideways);
    sp_rebound m = {sp_dot(relative, normal), sp_length(sideways), 0, molecule.erot, molecule.evib};
    sp_scatter_in_frame(wall, gas, &qn_at(gas->species, molecule.species), normal, random, &m);
    for (int axis = 0; axis < 3; axis++)
        v[axis] = sliding[axis] + m.along * frame.tangent[0][axis] +
                  m.across * frame.tangent[1][axis] + m.away * normal[axis];
    molecule.erot = m.erot;
    molecule.evib = m.evib;
    return molecule;
}

#endif
