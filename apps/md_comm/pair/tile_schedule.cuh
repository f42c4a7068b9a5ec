/* How a launch of a force kernel shares out a multiprocessor's threads and shared memory. */
#ifndef MD_PAIR_TILE_SCHEDULE_CUH
#define MD_PAIR_TILE_SCHEDULE_CUH

#include "pair/tile_forces.h"
#include "pair/tile_knots.cuh"
#include "pair/tile_walk.cuh"

namespace {

struct schedule {
    int stages; /* on a multiprocessor */
    stage_layout stage;
    knot_layout knots; /* without functions if none is staged */
    int cutoff2;       /* a high word above that of the largest squared cutoff */
};

int high_word_above(double x) {
    return (int)(qn_bits_of_f64(x) >> 32) + 1;
}

/* Puts as many knots after the stages as fit in `bytes`, from the cutoff down. It fails unless they
 * reach a distance within which atoms seldom come. */
bool fit_knots(const md_tile_force_args &k, int64_t bytes, int functions, int copies,
               schedule &plan) {
    const double per_step = k.field.eam.density.per_step;
    const double close = (copies > 1 ? 0.7 : 0.9) * fmin(k.spacing, k.field.cutoff / 2);
    const int offset = plan.stages * plan.stage.bytes, knot_bytes = copies * sizeof(double2);
    const int end = (int)fmin(k.field.cutoff * per_step, 1e9) + 3; /* one is for rounding */
    const int64_t fitting = (bytes - offset) / ((int64_t)functions * knot_bytes);
    const int count = (int)QN_MIN(fitting, end + zero_knots) / 2 * 2;
    const int first = end - (count - zero_knots);
    if (count <= zero_knots || first > close * per_step + 1) return false;
    const double least = (first + 1) / per_step;
    plan.knots = {offset,
                  functions,
                  copies,
                  first,
                  count,
                  knot_bytes,
                  count * knot_bytes,
                  high_word_above(least * least)};
    return true;
}

/* For a kernel that reads so many `functions` of distance. Copies of their knots gain more than a
 * second stage does, and that more than a wide one. Where the knots do not fit at all, the cubics
 * are read through the cache. */
schedule schedule_of(qn_exec *exec, const md_tile_force_args &k, bool values, int functions) {
    const md_tile_list &list = k.tiles.list;
    const int64_t bytes = qn_scratch_bytes_max(exec) - MD_TILE_STATIC_BYTES;
    const int64_t tiles = list.interior.end + list.border.end - list.border.begin;
    schedule plan = {};
    plan.cutoff2 = high_word_above(k.field.cutoff * k.field.cutoff);
    for (int copies = functions > 0 ? most_copies : 0; copies >= 0;
         copies = copies ? copies / 2 : -1) {
        plan.stages = tiles > qn_cuda_multiprocessors(exec) ? most_teams : 1;
        for (; plan.stages > 0; plan.stages--) {
            for (int wide = 1; wide >= values; wide--) {
                plan.stage = stage_layout_of(list.used.staged, wide, k.field.mixed);
                if (plan.stages * (int64_t)plan.stage.bytes > bytes) continue;
                if (copies == 0 || fit_knots(k, bytes, functions, copies, plan)) return plan;
            }
        }
    }
    return plan; /* not reached: lists have no tile that would not fit alone */
}

/* A kernel that is `roomy` takes all of a multiprocessor's registers for one tile's threads. Its
 * stages then share those threads, and take their atoms in rounds. */
template <class Kernel, class... More>
qn_status launch(qn_exec *exec, const char *label, Kernel kernel, bool roomy,
                 const md_tile_force_args &k, const schedule &plan, More... more) {
    const knot_layout &knots = plan.knots;
    const int tiles = (int)(k.tiles.part.end - k.tiles.part.begin), atoms = k.tiles.list.threads;
    const int64_t rounds = roomy ? qn_ceil_div(atoms * plan.stages, MD_TILE_THREADS) : 1;
    const unsigned threads = (unsigned)qn_round_up(atoms / rounds, warp);
    if (knots.functions == 0)
        return qn_cuda_launch(exec, label, kernel, dim3(tiles), dim3(threads), plan.stage.bytes, k,
                              plan, more...);
    return qn_cuda_launch(exec, label, kernel, dim3(QN_MIN(tiles, qn_cuda_multiprocessors(exec))),
                          dim3(threads, plan.stages),
                          knots.offset + knots.functions * knots.function_bytes, k, plan, more...);
}

} // namespace

#endif
