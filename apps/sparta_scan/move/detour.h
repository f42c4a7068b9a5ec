/* The flight of a particle that may meet a face of the box or the surface, leave the rank, or end
 * in a refined cell. It goes leg by leg, each to the first thing in its way. */
#ifndef SPARTA_SCAN_MOVE_DETOUR_H
#define SPARTA_SCAN_MOVE_DETOUR_H

#include "move/flight.h"

/* A flight that meets more walls than this in one step is given up. */
enum { SP_WALL_HIT_LIMIT = 100000 };

typedef enum { SP_FLIES_ON, SP_HAS_LANDED, SP_IS_LOST } sp_flight_fate;

typedef struct {
    int64_t i;
    double x[3], v[3], left;                  /* of the step */
    double gained_velocity[3], gained_energy; /* from walls, inlets and outlets */
    uint32_t next_block;                      /* of its random numbers at walls */
} sp_flight;

/* Its internal energies stay in the arrays, as most detours have no need of them. */
QN_KERNEL_INLINE sp_molecule sp_molecule_in(const sp_flight_plan *plan, const sp_flight *f) {
    sp_molecule molecule = sp_molecule_of(&plan->particles, &plan->gas, f->i);
    sp_copy(f->v, molecule.v);
    return molecule;
}

/* Adds the particle's whole velocity and energy to its gains, or takes them away. */
QN_KERNEL_INLINE void sp_gain_particle(const sp_flight_plan *plan, sp_flight *f, double sign) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) f->gained_velocity[axis] += sign * f->v[axis];
    f->gained_energy += sign * sp_energy_at(&plan->particles, &plan->gas, f->i, f->v);
}

QN_KERNEL_INLINE void sp_tally_gains(const sp_flight_plan *plan, const sp_flight *f,
                                     sp_conserved_sums *sums) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        if (f->gained_velocity[axis] == 0) continue;
        const double momentum =
            sp_mass_of(&plan->particles, &plan->gas, f->i) * f->gained_velocity[axis];
        qn_fixed_sum_add(&sums->of[axis], momentum, plan->scales.of[axis]);
    }
    if (f->gained_energy == 0) return;
    qn_fixed_sum_add(&sums->of[SP_CONSERVED_ENERGY], f->gained_energy,
                     plan->scales.of[SP_CONSERVED_ENERGY]);
}

/* ---- Walls with a model. These take a copy of the flight, which can then stay in registers. ----
 */

/* At an element, or else at a face. */
QN_OUTLINED sp_flight sp_rebound_from_wall(const sp_flight_plan *plan, sp_flight f, int32_t element,
                                           int face) {
    const sp_molecule molecule = sp_molecule_in(plan, &f);
    double normal[3];
    sp_face_normal(face, normal);
    sp_wall_event event = element == SP_NO_ELEMENT
                              ? sp_event_at(face, f.x, normal, &molecule)
                              : sp_element_event(&plan->grid.mesh, element, f.x, &molecule);
    const int32_t number = element == SP_NO_ELEMENT ? plan->face[face].wall
                                                    : qn_at(plan->grid.mesh.elements, element).wall;
    const sp_wall_model *wall = &qn_at(plan->walls, number);
    event.leaves = wall->style != SP_WALL_VANISHING;
    if (event.leaves) {
        qn_random random =
            qn_random_start(plan->wall_key, (uint64_t)qn_at(plan->particles.id, f.i));
        random.next_block = f.next_block;
        event.after = sp_scatter(wall, &plan->gas, event.normal, f.x, molecule, &random);
        f.next_block = random.next_block;
        sp_gain_particle(plan, &f, -1);
        sp_store_molecule(&plan->particles, f.i, &event.after);
        sp_copy(event.after.v, f.v);
        sp_gain_particle(plan, &f, 1);
    }
    if (plan->tallies.extent[0]) sp_tally_wall_event(plan->tallies, &plan->gas, &event);
    return f;
}

