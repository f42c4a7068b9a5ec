/* Grains: spheres that push and rub each other while they touch.
 *
 * A contact's history is the shear of its spring. Between two builds a schedule keeps that with its
 * lists, and otherwise it is in fields of both spheres, with opposite signs. A pair with a ghost is
 * worked on by both ranks, so no force goes back. */
#ifndef MD_GRAINS_GRAINS_H
#define MD_GRAINS_GRAINS_H

#include "grains/contact.h"
#include "pair/pair.h"

/* The stored fields. In each row the contacts in use come first, and the others are 0. */
typedef struct {
    qn_i64_1d tag;     /* the sphere's ID when these were written, by which its partners know it */
    qn_i64_2d partner; /* (slot, n): as md_partner_key */
    qn_f64_2d shear;   /* (slot, 3 n + axis) */
} md_history;

/* What kernels read. */
typedef struct {
    md_contact_law law;
    md_atom_arrays atoms;
    md_sphere_arrays spheres;
    qn_f64_1d mass;  /* negative for a frozen sphere; ghosts included */
    qn_i64_1d tag;   /* as in the history; ghosts included */
    double diameter; /* if all spheres have the same, and else 0 */
    md_history history;
    qn_i32_1d
        row; /* where each sphere's contacts are in the history; without data if in its slot */
} md_grain_arrays;

QN_KERNEL_INLINE int64_t md_history_row(const md_grain_arrays *g, int64_t i) {
    return g->row.data ? qn_fetch(g->row, i) : i;
}

/* What a build reads. A pair is listed if the gap between its surfaces is within the skin. */
typedef struct {
    md_grid grid;
    md_exclusions exclusions;
    double skin, largest_radius;
} md_grain_search;

/* Other threads are still reading the spheres, so what they become goes to new arrays. */
typedef struct {
    md_verlet verlet;
    qn_f64_2d x, v, omega;
} md_sphere_move;

typedef struct md_grains md_grains;

/* Lists, with springs, and the kernels that read them. All its functions are local. */
typedef struct {
    size_t bytes; /* of its state, which starts zeroed */
    qn_status (*build)(md_grains *grains, const md_grain_search *search);
    qn_status (*count_half_pairs)(md_grains *grains, int64_t *halves);

    /* From the history to the springs, and back. Saving knows partners by their IDs, stores the
     * contacts that fit, and gives the most that a sphere has. */
    qn_status (*restore)(md_grains *grains);
    qn_status (*save)(md_grains *grains, int32_t *most);

    /* Stores forces and torques. The tally, which may be NULL, gets the springs' energy. */
    qn_status (*forces)(md_grains *grains, bool keeps_shear, md_tally *tally);
    qn_status (*advance)(md_grains *grains, const md_sphere_move *move);
    void (*destroy)(md_grains *grains);
} md_grain_schedule;

/* The state of the model. */
struct md_grains {
    md_pair *pair;
    md_contact_law law;
    bool has_coeffs[MD_TYPE_LIMIT + 1];
    md_history history;

    /* For a run. */
    const md_grain_schedule *schedule;
    void *lists; /* the schedule's state */
    double diameter, largest_radius;
    qn_f64_1d mass;
    qn_i64_1d tag;
    qn_i32_1d row;
    bool left_behind;      /* the history's rows have not followed the latest sort */
    qn_f64_2d virial;      /* of each sphere, if a compute needs it */
    double spring_energy;  /* on this rank, at the latest tally */
    double stepped_energy; /* at that of a step whose lists lacked no pair, and else NaN */
    bool setting_up;       /* the next forces are the run's first */
    bool ghosts_current;   /* the last fused step has sent them the next one's motion */
    bool unsaved;          /* the springs are newer than the history */
};

QN_KERNEL_INLINE void md_find_offset(const md_grain_arrays *g, int64_t i, int64_t j, double d[3]) {
    for (int axis = 0; axis < 3; axis++)
        d[axis] = qn_fetch(g->atoms.x, i, axis) - qn_fetch(g->atoms.x, j, axis);
}

/* A partner's tag and, in the nine lowest bits, its direction to within 17 degrees. That tells
 * apart two images of one sphere, which lie 60 degrees or more apart if both touch. */
