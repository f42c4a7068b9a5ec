/* The tuned schedule of grains on a GPU. Spheres have from none to six contacts, so a thread that
 * worked on its own would mostly wait for others, and read scattered springs. Here a warp takes 32
 * consecutive spheres, and all their neighbours are one flat list, in rounds of a pair for each
 * lane. As in blocks.h, only the pairs that touch have a spring, so those are read and written in
 * order. */
#ifndef MD_GRAINS_WARPS_H
#define MD_GRAINS_WARPS_H

#include "grains/step.h"

/* A pair is 32 times the other sphere's slot, plus the lane of the sphere that lists it. */
enum { MD_WARP = 32, MD_WARP_SLOT_LIMIT = 1 << 27 };

/* A warp's part of each array begins at its number, so that the first rounds of all lie together.
 */
typedef struct {
    qn_i32_1d count, most_contacts;
    qn_u32_3d pairs;   /* (round, warp, lane) */
    qn_u32_2d touched; /* (warp, round): a bit for each pair that has a spring */
    qn_f64_4d springs; /* (2 round + side, warp, axis, lane): they change sides in each step */
    int side;
    qn_f64_2d added; /* (warp, 4): md_added, since md_fused_gains last got it */
    md_tally_1d tallies;
} md_warp_lists;

typedef struct {
    md_grain_arrays grains;
    md_warp_lists lists;
    uint32_t spheres;
} md_warp_job;

/* warp_kernels.cu; all are queued like kernels. A step only stores the forces if `move` is NULL. */
QN_BEGIN_C
qn_status md_list_warps(qn_exec *exec, const md_warp_job *job, const md_grain_search *search);
qn_status md_restore_warps(qn_exec *exec, const md_warp_job *job);
qn_status md_save_warps(qn_exec *exec, const md_warp_job *job);
qn_status md_step_warps(qn_exec *exec, const md_warp_job *job, bool keeps_shear,
                        const md_sphere_move *move);
QN_END_C

#endif