QN_KERNEL_INLINE sp_flight_fate sp_hit_wall(const sp_flight_plan *plan, sp_flight *f,
                                            int32_t element, int face, sp_events *tally) {
    *f = sp_rebound_from_wall(plan, *f, element, face);
    const int32_t number = element == SP_NO_ELEMENT ? plan->face[face].wall
                                                    : qn_at(plan->grid.mesh.elements, element).wall;
    const bool vanishes = qn_at(plan->walls, number).style == SP_WALL_VANISHING;
    tally->vanished += vanishes;
    return vanishes ? SP_IS_LOST : SP_FLIES_ON;
}

/* ---- The faces of the box ---- */

/* For one that has no model. The particle comes at it so many times, with its speed across it. */
QN_OUTLINED void sp_tally_face(const sp_flight_plan *plan, sp_flight f, int face, int32_t times) {
    if (times == 0) return;
    double normal[3];
    sp_face_normal(face, normal);
    sp_molecule molecule = sp_molecule_in(plan, &f);
    const int axis = face / 2;
    molecule.v[axis] = -normal[axis] * fabs(molecule.v[axis]);
    sp_wall_event event = sp_event_at(face, f.x, normal, &molecule);
    event.times = times;
    event.leaves = plan->face[face].kind != SP_FACE_OPEN;
    if (plan->face[face].kind == SP_FACE_MIRROR) event.after.v[axis] *= -1;
    sp_tally_wall_event(plan->tallies, &plan->gas, &event);
}

/* Advances one coordinate by `time`, and leaves it in the box. */
QN_KERNEL_INLINE void sp_advance_axis(const sp_flight_plan *plan, int axis, double time,
                                      bool tallies_faces, sp_flight *f, sp_events *tally) {
    const double lo = plan->grid.lo[axis], hi = plan->grid.hi[axis];
    double end = f->x[axis] + f->v[axis] * time;
    if (!(end >= lo && end <= hi) && plan->folds[axis]) {
        const double laps = floor((end - lo) / (hi - lo));
        if (!(fabs(laps) < 1e9)) {
            tally->runaways++;
            return;
        }
        end -= laps * (hi - lo);
        const bool mirrors = plan->face[2 * axis].kind == SP_FACE_MIRROR;
        const int32_t crossings = (int32_t)fabs(laps), returns = mirrors ? crossings / 2 : 0;
        if (tallies_faces) {
            sp_tally_face(plan, *f, 2 * axis + (laps > 0), crossings - returns);
            sp_tally_face(plan, *f, 2 * axis + (laps < 0), returns);
        }
        tally->bounces += mirrors ? crossings : 0;
        if (mirrors && crossings % 2) {
            end = lo + (hi - end);
            f->gained_velocity[axis] -= 2 * f->v[axis];
            f->v[axis] = -f->v[axis];
        }
    }
    f->x[axis] = sp_clamp(end, lo, hi);
}

QN_KERNEL_INLINE void sp_advance(const sp_flight_plan *plan, double time, bool tallies_faces,
                                 sp_flight *f, sp_events *tally) {
    sp_advance_axis(plan, 0, time, tallies_faces, f, tally);
    sp_advance_axis(plan, 1, time, tallies_faces, f, tally);
    if (plan->grid.dimension == 3) sp_advance_axis(plan, 2, time, tallies_faces, f, tally);
}

/* The first face that needs handling in the time left, and the time until then; or -1. */
QN_KERNEL_INLINE int sp_next_face(const sp_flight_plan *plan, const sp_flight *f, double *time) {
    int face = -1;
    *time = f->left;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const double end = f->x[axis] + f->v[axis] * f->left;
        const bool above = end > plan->grid.hi[axis];
        if (!(above || end < plan->grid.lo[axis]) || plan->folds[axis]) continue;
        const double until =
            ((above ? plan->grid.hi : plan->grid.lo)[axis] - f->x[axis]) / f->v[axis];
        if (face >= 0 && until >= *time) continue;
        *time = until < f->left ? until : f->left;
        face = 2 * axis + above;
    }
    return face;
}

