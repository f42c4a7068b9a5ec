/* One step of flight. Nearly all particles stay well inside this rank's box, and take the straight
 * path: an addition for each axis. The others take the detour, which handles every boundary and
 * gives the same bits as the straight path wherever that applies. */
#ifndef SPARTA_SCAN_MOVE_FLIGHT_H
#define SPARTA_SCAN_MOVE_FLIGHT_H

#include "geometry/boundary.h"
#include "grid/grid.h"
#include "particles/conserved.h"

/* Elements of a flight's `cursors`. Steps use the two lists of detours in turn, so that one step's
 * kernels can reset the next step's cursor. sp_fly resets that of the particles that leave. */
enum { SP_CURSOR_EVEN_DETOURS, SP_CURSOR_ODD_DETOURS, SP_CURSOR_LEAVING, SP_CURSORS };

/* A flight that meets more walls than this in one step is given up as a runaway. */
enum { SP_WALL_HIT_LIMIT = 100000 };

enum { SP_FLIGHT_BLOCK = 256, SP_NEEDS_DETOUR = -1 };

typedef struct {
    sp_particle_arrays particles;
    sp_gas_model gas;
    sp_cell_grid grid;
    double dt;
    double safe_lo[3], safe_hi[3]; /* strictly inside this rank's box */
    qn_random_key wall_key, entry_key;
    qn_const_cut_1d cuts;
    int32_t parity;
    bool backwards; /* the order in which blocks of particles are taken */
    qn_i32_1d cursors, detours;
    qn_i32_1d leaving, destination; /* particles that left the rank, in no order */
    qn_i32_1d cell;                 /* written if it has data */
    sp_cell_chains chains;          /* the same, for particles under `chained_end` */
    int64_t chained_end;
    sp_conserved_scales scales;
    sp_box_face face[6]; /* xlo, xhi, ylo, ... */
} sp_flight_plan;

/* What the faces give one particle in one step. Mirrors give no energy. */
typedef struct {
    double velocity[3], energy;
} sp_face_gain;

/* Adds the particle's whole velocity and energy, or takes them away. */
QN_KERNEL_INLINE void sp_gain_particle(const sp_flight_plan *plan, int64_t i, const double v[3],
                                       double sign, sp_face_gain *gain) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) gain->velocity[axis] += sign * v[axis];
    gain->energy += sign * sp_energy_at(&plan->particles, &plan->gas, i, v);
}

QN_KERNEL_INLINE void sp_tally_gain(const sp_flight_plan *plan, int64_t i, const sp_face_gain *gain,
                                    sp_conserved_sums *sums) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        if (gain->velocity[axis] == 0) continue;
        const double momentum = sp_mass_of(&plan->particles, &plan->gas, i) * gain->velocity[axis];
        qn_fixed_sum_add(&sums->of[axis], momentum, plan->scales.of[axis]);
    }
    if (gain->energy == 0) return;
    qn_fixed_sum_add(&sums->of[SP_CONSERVED_ENERGY], gain->energy,
                     plan->scales.of[SP_CONSERVED_ENERGY]);
}

/* Moves particle i and gives its cell (0 unless `finds_cell`), or gives SP_NEEDS_DETOUR. */
QN_KERNEL_INLINE int32_t sp_fly_straight(const sp_flight_plan *plan, int64_t i, bool flat,
                                         bool finds_cell) {
    const sp_particle_arrays *p = &plan->particles;
    const sp_cell_grid *grid = &plan->grid;
    const double x0 = qn_at(p->x[0], i), y0 = qn_at(p->x[1], i), z0 = flat ? 0 : qn_at(p->x[2], i);
    const double x = x0 + qn_at(p->v[0], i) * plan->dt, y = y0 + qn_at(p->v[1], i) * plan->dt;
    const double z = flat ? 0 : z0 + qn_at(p->v[2], i) * plan->dt;
    const bool safe = (x > plan->safe_lo[0]) & (x < plan->safe_hi[0]) & (y > plan->safe_lo[1]) &
                      (y < plan->safe_hi[1]) & (z > plan->safe_lo[2]) & (z < plan->safe_hi[2]);
    const double x1 = safe ? x : x0, y1 = safe ? y : y0, z1 = safe ? z : z0;
    qn_at(p->x[0], i) = x1;
    qn_at(p->x[1], i) = y1;
    if (!flat) qn_at(p->x[2], i) = z1;
    const int32_t cell = sp_grid_inner_cell(grid, x1, y1, z1, flat);
    return !safe ? SP_NEEDS_DETOUR : finds_cell ? cell : 0;
}

