/* What the kernels of tiles share: a tile's atoms in shared memory, and its lists.
 */
#ifndef MD_TILE_STAGE_CUH
#define MD_TILE_STAGE_CUH

#include <quern/native.h>

#include "neighbor/tiles.h"
#include "system/atoms.h"

namespace {

constexpr int warp = 32;
constexpr unsigned all_lanes = 0xffffffff;

extern __shared__ double2 shared_memory[];

/* Arrays by place, of which a kernel has those it needs. Place 0 holds a far point, which fills the
 * gaps in a list's packs. `rest` is the memory after them. */
template <bool Values, bool Types>
struct stage {
    double3 *position;
    double *value;
    uint16_t *type;
    double2 *rest;

    __host__ __device__ static int padded(int places) { return (places + 7) / 8 * 8; }

    static int64_t bytes(int places) { return padded(places) * md_place_bytes(Values, Types); }

    __device__ explicit stage(int room)
        : position(reinterpret_cast<double3 *>(shared_memory)),
          value(reinterpret_cast<double *>(position + padded(room))),
          type(reinterpret_cast<uint16_t *>(value + Values * padded(room))),
          rest(reinterpret_cast<double2 *>(type + Types * padded(room))) {}

    __device__ int type_at(unsigned place) const { return Types ? type[place] : 1; }

    /* The whole block calls it. */
    __device__ __forceinline__ void fill(const md_tile_args &k, int tile, int places) const {
        const int32_t *slots = &qn_at(k.list.staged, tile, 0);
        const double *x = k.atoms.x.data, *y = x + k.atoms.x.stride[1],
                     *z = y + k.atoms.x.stride[1];
        if (threadIdx.x == 0) {
            position[0] = {MD_FAR, MD_FAR, MD_FAR};
            if (Values) value[0] = 0;
            if (Types) type[0] = 0;
        }

        /* Each batch of loads is in flight together. */
        constexpr int batch = 5;
        for (int first = 1 + threadIdx.x; first < places; first += batch * blockDim.x) {
            int32_t slot[batch];
#pragma unroll
            for (int n = 0; n < batch; n++)
                slot[n] = slots[min(first + n * blockDim.x, places - 1)];
            double3 found[batch];
#pragma unroll
            for (int n = 0; n < batch; n++)
                found[n] = {__ldg(x + slot[n]), __ldg(y + slot[n]), __ldg(z + slot[n])};
#pragma unroll
            for (int n = 0; n < batch; n++) {
                const int place = first + n * blockDim.x;
                if (place >= places) continue;
                position[place] = found[n];
                if (Values) value[place] = qn_fetch(k.values, slot[n]);
                if (Types) type[place] = (uint16_t)qn_fetch(k.atoms.type, slot[n]);
            }
        }
        __syncthreads();
    }
};

/* The first pack of a tile's n-th atom. A warp's packs lie side by side. */
__device__ __forceinline__ uint4 *packs_of(const md_tile_list &list, int tile, int n) {
    const int64_t first_of_warp = (int64_t)tile * list.room.owned + n / warp * warp;
    return reinterpret_cast<uint4 *>(list.neighbors.data) +
           first_of_warp * (list.room.neighbors / MD_TILE_PACK) + n % warp;
}

__device__ __forceinline__ int owned_count(const md_tile_list &list, int tile) {
    return qn_at(list.owned, tile, list.room.owned);
}

/* Calls visit(place) for each entry of the packs that hold `count` neighbours. */
template <class Visit>
__device__ __forceinline__ void visit_list(const uint4 *packs, uint4 first_pack, int count,
                                           Visit visit) {
    uint4 pack = first_pack;
    for (int left = count; left > 0; left -= MD_TILE_PACK) {
        const unsigned twos[] = {pack.x, pack.y, pack.z, pack.w};
        if (left > MD_TILE_PACK) pack = __ldcs(packs += warp);
#pragma unroll
        for (const unsigned two : twos) {
            visit(two & 0xffff);
            visit(two >> 16);
        }
    }
}

QN_UNUSED dim3 one_block_a_tile(const md_tile_list &list) {
    return dim3((unsigned)list.staged.extent[0]);
}

} // namespace

#endif
