/* Grains: spheres that push and rub each other while they touch.
 *
 * Each sphere lists all its neighbours, and each entry has a spring, which is the history of that
 * contact. So both spheres of a pair keep it, with opposite signs, and no force goes back to a
 * ghost's owner. While there are no lists, the history is in fields of the atoms (history.c). */
#ifndef MD_GRAINS_GRAINS_H
#define MD_GRAINS_GRAINS_H

#include "grains/contact.h"
#include "pair/pair.h"

/* The shear holds only while the stamp is the latest, so nothing is done when a contact ends. */
typedef struct __attribute__((aligned(32))) {
    double shear[3], stamp;
} md_spring;

QN_DECLARE_VIEWS(md, spring, md_spring);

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
    double diameter; /* if all spheres have the same, and else 0 */
    md_atom_list list;
    md_spring_2d springs; /* (entry, slot) */
    double stamp;
} md_grain_arrays;

/* block_forces.c: the pairs of each block of slots. */
typedef struct {
    md_tally tally;
    md_added added;
    int64_t pairs;
} md_grain_block;

QN_DECLARE_VIEWS(md, grain_block, md_grain_block);

/* The state of the model. */
typedef struct {
    md_pair *pair;
    md_contact_law law;
    bool has_coeffs[MD_TYPE_LIMIT + 1];
    md_history history;

    /* For a run. */
    double diameter, largest_radius;
    bool in_blocks;  /* steps take the tuned form */
    bool setting_up; /* the next forces are the run's first */
    qn_f64_1d mass;
    qn_i64_1d tag;     /* as in the history, with those of the ghosts */
    qn_f64_2d virial;  /* of each sphere, if a compute needs it */
    qn_f64_2d next[3]; /* x, v and omega */

    md_spring_2d springs;
    double stamp;
    bool unsaved;   /* the springs are newer than the history */
    bool one_sided; /* of two spheres in one block, only the first has the latest spring */
    md_grain_block_1d blocks;
    qn_u64_2d pairs; /* (block, n) */
} md_grains;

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
                              .diameter = grains->diameter,
                              .list = pair->lists->atoms,
                              .springs = grains->springs,
                              .stamp = grains->stamp};
    arrays.law.dt = pair->stepping ? pair->step->dt : 0;
    return arrays;
}

/* ---- sphere_list.c and sphere_forces.c ---- */

extern const md_list_form md_sphere_form;
extern const md_engine md_sphere_engine;

/* ---- history.c ---- */

/* Both local. Claiming adds the history's fields to the atoms, or takes over those that they have
 * from a restart file or an earlier release. */
qn_status md_claim_history(md_grains *grains);
void md_release_history(md_grains *grains);

/* Brings the history up to date, and widens it if need be. */
qn_status md_save_history(md_grains *grains);

/* Local. Sets the springs of the present lists from the history. */
qn_status md_restore_springs(md_grains *grains);

/* ---- block_forces.c; all local ---- */

/* After the lists are built. */
qn_status md_list_block_pairs(md_grains *grains);

/* A step's forces, which are stored, and added to `tally` unless that is NULL; or, with `verlet`,
 * are used to move the spheres to `next`. */
qn_status md_work_on_blocks(md_grains *grains, md_tally *tally, const md_verlet *verlet);

/* Gives both spheres of each pair the latest spring, if they lack it. */
qn_status md_share_springs(md_grains *grains);

/* ---- direct_sum.c ---- */

/* As md_model's hooks. The first also checks the sample's torque. */
qn_status md_sum_contacts_directly(md_pair *pair, const md_atom *sample, md_direct *force);
qn_status md_hidden_grain_energy(md_pair *pair, double *energy);

/* Local. The sum of the squares of the springs' shears. */
qn_status md_sum_shears(md_grains *grains, double *sum);
#endif

#endif
