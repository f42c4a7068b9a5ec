/* The host's part of the GPU's schedule, and sums over what its warps have found. */
#include "grains/warps.h"

typedef struct {
    qn_const_i32_1d counts;
    qn_f64_2d added;
    md_const_tally_1d tallies;
} md_most_of_warps_args, md_count_warp_pairs_args, md_tally_warps_args, md_collect_added_args;
QN_DECLARE_REDUCE(md_most_of_warps, qn_max_i32);
QN_DECLARE_REDUCE(md_count_warp_pairs, qn_sum_i64);
QN_DECLARE_REDUCE(md_tally_warps, md_tally);
QN_DECLARE_REDUCE(md_collect_added, md_added);

QN_REDUCE_KERNEL(md_most_of_warps, k, warp, most, qn_max_i32) {
    qn_max_i32_add(most, qn_at(k->counts, warp));
}

QN_REDUCE_KERNEL(md_count_warp_pairs, k, warp, sum, qn_sum_i64) {
    *sum += qn_at(k->counts, warp);
}

QN_REDUCE_KERNEL(md_tally_warps, k, warp, sum, md_tally) {
    md_tally_join(sum, &qn_at(k->tallies, warp));
}

QN_REDUCE_KERNEL(md_collect_added, k, warp, sum, md_added) {
    double *row = &qn_at(k->added, warp, 0);
    const md_added added = {{row[0], row[1], row[2]}, row[3]};
    md_added_join(sum, &added);
    row[0] = row[1] = row[2] = row[3] = 0;
}

#if QN_PASS_HOST && QN_HAVE_CUDA
static qn_exec *exec_of(const md_grains *grains) {
    return grains->pair->sys->exec;
}

static int64_t count_warps(const md_grains *grains) {
    return qn_ceil_div(grains->pair->sys->set.count, MD_WARP);
}

static md_warp_job job_of(const md_grains *grains) {
    return (md_warp_job){md_grain_arrays_of(grains), *(const md_warp_lists *)grains->lists,
                         (uint32_t)grains->pair->sys->set.count};
}

static void destroy(md_grains *grains) {
    qn_exec *exec = exec_of(grains);
    md_warp_lists *lists = grains->lists;
    qn_view_free(exec, &lists->count);
    qn_view_free(exec, &lists->most_contacts);
    qn_view_free(exec, &lists->pairs);
    qn_view_free(exec, &lists->touched);
    qn_view_free(exec, &lists->springs);
    qn_view_free(exec, &lists->added);
    qn_view_free(exec, &lists->tallies);
}

/* Kernels read rounds four at a time, and the first four without looking at the count. */
static qn_status make_room(md_grains *grains, int64_t pairs) {
    qn_exec *exec = exec_of(grains);
    md_warp_lists *lists = grains->lists;
    const int64_t warps = count_warps(grains) * 17 / 16 + 1, rounds = pairs / MD_WARP / 4 * 4 + 4;
    destroy(grains);
    QN_TRY(qn_view_create(exec, &lists->count, "pairs of warps", QN_DEVICE, warps));
    QN_TRY(qn_view_create(exec, &lists->most_contacts, "contacts of warps", QN_DEVICE, warps));
    QN_TRY(qn_view_create(exec, &lists->pairs, "pairs", QN_DEVICE, rounds, warps, MD_WARP));
    QN_TRY(qn_view_create(exec, &lists->touched, "pairs that touch", QN_DEVICE, warps, rounds));
    QN_TRY(qn_view_create(exec, &lists->springs, "springs", QN_UNINITIALIZED, 2 * rounds, warps, 3,
                          MD_WARP));
    QN_TRY(qn_view_create(exec, &lists->added, "added by fixes", QN_DEVICE, warps, 4));
    return qn_view_create(exec, &lists->tallies, "tallies of warps", QN_DEVICE, warps);
}

static qn_status build(md_grains *grains, const md_grain_search *search) {
    const qn_columns *set = &grains->pair->sys->set;
    const md_warp_lists *lists = grains->lists;
    if (set->count + set->ghosts > MD_WARP_SLOT_LIMIT)
        return qn_fail(QN_SYSTEM_FAILED,
                       "a rank has more than %d spheres and ghosts; use more ranks, or --variant "
                       "portable",
                       MD_WARP_SLOT_LIMIT);
    if (lists->count.extent[0] <= count_warps(grains))
        QN_TRY(make_room(grains, QN_MAX(lists->pairs.extent[0] - 1, 0) * MD_WARP));
    while (true) {
        const md_warp_job job = job_of(grains);
        qn_max_i32 longest;
        QN_TRY(md_list_warps(exec_of(grains), &job, search));
        QN_TRY(qn_reduce(exec_of(grains), md_most_of_warps, count_warps(grains), &longest,
                         .counts = lists->count.ro));
        if (longest <= lists->pairs.extent[0] * MD_WARP) return QN_OK;
        QN_TRY(make_room(grains, (int64_t)longest + longest / 8));
    }
}

static qn_status count_half_pairs(md_grains *grains, int64_t *halves) {
    const md_warp_lists *lists = grains->lists;
    return qn_reduce(exec_of(grains), md_count_warp_pairs, count_warps(grains), halves,
                     .counts = lists->count.ro);
}

static qn_status restore(md_grains *grains) {
    const md_warp_job job = job_of(grains);
    return md_restore_warps(exec_of(grains), &job);
}

/* It also hands in the fixes' gains, since it comes before each build and at the end of a run. */
static qn_status save(md_grains *grains, int32_t *most) {
    qn_exec *exec = exec_of(grains);
    const md_warp_job job = job_of(grains);
    md_fused_gains *gains = grains->pair->step->spheres.gains;
    md_added added;
    QN_TRY(
        qn_reduce(exec, md_collect_added, count_warps(grains), &added, .added = job.lists.added));
    if (gains) md_add_fused_gains(gains, &added);
    QN_TRY(md_save_warps(exec, &job));
    return qn_reduce(exec, md_most_of_warps, count_warps(grains), most,
                     .counts = job.lists.most_contacts.ro);
}

static qn_status step(md_grains *grains, bool keeps_shear, const md_sphere_move *move) {
    const md_warp_job job = job_of(grains);
    ((md_warp_lists *)grains->lists)->side ^= keeps_shear;
    return md_step_warps(exec_of(grains), &job, keeps_shear, move);
}

static qn_status forces(md_grains *grains, bool keeps_shear, md_tally *tally) {
    const md_warp_lists *lists = grains->lists;
    QN_TRY(step(grains, keeps_shear, NULL));
    if (!tally) return QN_OK;
    return qn_reduce(exec_of(grains), md_tally_warps, count_warps(grains), tally,
                     .tallies = lists->tallies.ro);
}

static qn_status advance(md_grains *grains, const md_sphere_move *move) {
    return step(grains, true, move);
}

const md_grain_schedule md_warp_schedule = {.bytes = sizeof(md_warp_lists),
                                            .build = build,
                                            .count_half_pairs = count_half_pairs,
                                            .restore = restore,
                                            .save = save,
                                            .forces = forces,
                                            .advance = advance,
                                            .destroy = destroy};
#endif
