/* One step of flight. Nearly all particles stay well inside this rank's box and clear of the
 * surface, and take the straight path: an addition for each axis. The others take the detour
 * (detour.h), which gives the same bits as the straight path wherever that applies. */
#ifndef SPARTA_SCAN_MOVE_FLIGHT_H
#define SPARTA_SCAN_MOVE_FLIGHT_H

#include <stdlib.h>

#include "geometry/boundary.h"
#include "grid/grid.h"
#include "particles/conserved.h"
#include "particles/wall_tally.h"

/* Elements of a flight's `cursors`. Steps use the two lists of detours in turn, so that one step's
 * kernels can reset the next step's cursor. sp_fly resets that of the particles that leave. */
enum { SP_CURSOR_EVEN_DETOURS, SP_CURSOR_ODD_DETOURS, SP_CURSOR_LEAVING, SP_CURSORS };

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
    qn_i32_1d counts;               /* of the cells; the same, and kept up to date */
    sp_cell_chains chains;          /* the same, for particles under `chained_end` */
    int64_t chained_end;
    sp_conserved_scales scales;
    sp_box_face face[6]; /* xlo, xhi, ylo, ... */
    bool
        folds[3]; /* the axis only wraps or mirrors, so any number of crossings has a closed form */
    sp_const_wall_1d walls;
    sp_const_wall_tally_1d tallies;
    bool tallies_faces;
} sp_flight_plan;

/* What the straight path has to find out. A caller that passes constants gets a loop without
 * branches. */
typedef struct {
    bool flat, finds_cell, finds_start, minds_clearance;
} sp_flight_form;

QN_INLINE sp_flight_form sp_flight_form_of(const sp_flight_plan *plan) {
    const sp_flight_form form = {plan->grid.dimension == 2,
                                 plan->cell.data || plan->chains.heads.data,
                                 plan->counts.data != NULL, !sp_grid_is_plain(&plan->grid)};
    return form;
}

/* The cells of a flight, where its form has them found, and else 0. */
typedef struct {
    int32_t start, end;
} sp_straight_path;

/* Moves particle i, unless the path's end is SP_NEEDS_DETOUR. A flight across fewer planes than its
 * start's clearance sees only roots that are plain. */
QN_KERNEL_INLINE sp_straight_path sp_fly_straight(const sp_flight_plan *plan, int64_t i,
                                                  sp_flight_form form) {
    const sp_particle_arrays *p = &plan->particles;
    const sp_cell_grid *grid = &plan->grid;
    const bool flat = form.flat;
    const double x0 = qn_at(p->x[0], i), y0 = qn_at(p->x[1], i), z0 = flat ? 0 : qn_at(p->x[2], i);
    const double x = x0 + qn_at(p->v[0], i) * plan->dt, y = y0 + qn_at(p->v[1], i) * plan->dt;
    const double z = flat ? 0 : z0 + qn_at(p->v[2], i) * plan->dt;
    bool safe = (x > plan->safe_lo[0]) & (x < plan->safe_hi[0]) & (y > plan->safe_lo[1]) &
                (y < plan->safe_hi[1]) & (z > plan->safe_lo[2]) & (z < plan->safe_hi[2]);
    const int32_t i1 = sp_grid_inner_plane(grid, 0, safe ? x : x0);
    const int32_t j1 = sp_grid_inner_plane(grid, 1, safe ? y : y0);
    const int32_t k1 = flat ? 0 : sp_grid_inner_plane(grid, 2, safe ? z : z0);
    const int32_t cell = sp_grid_local_root(grid, i1, j1, k1);
    int32_t start = 0;
    if (form.finds_start || form.minds_clearance) {
        const int32_t i0 = sp_grid_own_plane(grid, 0, sp_grid_inner_plane(grid, 0, x0));
        const int32_t j0 = sp_grid_own_plane(grid, 1, sp_grid_inner_plane(grid, 1, y0));
        const int32_t k0 = flat ? 0 : sp_grid_own_plane(grid, 2, sp_grid_inner_plane(grid, 2, z0));
        start = sp_grid_local_root(grid, i0, j0, k0);
        if (form.minds_clearance) {
            const int32_t clearance = sp_grid_clearance(grid, start);
            safe &= (abs(i1 - i0) < clearance) & (abs(j1 - j0) < clearance) &
                    (abs(k1 - k0) < clearance);
        }
    }
    qn_at(p->x[0], i) = safe ? x : x0;
    qn_at(p->x[1], i) = safe ? y : y0;
    if (!flat) qn_at(p->x[2], i) = safe ? z : z0;
    const sp_straight_path path = {start, !safe ? SP_NEEDS_DETOUR : form.finds_cell ? cell : 0};
    return path;
}

QN_KERNEL_INLINE void sp_note_cell(const sp_flight_plan *plan, int64_t i, int32_t cell) {
    if (plan->cell.data) qn_at(plan->cell, i) = cell;
    if (i < plan->chained_end) sp_chain_particle(&plan->chains, i, cell);
}

QN_KERNEL_INLINE void sp_list_detour(const sp_flight_plan *plan, int64_t i) {
    qn_at(plan->detours, qn_atomic_add(&qn_at(plan->cursors, plan->parity), 1)) = (int32_t)i;
}

/* Either cell may be negative, for none. */
QN_KERNEL_INLINE void sp_count_move(const sp_flight_plan *plan, int32_t from, int32_t to) {
    if (from == to || !plan->counts.data) return;
    if (from >= 0) qn_atomic_add(&qn_at(plan->counts, from), -1);
    if (to >= 0) qn_atomic_add(&qn_at(plan->counts, to), 1);
}

/* Over `count` particles, rounded up to whole blocks: flies those that can go straight, and lists
 * the others. The first is for a plain grid. */
typedef struct {
    sp_flight_plan plan;
    int64_t count;
} sp_fly_args, sp_fly_among_bodies_args;
QN_DECLARE_KERNEL(sp_fly);
QN_DECLARE_KERNEL(sp_fly_among_bodies);

/* Over `workers`, who share the list without the host having to know its length. The first is for
 * the plans of sp_only_folds. The second also takes the new particles, which fly for a random part
 * of the step. */
typedef struct {
    sp_flight_plan plan;
    int32_t workers;
    qn_span entrants;
} sp_fly_folds_args, sp_fly_detours_args;
QN_DECLARE_REDUCE(sp_fly_folds, sp_flight_tally);
QN_DECLARE_REDUCE(sp_fly_detours, sp_flight_tally);

QN_INLINE bool sp_only_folds(const sp_flight_plan *plan) {
    return plan->folds[0] && plan->folds[1] && plan->folds[2] && !plan->tallies_faces &&
           sp_grid_is_plain(&plan->grid);
}

/* The straight paths and the detours of the first `count` particles in one pass, for serial and
 * openmp. */
QN_BEGIN_C
qn_status sp_fly_on_host(qn_exec *exec, const sp_flight_plan *plan, int64_t count,
                         sp_flight_tally *tally) QN_MUST_CHECK;

/* sp_fly for a plan with chains, on the other back ends. */
qn_status sp_fly_chaining_on_device(qn_exec *exec, const sp_fly_args *args) QN_MUST_CHECK;
QN_END_C

#endif
