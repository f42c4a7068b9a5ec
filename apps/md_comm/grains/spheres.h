/* The portable schedule of grains. A thread takes one sphere, which lists all its neighbours, so
 * that it can sum its own load and move on. Each entry of a list has a spring. */
#ifndef MD_GRAINS_SPHERES_H
#define MD_GRAINS_SPHERES_H

#include "grains/step.h"

/* The shear holds only while the stamp is the latest, so nothing is done when a contact ends. */
typedef struct __attribute__((aligned(32))) {
    double shear[3], stamp;
} md_spring;

QN_DECLARE_VIEWS(md, spring, md_spring);

typedef struct {
    qn_i32_1d count;
    qn_i32_2d neighbor;   /* (slot, entry) */
    md_spring_2d springs; /* (entry, slot) */
    double stamp;
} md_sphere_lists;

#if QN_PASS_HOST
/* sphere_forces.c: as in md_grain_schedule. */
qn_status md_find_sphere_forces(md_grains *grains, bool keeps_shear, md_tally *tally);
qn_status md_advance_each_sphere(md_grains *grains, const md_sphere_move *move);
#endif

#endif
