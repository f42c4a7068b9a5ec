/* How the lists of tiles are stored.
 *
 * A list is a sequence of packs of eight places. Eight lanes read shared memory at once if their
 * places differ modulo 8, so entry e of a pack of lane l is nearly always in the bank l ^ e. Places
 * 0 to 7 hold far points, one in each bank, which fill the gaps. A warp's lists have one length. */
#ifndef MD_NEIGHBOR_TILE_PACKS_CUH
#define MD_NEIGHBOR_TILE_PACKS_CUH

#include <quern/native.h>

#include "neighbor/tiles.h"

namespace {

constexpr int warp = 32, banks = MD_TILE_PACK;
constexpr unsigned all_lanes = 0xffffffff;

extern __shared__ __align__(128) double2 shared_memory[];

/* For a value that a warp's lanes share. Once the compiler knows that, it keeps the value, and the
 * constants of the loops that it controls, out of the lanes' registers. */
__device__ __forceinline__ int uniform(int value) {
    return __shfl_sync(all_lanes, value, 0);
}

/* Inner loops reach shared memory by 32-bit addresses, each in one instruction. */
__device__ __forceinline__ unsigned shared_address(int offset) {
    unsigned address = (unsigned)__cvta_generic_to_shared(shared_memory) + offset;
    asm volatile("" : "+r"(address)); /* or the compiler adds its parts at each use */
    return address;
}

template <class Type>
__device__ __forceinline__ Type &shared_at(unsigned address) {
    return *static_cast<Type *>(__cvta_shared_to_generic(address));
}

/* The first pack of a tile's n-th atom. A warp's packs lie side by side. */
__device__ __forceinline__ uint4 *packs_of(const md_tile_list &list, int tile, int n) {
    const unsigned packs = (unsigned)list.room.neighbors / MD_TILE_PACK;
    return reinterpret_cast<uint4 *>(list.neighbors.data) +
           (uint64_t)(unsigned)tile * (list.room.owned * packs) +
           ((n & -warp) * packs + (n & (warp - 1)));
}

__device__ __forceinline__ uint32_t *owned_of(const md_tile_list &list, unsigned tile) {
    return list.owned.data + (uint64_t)tile * (unsigned)list.owned.stride[0];
}

__device__ __forceinline__ int32_t *slots_of(const md_tile_list &list, unsigned tile) {
    return list.staged.data + (uint64_t)tile * (unsigned)list.staged.stride[0];
}

__host__ __device__ inline int in_whole_packs(int places) {
    return (places + banks - 1) / banks * banks;
}

} // namespace

#endif
