/* Orders an atom's neighbours for shared memory's banks. As they are found they join a queue for
 * their bank, and each pack of the list then takes one from each queue. Those that are left over
 * fill the last gaps that the short queues leave, where they collide with other lanes' reads.
 *
 * A `Split` list has two parts. Its outer pairs come last, so that a warp can nearly always skip
 * them together. They join each queue from its other end. */
#ifndef MD_NEIGHBOR_TILE_QUEUES_CUH
#define MD_NEIGHBOR_TILE_QUEUES_CUH

#include "neighbor/tile_packs.cuh"

namespace {

/* A row has an entry of each queue of a warp's lanes. Each lane keeps to its own bank of words. */
constexpr int row_bytes = warp * banks * sizeof(uint16_t), most_spare = 64;

__device__ __forceinline__ int most_in_warp(int value) {
    for (int step = warp / 2; step > 0; step /= 2)
        value = max(value, __shfl_xor_sync(all_lanes, value, step));
    return value;
}

/* A place p in queue e is kept as p ^ e, which is the same for the eight places of a group. */
template <bool Split>
struct queues {
    int first, last;               /* the lane's rows, as bytes into shared memory */
    int front[banks], back[banks]; /* the free rows of each */
    uint16_t *spare;               /* places that are in no queue */
    int spares = 0;
    uint4 *packs;
    int room, length = 0; /* of the list */
    unsigned entries[banks] = {};

    __device__ __forceinline__ queues(int offset, int rows, uint16_t *spare, uint4 *packs, int room)
        : first(shared_address(offset + threadIdx.x / warp * rows * row_bytes +
                               threadIdx.x % warp * 4)),
          last(first + (rows - 1) * row_bytes), spare(spare), packs(packs), room(room) {
#pragma unroll
        for (int e = 0; e < banks; e++) front[e] = first, back[e] = last;
    }

    __device__ __forceinline__ static uint16_t &at(int row, int e) {
        return shared_at<uint16_t>(row + e / 2 * warp * 4 + e % 2 * 2);
    }

    template <bool Outer>
    __device__ __forceinline__ int size(int e) const {
        return (unsigned)(Outer ? last - back[e] : front[e] - first) / row_bytes;
    }

    template <bool Outer>
    __device__ __forceinline__ int total() const {
        int sum = 0;
#pragma unroll
        for (int e = 0; e < banks; e++) sum += size<Outer>(e);
        return sum;
    }

    __device__ __forceinline__ int count() const {
        return spares + total<false>() + (Split ? total<true>() : 0);
    }

    __device__ __forceinline__ void push(int e, unsigned kept, bool listed, bool inner) {
        if (Split ? inner : listed) at(front[e], e) = (uint16_t)kept, front[e] += row_bytes;
        if (Split && listed && !inner) at(back[e], e) = (uint16_t)kept, back[e] -= row_bytes;
    }

    template <bool Outer>
    __device__ __forceinline__ unsigned pop(int e) {
        return at(Outer ? back[e] += row_bytes : front[e] -= row_bytes, e) ^ e;
    }

    /* Beyond `most_spare` it only counts. */
    __device__ __forceinline__ void set_aside(unsigned place) {
        spare[min(spares++, most_spare - 1)] = (uint16_t)place;
    }

    __device__ __forceinline__ bool any_is_full() const {
        int most = Split ? 0 : last;
#pragma unroll
        for (int e = 0; e < banks; e++) most = max(most, Split ? front[e] - back[e] : front[e]);
        return most > (Split ? 0 : last);
    }

    /* Leaves each queue room for one more. */
    __device__ __forceinline__ void relieve() {
#pragma unroll
        for (int e = 0; e < banks; e++)
            if (front[e] > back[e])
                set_aside(Split && front[e] == first ? pop<true>(e) : pop<false>(e));
    }

    /* How many of the entries from `length` to `end` are for queue e. */
    __device__ __forceinline__ int turns(int e, int end) const {
        return (unsigned)(end - e + banks - 1) / banks - (unsigned)(length - e + banks - 1) / banks;
    }

    template <bool Outer>
    __device__ __forceinline__ int left_over(int end) const {
        int sum = spares;
#pragma unroll
        for (int e = 0; e < banks; e++) sum += max(size<Outer>(e) - turns(e, end), 0);
        return sum;
    }

    __device__ __forceinline__ void store(int pack) const {
        if (pack * banks >= room) return;
        packs[pack * warp] = {entries[0] | entries[1] << 16, entries[2] | entries[3] << 16,
                              entries[4] | entries[5] << 16, entries[6] | entries[7] << 16};
    }

    /* Adds a part to the list. The whole warp calls it, with at most `most_spare` set aside. */
    template <bool Outer>
    __device__ __forceinline__ void write(int multiple) {
        const int waiting = spares + total<Outer>();
        int end = length + (most_in_warp(waiting) + multiple - 1) / multiple * multiple;
        while (__any_sync(all_lanes, left_over<Outer>(end) > most_spare)) end += banks;
#pragma unroll
        for (int e = 0; e < banks; e++)
#pragma unroll 1
            for (int n = size<Outer>(e) - turns(e, end); n > 0; n--) set_aside(pop<Outer>(e));

        /* The first packs of a list have no gaps. */
        int pack = length / banks, whole = Outer ? 0 : end;
#pragma unroll
        for (int e = 0; e < banks; e++) whole = min(whole, size<false>(e));
#pragma unroll 1
        for (whole = Outer ? 0 : -most_in_warp(-whole); pack < whole; pack++) {
#pragma unroll
            for (int e = 0; e < banks; e++) entries[e] = pop<false>(e);
            store(pack);
        }

        /* Counts the gaps, and reaches 0 at the first that takes a spare place. */
        int gap = waiting - (end - length);
#pragma unroll 1
        for (; pack * banks < end; pack++) {
#pragma unroll
            for (int e = 0; e < banks; e++) {
                const int entry = pack * banks + e;
                if (Outer && entry < length) continue;
                const bool own = Outer ? back[e] < last : front[e] > first;
                const bool fills = !own && (unsigned)gap < (unsigned)spares;
                entries[e] = threadIdx.x % banks ^ e;
                if (own) entries[e] = pop<Outer>(e);
                if (fills) entries[e] = spare[gap];
                if (Split && !Outer && !own && gap < 0 && back[e] < last) entries[e] = pop<true>(e);
                gap += !own;
            }
            store(pack);
        }
        length = end;
        spares = 0;
    }
};

} // namespace

#endif
