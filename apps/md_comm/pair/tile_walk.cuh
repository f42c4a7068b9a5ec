/* How force kernels go through the tiles, and through an atom's list.
 *
 * Without tables in shared memory, a block takes one tile. With them it stays on its
 * multiprocessor, and has `Teams` of threads that share them. Each team stages a tile at a time, so
 * that one computes while the other waits for its atoms. */
#ifndef MD_PAIR_TILE_WALK_CUH
#define MD_PAIR_TILE_WALK_CUH

#include <quern/cache.h>

#include "pair/tile_stage.cuh"

namespace {

constexpr int most_teams = 2;

template <bool Teams>
__device__ __forceinline__ void await_team(int team) {
    if (!Teams) return __syncthreads();
    asm volatile("bar.sync %0, %1;" ::"r"(team + 1), "r"(blockDim.x) : "memory");
}

/* It is read anew for each tile, or all that follows from it would stay in registers. */
__device__ __forceinline__ int rank_in_team() {
    int rank;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(rank));
    return rank;
}

/* A list's last quartets of entries each have a bit in a mask, from the last one on. The top bit is
 * for all the others. */
__device__ __forceinline__ unsigned quartet_bit(int entries_left) {
    return 1u << min((unsigned)(entries_left - 1) / 4, 31u);
}

constexpr unsigned all_quartets = 0xffffffff;

/* An atom of the tile, and the start of its list. */
struct own_atom {
    const uint4 *packs;
    uint4 first_pack;
    unsigned both;      /* its place, and above that its list's length */
    unsigned *quartets; /* its warp's mask of those with a pair that counts */
    unsigned wanted;

    __device__ __forceinline__ own_atom(const md_tile_list &list, int tile, int n, bool masked)
        : packs(packs_of(list, tile, n)), first_pack(__ldcs(packs)),
          both(__ldg(owned_of(list, tile) + n)),
          quartets(owned_of(list, tile) + list.room.owned + 1 + (unsigned)n / warp),
          wanted(masked ? __ldg(quartets) : all_quartets) {}

    /* Calls visit(twos, bit) for each `Width` entries that are wanted, which are in the halves of
     * those words. The whole warp calls it. */
    template <int Width, bool Masked, class Visit>
    __device__ __forceinline__ void visit_list(Visit visit) const {
        const unsigned mask = Masked ? uniform(wanted) : all_quartets;
        const int unwanted = Masked ? 4 * max(__ffs(mask) - 1, 0) : 0;
        const uint4 *next = packs;
        uint4 pack = first_pack;
#pragma unroll 1
        for (int left = uniform(both >> 16); left > unwanted; left -= MD_TILE_PACK) {
            const unsigned twos[] = {pack.x, pack.y, pack.z, pack.w};
            next += warp;
            if (left > unwanted + MD_TILE_PACK) pack = __ldcs(next);
#pragma unroll
            for (int n = 0; n < MD_TILE_PACK; n += Width) {
                if (n > 0 && left <= n) return;
                const unsigned bit = quartet_bit(left - n);
                if (!Masked || mask & bit) visit(twos + n / 2, bit);
            }
        }
    }
};

/* Calls each(staged, atom, slot, real) on whole warps for the atoms of a team's tiles, and
 * finish(tile) on the whole team after each. A lane beyond the last atom is not `real`, and lists
 * only far points. The whole block calls it. Which team takes a tile has no effect on any result.
 */
template <class Stage, bool Teams, bool Masked, class Each, class Finish>
__device__ __forceinline__ void visit_tiles(const md_tile_args &k, const stage_layout &layout,
                                            Each each, Finish finish) {
    __shared__ int next_tile[most_teams];
    const md_tile_list &list = k.list;
    const int team = Teams ? uniform(threadIdx.y) : 0, teams = gridDim.x * blockDim.y;
    const int begin = (int)k.part.begin, end = (int)k.part.end;
    unsigned *tickets = reinterpret_cast<unsigned *>(&list.found.data[MD_TICKETS]);
    if (threadIdx.x < banks) Stage(layout, team).put(threadIdx.x, {{MD_FAR, MD_FAR, MD_FAR}, 0, 1});
    for (int tile = begin + team * gridDim.x + blockIdx.x, next = end; tile < end; tile = next) {
        const int rank = rank_in_team(), lane = rank % warp;

        /* Each tile draws one ticket, so the last brings the count back to zero. */
        if (Teams && rank == 0 && begin + teams < end)
            next = begin + teams + atomicInc(tickets, end - begin - 1);
        const int count = __ldg(owned_of(list, tile) + list.room.owned);
        own_atom atom(list, tile, rank, Masked);
        Stage(layout, team).template fill<Teams ? 10 : 5>(k, tile, rank, [=] {
            if (Teams) await_team<Teams>(team);
        });
        if (Teams && rank == 0) next_tile[team] = next;
        await_team<Teams>(team);

        constexpr int slots_a_sector = 8;
        if (Teams) next = uniform(next_tile[team]);
        if (Teams && next < end && rank * slots_a_sector < list.used.staged)
            qn_prefetch(slots_of(list, next) + rank * slots_a_sector);
        for (int first = uniform(rank), owned = uniform(count); first < owned;) {
            const int later = first + blockDim.x;
            if (Teams && later < owned) {
                qn_prefetch(packs_of(list, tile, later + lane));
                qn_prefetch(owned_of(list, tile) + later + lane);
            }
            each(Stage(layout, team, lane / banks % 2), atom,
                 __ldg(slots_of(list, tile) + (atom.both & 0xffff)), first + lane < owned);
            if (later < owned) atom = own_atom(list, tile, later + lane, Masked);
            first = later;
        }
        finish(tile);
        if (!Teams) return;
    }
}

} // namespace

#endif