QN_INLINE int64_t md_partner_key(int64_t tag, const double d[3]) {
    const double scale = 3 / sqrt(fmax(d[0] * d[0] + d[1] * d[1] + d[2] * d[2], DBL_MIN));
    int64_t key = tag;
    for (int axis = 0; axis < 3; axis++)
        key = 8 * key + (int)(3 + fmin(fmax(rint(scale * d[axis]), -3.0), 3.0));
    return key;
}

QN_INLINE bool md_key_has_tag(int64_t key, int64_t tag) {
    return key >> 9 == tag;
}

/* To within 30 degrees. */
QN_INLINE bool md_key_has_direction(int64_t key, const double d[3]) {
    double along = 0, kept2 = 0, d2 = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double kept = (int)(key >> 3 * (2 - axis) & 7) - 3;
        along += kept * d[axis];
        kept2 += kept * kept;
        d2 += d[axis] * d[axis];
    }
    return along > 0 && 4 * along * along > 3 * kept2 * d2;
}

/* Makes this sphere i's n-th contact, if there is room for it. */
QN_KERNEL_INLINE void md_save_contact(const md_grain_arrays *g, int64_t i, int32_t n, int64_t j,
                                      const double shear[3]) {
    if (n >= g->history.partner.extent[1]) return;
    double d[3];
    md_find_offset(g, i, j, d);
    qn_at(g->history.partner, i, n) = md_partner_key(qn_fetch(g->atoms.id, j), d);
    for (int axis = 0; axis < 3; axis++) qn_at(g->history.shear, i, 3 * n + axis) = shear[axis];
}

/* Whether sphere i's n-th saved contact is with j. */
QN_KERNEL_INLINE bool md_is_saved_contact(const md_grain_arrays *g, int64_t i, int32_t n,
                                          int64_t j) {
    const int64_t key = qn_fetch(g->history.partner, md_history_row(g, i), n);
    if (!md_key_has_tag(key, qn_fetch(g->tag, j))) return false;
    double d[3];
    md_find_offset(g, i, j, d);
    return md_key_has_direction(key, d);
}

#if QN_PASS_HOST
static inline md_grains *md_grains_of(const md_pair *pair) {
    return pair->potential.state;
}

/* Local. For a kernel that is launched now. */
static inline md_grain_arrays md_grain_arrays_of(const md_grains *grains) {
    const md_pair *pair = grains->pair;
    md_grain_arrays arrays = {.law = grains->law,
                              .atoms = pair->sys->atoms,
                              .spheres = pair->sys->spheres,
                              .mass = grains->mass,
                              .tag = grains->tag,
                              .diameter = grains->diameter,
                              .history = grains->history};
    if (grains->left_behind) arrays.row = grains->row;
    arrays.law.dt = pair->stepping ? pair->step->dt : 0;
    return arrays;
}

/* spheres.h, for every back end; blocks.h, tuned for a CPU; and warps.h, for a GPU. */
extern const md_grain_schedule md_sphere_schedule, md_block_schedule, md_warp_schedule;

/* ---- engine.c ---- */

/* Both local. Starting chooses the schedule, adds the fields of a run, and takes over any history
 * that the atoms have. Stopping leaves that with them. */
qn_status md_start_grains(md_grains *grains);
void md_stop_grains(md_grains *grains);

/* Brings the history up to date, and widens it if need be. */
qn_status md_save_history(md_grains *grains);

/* Local. Sets the springs of the present lists from the history. */
qn_status md_restore_springs(md_grains *grains);

/* ---- direct_sum.c ---- */

/* Local. How far rounding can move the energy of springs, which is this, among so many spheres. */
double md_spring_energy_error(const md_grains *grains, double energy, int64_t spheres);

/* As md_model's hooks. The first also checks the sample's torque. The second comes after a tally,
 * and checks that the springs have lost nothing in the rebuilding since the last step. */
qn_status md_sum_contacts_directly(md_pair *pair, const md_atom *sample, md_direct *force);
qn_status md_hidden_grain_energy(md_pair *pair, double *energy);
#endif

#endif
