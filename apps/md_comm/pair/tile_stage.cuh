/* A tile's atoms in shared memory, as force kernels read them: x and y side by side, then z, and
 * then any types. */
#ifndef MD_PAIR_TILE_STAGE_CUH
#define MD_PAIR_TILE_STAGE_CUH

#include "neighbor/tile_packs.cuh"
#include "system/vectors.h"

namespace {

/* What turns either half of a word of two places into an offset. */
__host__ __device__ constexpr unsigned strides_of(unsigned bytes) {
    return bytes | bytes << 24;
}

/* Sixteen lanes read doubles at once, and lists keep only eight apart. So where there is room the
 * stage is wide: z has a copy beside it for the other eight, or else EAM's slope. */
struct stage_layout {
    unsigned z, type, bytes; /* the first two are offsets */
    unsigned z_strides, second_copy;
};

stage_layout stage_layout_of(int places, bool wide, bool types) {
    const unsigned padded = in_whole_packs(places), z = padded * sizeof(double2);
    const unsigned second_copy = wide ? sizeof(double) : 0, stride = sizeof(double) + second_copy;
    return {z, z + padded * stride, padded * (unsigned)md_place_bytes(wide, types),
            strides_of(stride), second_copy};
}

struct staged_atom {
    md_vectors x;
    double value;
    int type;
};

template <bool Values, bool Types>
struct stage {
    const stage_layout &layout;
    unsigned xy, z, type; /* addresses; `z` is of one copy */

    /* The block has stages one after another, of which this is the n-th. */
    __device__ __forceinline__ stage(const stage_layout &layout, int n, int copy = 0)
        : layout(layout), xy((unsigned)__cvta_generic_to_shared(shared_memory) + n * layout.bytes),
          z(shared_address(n * layout.bytes + layout.z + (Values ? 0 : copy * layout.second_copy))),
          type(shared_address(n * layout.bytes + layout.type)) {}

    /* The atom whose place is a half of `two`. One instruction unpacks it, scales it and adds. */
    __device__ __forceinline__ staged_atom at(unsigned two, int half = 0) const {
        const auto address = [=](unsigned first, unsigned strides) {
            return half ? __dp2a_hi(two, strides, first) : __dp2a_lo(two, strides, first);
        };
        constexpr unsigned wide = strides_of(sizeof(double2));
        const double2 first = shared_at<double2>(xy + address(0, wide));
        const double2 second = Values ? shared_at<double2>(xy + layout.z + address(0, wide))
                                      : double2{shared_at<double>(address(z, layout.z_strides)), 0};
        return {{first.x, first.y, second.x},
                second.y,
                Types ? shared_at<uint16_t>(address(type, strides_of(sizeof(uint16_t)))) : 1};
    }

    /* These two are for copy 0. */
    __device__ __forceinline__ void put(unsigned place, const staged_atom &atom) const {
        shared_at<double2>(xy + place * sizeof(double2)) = {atom.x.x, atom.x.y};
        if (Values || layout.second_copy)
            shared_at<double2>(z + place * sizeof(double2)) = {atom.x.z,
                                                               Values ? atom.value : atom.x.z};
        else
            shared_at<double>(z + place * sizeof(double)) = atom.x.z;
        if (Types) shared_at<uint16_t>(type + place * sizeof(uint16_t)) = (uint16_t)atom.type;
    }

    /* Each of blockDim.x threads calls it, and has a `Batch` of loads in flight together. It calls
     * await_room() before its first store. */
    template <int Batch, class Await>
    __device__ __forceinline__ void fill(const md_tile_args &k, int tile, int rank,
                                         Await await_room) const {
        const int32_t *slots = slots_of(k.list, tile);
        const int places = uniform(__ldg(slots));
        int first = banks;
        do {
            int32_t slot[Batch];
#pragma unroll
            for (int n = 0; n < Batch; n++)
                slot[n] = __ldg(slots + min(first + n * blockDim.x + rank, k.list.room.staged));
            staged_atom found[Batch];
#pragma unroll
            for (int n = 0; n < Batch; n++) {
                const unsigned i = first + n * blockDim.x + rank < places ? slot[n] : 0;
                found[n] = {{__ldg(k.x[0] + i), __ldg(k.x[1] + i), __ldg(k.x[2] + i)},
                            Values ? __ldg(k.values.data + i) : 0,
                            Types ? __ldg(k.atoms.type.data + i) : 1};
            }
            if (first == banks) await_room();
#pragma unroll
            for (int n = 0; n < Batch; n++) {
                const int place = first + n * blockDim.x + rank;
                if (place < places) put(place, found[n]);
            }
            first += Batch * blockDim.x;
        } while (first < places);
    }
};

} // namespace

#endif