QN_KERNEL_INLINE void sp_note_cell(const sp_flight_plan *plan, int64_t i, int32_t cell) {
    if (plan->cell.data) qn_at(plan->cell, i) = cell;
    if (i < plan->chained_end) sp_chain_particle(&plan->chains, i, cell);
}

/* Whether the faces of an axis only wrap or mirror, so that any number of crossings has a closed
 * form. */
QN_KERNEL_INLINE bool sp_axis_folds(const sp_flight_plan *plan, int axis) {
    return plan->face[2 * axis].kind <= SP_FACE_MIRROR &&
           plan->face[2 * axis + 1].kind <= SP_FACE_MIRROR;
}

/* Advances one coordinate by `time`, and leaves it in the box. */
QN_KERNEL_INLINE void sp_advance_axis(const sp_flight_plan *plan, int axis, double time, double *x,
                                      double *v, sp_face_gain *gain, sp_events *tally) {
    const double lo = plan->grid.lo[axis], hi = plan->grid.hi[axis];
    double end = *x + *v * time;
    if (!(end >= lo && end <= hi) && sp_axis_folds(plan, axis)) {
        const double laps = floor((end - lo) / (hi - lo));
        if (!(fabs(laps) < 1e9)) {
            tally->runaways++;
            return;
        }
        end -= laps * (hi - lo);
        if (plan->face[2 * axis].kind == SP_FACE_MIRROR) {
            const int32_t bounces = (int32_t)fabs(laps);
            tally->bounces += bounces;
            if (bounces % 2) {
                end = lo + (hi - end);
                gain->velocity[axis] -= 2 * *v;
                *v = -*v;
            }
        }
    }
    *x = end > hi ? hi : end > lo ? end : lo;
}

/* The first face that needs handling within *time, which becomes the time until then; or -1. */
QN_KERNEL_INLINE int sp_next_face(const sp_flight_plan *plan, const double x[3], const double v[3],
                                  double *time) {
    const double left = *time;
    int face = -1;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const double end = x[axis] + v[axis] * left;
        const bool above = end > plan->grid.hi[axis];
        if (!(above || end < plan->grid.lo[axis]) || sp_axis_folds(plan, axis)) continue;
        const double until = ((above ? plan->grid.hi : plan->grid.lo)[axis] - x[axis]) / v[axis];
        if (face >= 0 && until >= *time) continue;
        *time = until < left ? until : left;
        face = 2 * axis + above;
    }
    return face;
}

/* Sends particle i back from a face that is a mirror or a wall. */
QN_KERNEL_INLINE void sp_hit_face(const sp_flight_plan *plan, int face, int64_t i, double v[3],
                                  qn_random *random, sp_face_gain *gain) {
    const sp_wall_model *wall = &plan->face[face].wall;
    const sp_wall_frame *frame = &plan->face[face].frame;
    if (!sp_wall_accommodates(wall, random)) {
        sp_wall_reflect(frame, v, gain->velocity);
        return;
    }
    sp_gain_particle(plan, i, v, -1, gain);
    sp_wall_emit(wall, frame, sp_mass_of(&plan->particles, &plan->gas, i), random, v);
    sp_draw_internal_energies(&plan->particles, &plan->gas, i, random, wall->temp, wall->temp);
    sp_gain_particle(plan, i, v, 1, gain);
}

