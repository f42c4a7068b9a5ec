/* What the particles of a step give the elements of the surface, or the faces of the box. The sums
 * are in fixed point, so neither the order of the hits nor their ranks can change them. */
#ifndef SPARTA_SCAN_PARTICLES_WALL_TALLY_H
#define SPARTA_SCAN_PARTICLES_WALL_TALLY_H

#include <quern/sum.h>

#include "gas/species.h"
#include "geometry/trace.h"

/* In the order of the deck's words for them. */
#define SP_WALL_VALUE_NAMES                                                                        \
    "n|nwt|nflux|nflux_incident|mflux|mflux_incident|fx|fy|fz|tx|ty|tz|press|px|py|pz|shx|shy|"    \
    "shz|ke|erot|evib|etot"

enum {
    SP_TALLY_HITS,
    SP_TALLY_WEIGHTED_HITS,
    SP_TALLY_NUMBER,
    SP_TALLY_INCIDENT_NUMBER,
    SP_TALLY_MASS,
    SP_TALLY_INCIDENT_MASS,
    SP_TALLY_FORCE,
    SP_TALLY_TORQUE = SP_TALLY_FORCE + 3,
    SP_TALLY_PRESSURE = SP_TALLY_TORQUE + 3,
    SP_TALLY_NORMAL_STRESS,
    SP_TALLY_SHEAR = SP_TALLY_NORMAL_STRESS + 3,
    SP_TALLY_KINETIC = SP_TALLY_SHEAR + 3,
    SP_TALLY_ROTATION,
    SP_TALLY_VIBRATION,
    SP_TALLY_ENERGY
};

enum { SP_TALLY_VALUE_LIMIT = 32 };

QN_DECLARE_VIEWS(sp, sum, qn_fixed_sum);

/* A row for each element or face, and a column for each group of a mixture and each value. Only the
 * rows that were hit are cleared and gathered, so a step's cost does not grow with the surface. */
typedef struct {
    bool of_faces;
    int32_t element_group, groups, value_count;
    int8_t group_of[SP_SPECIES_LIMIT];
    uint8_t value[SP_TALLY_VALUE_LIMIT];
    double scale[SP_TALLY_VALUE_LIMIT], centre[3]; /* about which torques are taken */
    sp_sum_2d sums;
    qn_i32_1d was_hit, hit_rows, hit_count;
} sp_wall_tally;

QN_DECLARE_VIEWS(sp, wall_tally, sp_wall_tally);

/* A molecule at a wall. One that is emitted does not arrive, and one that is lost does not leave.
 */
typedef struct {
    int32_t row, times;
    uint32_t groups; /* the element's */
    bool at_face, arrives, leaves, passes;
    double x[3], normal[3];
    sp_molecule before, after;
} sp_wall_event;

/* One that changes nothing, for the caller to adapt. */
QN_INLINE sp_wall_event sp_event_at(int32_t row, const double x[3], const double normal[3],
                                    const sp_molecule *molecule) {
    sp_wall_event event;
    event.row = row;
    event.times = 1;
    event.groups = 1;
    event.at_face = event.arrives = event.leaves = true;
    event.passes = false;
    sp_copy(x, event.x);
    sp_copy(normal, event.normal);
    event.before = event.after = *molecule;
    return event;
}

QN_INLINE sp_wall_event sp_element_event(const sp_surface_mesh *mesh, int32_t number,
                                         const double x[3], const sp_molecule *molecule) {
    const sp_element *element = &qn_at(mesh->elements, number);
    sp_wall_event event = sp_event_at(number, x, element->normal, molecule);
    event.groups |= element->groups;
    event.at_face = false;
    return event;
}

/* What the wall gains. A transparent one counts what arrives, and feels no force. */
QN_INLINE double sp_wall_term(const sp_wall_tally *tally, const sp_wall_event *event, double mass,
                              int value) {
    const double in = event->arrives, out = event->leaves && !event->passes;
    const sp_molecule *before = &event->before, *after = &event->after;
    if (value < SP_TALLY_NUMBER) return 1;
    if (value < SP_TALLY_FORCE) {
        const bool incident = value == SP_TALLY_INCIDENT_NUMBER || value == SP_TALLY_INCIDENT_MASS;
        return (incident ? in : in - out) * (value < SP_TALLY_MASS ? 1 : mass);
    }
    if (value >= SP_TALLY_KINETIC) {
        const double kinetic =
            0.5 * mass * (in * sp_dot(before->v, before->v) - out * sp_dot(after->v, after->v));
        const double rotation = in * before->erot - out * after->erot;
        const double vibration = in * before->evib - out * after->evib;
        return value == SP_TALLY_KINETIC     ? kinetic
               : value == SP_TALLY_ROTATION  ? rotation
               : value == SP_TALLY_VIBRATION ? vibration
                                             : kinetic + rotation + vibration;
    }
    if (event->passes) return 0;
    double momentum[3], arm[3], torque[3];
    for (int axis = 0; axis < 3; axis++)
        momentum[axis] = mass * (in * before->v[axis] - out * after->v[axis]);
    if (value < SP_TALLY_TORQUE) return momentum[value - SP_TALLY_FORCE];
    if (value < SP_TALLY_PRESSURE) {
        sp_difference(event->x, tally->centre, arm);
        sp_cross(arm, momentum, torque);
        return torque[value - SP_TALLY_TORQUE];
    }
    const double ahead = sp_dot(momentum, event->normal);
    if (value == SP_TALLY_PRESSURE) return -ahead;
    const int axis = (value - SP_TALLY_NORMAL_STRESS) % 3;
    return value < SP_TALLY_SHEAR ? ahead * event->normal[axis]
                                  : momentum[axis] - ahead * event->normal[axis];
}

QN_KERNEL_INLINE void sp_add_to_sum(qn_fixed_sum *sum, double term, double scale, int64_t times) {
    qn_fixed_sum digits;
    qn_fixed_sum_init(&digits);
    qn_fixed_sum_add(&digits, term, scale);
    if (digits.high) qn_atomic_add(&sum->high, times * digits.high);
    if (digits.middle) qn_atomic_add(&sum->middle, times * digits.middle);
    if (digits.low) qn_atomic_add(&sum->low, times * digits.low);
    if (digits.refused) qn_atomic_add(&sum->refused, digits.refused);
}

QN_OUTLINED void sp_tally_wall_event(sp_const_wall_tally_1d tallies, const sp_gas_model *gas,
                                     const sp_wall_event *event) {
    const double mass = qn_at(gas->species, event->before.species).mass;
    for (int64_t n = 0; n < tallies.extent[0]; n++) {
        const sp_wall_tally *tally = &qn_at(tallies, n);
        const int8_t group = tally->group_of[event->before.species];
        if (tally->of_faces != event->at_face || !(event->groups >> tally->element_group & 1) ||
            group < 0)
            continue;
        if (!qn_atomic_exchange(&qn_at(tally->was_hit, event->row), 1)) {
            const int32_t place = qn_atomic_add(&qn_at(tally->hit_count, 0), 1);
            qn_at(tally->hit_rows, place) = event->row;
        }
        for (int v = 0; v < tally->value_count; v++)
            sp_add_to_sum(&qn_at(tally->sums, event->row, group * tally->value_count + v),
                          sp_wall_term(tally, event, mass, tally->value[v]), tally->scale[v],
                          event->times);
    }
}

#endif