/* Whether a particle that comes round to the opposite face is in the gas there. Rounding may make a
 * body's two sections differ a little. */
QN_OUTLINED bool sp_can_come_round(const sp_flight_plan *plan, sp_flight f, int face) {
    f.x[face / 2] = (face % 2 ? plan->grid.lo : plan->grid.hi)[face / 2];
    return sp_whereabouts_of(&plan->grid.mesh, f.x) == SP_IN_GAS;
}

QN_KERNEL_INLINE sp_flight_fate sp_meet_face(const sp_flight_plan *plan, sp_flight *f, int face,
                                             sp_events *tally) {
    const sp_face_kind kind = plan->face[face].kind;
    tally->bounces += kind == SP_FACE_MIRROR || kind == SP_FACE_WALL;
    if (kind == SP_FACE_WALL) return sp_hit_wall(plan, f, SP_NO_ELEMENT, face, tally);
    if (plan->tallies_faces) sp_tally_face(plan, *f, face, 1);
    if (kind == SP_FACE_OPEN) {
        tally->exits++;
        return SP_IS_LOST;
    }
    const bool wraps = kind == SP_FACE_PERIODIC &&
                       (!plan->face[face ^ 1].meets_bodies || sp_can_come_round(plan, *f, face));
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        if (axis != face / 2) continue;
        if (wraps) {
            f->x[axis] = (face % 2 ? plan->grid.lo : plan->grid.hi)[axis];
        } else {
            f->gained_velocity[axis] -= 2 * f->v[axis];
            f->v[axis] = -f->v[axis];
        }
    }
    return SP_FLIES_ON;
}

/* ---- The surface ---- */

typedef struct {
    double end[3];
    sp_hit hit;
    int32_t passages; /* through transparent elements */
} sp_leg;

QN_OUTLINED sp_leg sp_trace_leg(const sp_flight_plan *plan, sp_flight f, sp_leg leg) {
    const sp_surface_mesh *mesh = &plan->grid.mesh;
    leg.hit = sp_trace(mesh, f.x, leg.end);
    sp_search search = sp_search_along(f.x, leg.end);
    double share, x[3];
    for (int32_t n; (n = sp_next_passage(mesh, &search, f.x, leg.end, &share)) != SP_NO_ELEMENT;) {
        leg.passages++;
        if (plan->tallies.extent[0] == 0) continue;
        for (int axis = 0; axis < 3; axis++)
            x[axis] = f.x[axis] + share * (leg.end[axis] - f.x[axis]);
        const sp_molecule molecule = sp_molecule_in(plan, &f);
        sp_wall_event event = sp_element_event(mesh, n, x, &molecule);
        event.passes = true;
        sp_tally_wall_event(plan->tallies, &plan->gas, &event);
    }
    return leg;
}

/* Flies for `time`, or until an element is in the way, and gives that. */
QN_KERNEL_INLINE int32_t sp_fly_leg(const sp_flight_plan *plan, sp_flight *f, double time,
                                    sp_events *tally) {
    sp_flight ahead = *f;
    sp_advance(plan, time, plan->tallies_faces, &ahead, tally);
    sp_leg leg = {{ahead.x[0], ahead.x[1], ahead.x[2]}, {SP_NO_ELEMENT, 1}, 0};
    if (plan->grid.mesh.elements.extent[0]) leg = sp_trace_leg(plan, *f, leg);
    *f = ahead;
    sp_copy(leg.end, f->x);
    f->left -= leg.hit.share * time;
    tally->hits += leg.passages;
    return leg.hit.element;
}

/* One that slides along an element within rounding cannot be sent back, and stays for this step. */
QN_KERNEL_INLINE sp_flight_fate sp_meet_element(const sp_flight_plan *plan, sp_flight *f,
                                                int32_t element, sp_events *tally) {
    if (!(sp_dot(f->v, qn_at(plan->grid.mesh.elements, element).normal) < 0)) {
        tally->stuck++;
        return SP_HAS_LANDED;
    }
    tally->hits++;
    return sp_hit_wall(plan, f, element, 0, tally);
}