QN_KERNEL_INLINE void sp_list_as_leaving(const sp_flight_plan *plan, int64_t i, int destination) {
    const int32_t place = qn_atomic_add(&qn_at(plan->cursors, SP_CURSOR_LEAVING), 1);
    qn_at(plan->leaving, place) = (int32_t)i;
    qn_at(plan->destination, place) = destination;
}

/* Stores where particle i has come to, and notes its cell or its new rank. */
QN_KERNEL_INLINE void sp_end_flight(const sp_flight_plan *plan, int64_t i, const double x[3],
                                    const double v[3], sp_events *tally) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        qn_at(plan->particles.x[axis], i) = x[axis];
        if (qn_at(plan->particles.v[axis], i) != v[axis])
            qn_at(plan->particles.v[axis], i) = v[axis];
    }
    const int32_t cell = sp_grid_cell_at(&plan->grid, x);
    if (cell == SP_GRID_ELSEWHERE) {
        tally->sent++;
        sp_list_as_leaving(plan, i, sp_grid_owner_at(&plan->grid, plan->cuts, x));
    } else {
        sp_note_cell(plan, i, cell);
    }
}

QN_KERNEL_INLINE void sp_fly_detour(const sp_flight_plan *plan, int64_t i, double left, bool enters,
                                    sp_flight_tally *sums) {
    const sp_particle_arrays *p = &plan->particles;
    sp_events *tally = &sums->counts;
    double x[3] = {qn_at(p->x[0], i), qn_at(p->x[1], i), qn_at(p->x[2], i)};
    double v[3] = {qn_at(p->v[0], i), qn_at(p->v[1], i), qn_at(p->v[2], i)};
    qn_random random = qn_random_start(plan->wall_key, 0);
    sp_face_gain gain = {{0, 0, 0}, 0};
    if (enters) sp_gain_particle(plan, i, v, 1, &gain);
    bool exits = false;
    for (int hits = 0;; hits++) {
        double time = left;
        const int face = sp_next_face(plan, x, v, &time);
        sp_advance_axis(plan, 0, time, &x[0], &v[0], &gain, tally);
        sp_advance_axis(plan, 1, time, &x[1], &v[1], &gain, tally);
        if (plan->grid.dimension == 3) sp_advance_axis(plan, 2, time, &x[2], &v[2], &gain, tally);
        if (face < 0) break;
        exits = plan->face[face].kind == SP_FACE_OPEN;
        if (exits) break;
        if (hits == SP_WALL_HIT_LIMIT) {
            tally->runaways++;
            break;
        }
        random.id = (uint64_t)qn_at(p->id, i);
        sp_hit_face(plan, face, i, v, &random, &gain);
        tally->bounces++;
        left -= time;
    }
    if (exits) {
        tally->exits++;
        sp_gain_particle(plan, i, v, -1, &gain);
        sp_list_as_leaving(plan, i, QN_NO_RANK);
    } else {
        sp_end_flight(plan, i, x, v, tally);
    }
    sp_tally_gain(plan, i, &gain, &sums->gains);
}

/* Over `count` particles, rounded up to whole blocks: flies those that can go straight, and lists
 * the others. */
typedef struct {
    sp_flight_plan plan;
    int64_t count;
} sp_fly_args;
QN_DECLARE_KERNEL(sp_fly);

/* Over `workers`, who share the list without the host having to know its length. */
typedef struct {
    sp_flight_plan plan;
    int32_t workers;
} sp_fly_detours_args;
QN_DECLARE_REDUCE(sp_fly_detours, sp_flight_tally);

/* Over new particles on a face, which fly for a random part of the step. */
typedef sp_flight_plan sp_fly_in_args;
QN_DECLARE_REDUCE(sp_fly_in, sp_flight_tally);

/* Both of the first two in one pass, for serial and openmp. */
QN_BEGIN_C
qn_status sp_fly_on_host(qn_exec *exec, const sp_flight_plan *plan, int64_t count,
                         sp_flight_tally *tally) QN_MUST_CHECK;
QN_END_C

#endif