/* ---- The whole flight ---- */

QN_KERNEL_INLINE void sp_list_as_leaving(const sp_flight_plan *plan, int64_t i, int destination) {
    const int32_t place = qn_atomic_add(&qn_at(plan->cursors, SP_CURSOR_LEAVING), 1);
    qn_at(plan->leaving, place) = (int32_t)i;
    qn_at(plan->destination, place) = destination;
    if (plan->cell.data) qn_at(plan->cell, i) = SP_GRID_ELSEWHERE;
}

/* Stores where the particle has come to, and notes its cell or its new rank. */
QN_KERNEL_INLINE void sp_end_flight(const sp_flight_plan *plan, const sp_flight *f, int32_t cell,
                                    sp_events *tally) {
    const sp_particle_arrays *p = &plan->particles;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        if (axis < plan->grid.dimension) qn_at(p->x[axis], f->i) = f->x[axis];
        if (qn_at(p->v[axis], f->i) != f->v[axis]) qn_at(p->v[axis], f->i) = f->v[axis];
    }
    if (cell == SP_GRID_ELSEWHERE) {
        tally->sent++;
        sp_list_as_leaving(plan, f->i, sp_grid_owner_at(&plan->grid, plan->cuts, f->x));
    } else {
        sp_note_cell(plan, f->i, cell);
    }
}

QN_KERNEL_INLINE bool sp_is_shielded(const sp_cell_grid *grid, int32_t node, const double from[3],
                                     const double to[3]) {
    const int32_t number = qn_at(grid->tables.shield_of, node);
    if (number == 0) return true;
    const sp_shield *shield = &qn_at(grid->tables.shields, number - 1);
    return sp_dot(shield->normal, from) > shield->height &&
           sp_dot(shield->normal, to) > shield->height;
}

/* A short cut for most flights near a body, or in refined cells: those that stay in front of the
 * shield of their root, or of the smallest cell that holds them, or else of the shields of all the
 * roots between their ends, if those are neighbours. Gives whether it has moved the particle. */
QN_KERNEL_INLINE bool sp_fly_shielded(const sp_flight_plan *plan, int64_t i) {
    const sp_particle_arrays *p = &plan->particles;
    const sp_cell_grid *grid = &plan->grid;
    if (sp_grid_is_plain(grid)) return false;
    double from[3] = {0, 0, 0}, to[3] = {0, 0, 0};
    int32_t first[3] = {0, 0, 0}, last[3] = {0, 0, 0};
    bool near = true;
    unsigned crossed = 0; /* a bit for each axis */
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        if (axis == grid->dimension) continue;
        from[axis] = qn_at(p->x[axis], i);
        to[axis] = from[axis] + qn_at(p->v[axis], i) * plan->dt;
        const bool safe = (to[axis] > plan->safe_lo[axis]) & (to[axis] < plan->safe_hi[axis]);
        first[axis] = sp_grid_own_plane(grid, axis, sp_grid_inner_plane(grid, axis, from[axis]));
        last[axis] = sp_grid_inner_plane(grid, axis, safe ? to[axis] : from[axis]);
        near &= safe & (abs(last[axis] - first[axis]) <= 1);
        crossed |= (unsigned)(last[axis] != first[axis]) << axis;
    }
    if (!near) return false;

    sp_descent start = sp_descent_from(grid, first, from), end = sp_descent_from(grid, last, to);
    int32_t common = start.node;
    const bool root_shields = sp_is_shielded(grid, common, from, to);
    while (start.node == end.node && sp_node_is_parent(qn_at(grid->tables.nodes, common))) {
        sp_descend(grid, &start);
        sp_descend(grid, &end);
        if (start.node == end.node) common = end.node;
    }
    if (!root_shields && !sp_is_shielded(grid, common, from, to)) return false;
    for (unsigned axes = crossed; axes; axes = (axes - 1) & crossed) {
        const int32_t root =
            sp_grid_local_root(grid, axes & 1 ? last[0] : first[0], axes & 2 ? last[1] : first[1],
                               axes & 4 ? last[2] : first[2]);
        if (!sp_is_shielded(grid, root, from, to)) return false;
    }
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++)
        if (axis < grid->dimension) qn_at(p->x[axis], i) = to[axis];
    const int32_t cell = sp_descend_to_cell(grid, end, to);
    sp_note_cell(plan, i, cell);
    if (plan->counts.data && (crossed || qn_at(grid->tables.nodes, common) < 0))
        sp_count_move(plan, sp_descend_to_cell(grid, start, from), cell);
    return true;
}

QN_KERNEL_INLINE sp_flight sp_begin_flight(const sp_flight_plan *plan, int64_t i, double left) {
    const sp_particle_arrays *p = &plan->particles;
    const sp_flight f = {
        i,
        {qn_at(p->x[0], i), qn_at(p->x[1], i), plan->grid.dimension == 3 ? qn_at(p->x[2], i) : 0},
        {qn_at(p->v[0], i), qn_at(p->v[1], i), qn_at(p->v[2], i)},
        left,
        {0, 0, 0},
        0,
        0};
    return f;
}

/* What is left of sp_fly_detour for the plans of sp_only_folds. */
QN_KERNEL_INLINE void sp_fly_folded(const sp_flight_plan *plan, int64_t i, sp_flight_tally *sums) {
    sp_flight f = sp_begin_flight(plan, i, plan->dt);
    const int32_t start = plan->counts.data ? sp_grid_nearest_root(&plan->grid, f.x) : -1;
    sp_advance(plan, plan->dt, false, &f, &sums->counts);
    int32_t plane[3];
    sp_grid_planes_at(&plan->grid, f.x, plane);
    const int32_t end = sp_grid_owns(&plan->grid, plane)
                            ? sp_grid_local_root(&plan->grid, plane[0], plane[1], plane[2])
                            : SP_GRID_ELSEWHERE;
    sp_end_flight(plan, &f, end, &sums->counts);
    sp_count_move(plan, start, end);
    sp_tally_gains(plan, &f, &sums->gains);
}

QN_KERNEL_INLINE void sp_fly_detour(const sp_flight_plan *plan, int64_t i, double left, bool enters,
                                    sp_flight_tally *sums) {
    sp_events *tally = &sums->counts;
    sp_flight f = sp_begin_flight(plan, i, left);
    const int32_t start =
        plan->counts.data && !enters ? sp_grid_nearest_cell(&plan->grid, f.x) : -1;
    if (enters) sp_gain_particle(plan, &f, 1);
    sp_flight_fate fate = SP_FLIES_ON;
    for (int legs = 0, hits = 0; fate == SP_FLIES_ON; legs++) {
        double time;
        const int face = sp_next_face(plan, &f, &time);
        const int32_t element = sp_fly_leg(plan, &f, time, tally);
        if (element == SP_NO_ELEMENT && face < 0) break;
        hits += element != SP_NO_ELEMENT;
        if (legs == SP_WALL_HIT_LIMIT) {
            const bool is_in_crack = hits > legs / 4; /* whose other side may be a face */
            tally->stuck += is_in_crack;
            tally->runaways += !is_in_crack;
            break;
        }
        fate = element != SP_NO_ELEMENT ? sp_meet_element(plan, &f, element, tally)
                                        : sp_meet_face(plan, &f, face, tally);
    }
    const int32_t end = fate == SP_IS_LOST ? -1 : sp_grid_cell_at(&plan->grid, f.x);
    if (fate == SP_IS_LOST) {
        sp_gain_particle(plan, &f, -1);
        sp_list_as_leaving(plan, i, QN_NO_RANK);
    } else {
        sp_end_flight(plan, &f, end, tally);
    }
    sp_count_move(plan, start, end);
    sp_tally_gains(plan, &f, &sums->gains);
}

#endif
