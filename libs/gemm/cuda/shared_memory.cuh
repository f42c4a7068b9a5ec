/* A block's shared memory, by its 32-bit addresses. */
#ifndef GEMM_CUDA_SHARED_MEMORY_CUH
#define GEMM_CUDA_SHARED_MEMORY_CUH

namespace quern::gemm {

template <class T>
__device__ T *shared_memory() {
    extern __shared__ __align__(128) char gemm_shared[];
    return reinterpret_cast<T *>(gemm_shared);
}

__device__ inline int shared_base() {
    return (int)__cvta_generic_to_shared(shared_memory<char>());
}

template <class T>
__device__ T &shared_at(int address) {
    return *static_cast<T *>(__cvta_shared_to_generic((unsigned)address));
}

/* Keeps the optimiser from taking a value apart. A load adds a thread's address to an offset that
 * the warp shares for nothing, but only if the two reach it as they are. */
__device__ inline int kept_whole(int value) {
    asm("" : "+r"(value));
    return value;
}

/* Accesses to Width entries that happen if i < end. As C++, each would become a branch. */
#define GEMM_IF_LESS(i, end, access)                                                               \
    "{\n.reg .pred p;\nsetp.lt.s32 p, " i ", " end ";\n@p " access ";\n}"
#define GEMM_PLACE "r"(address), "r"(i), "r"(end)

template <int Width, class T>
__device__ void load_if_less(T *to, int address, int i, int end) {
    static_assert(Width == 1 || (Width == 4 && sizeof(T) == 4));
    if constexpr (sizeof(T) == 8)
        asm volatile(GEMM_IF_LESS("%2", "%3", "ld.shared.f64 %0, [%1]")
                     : "=d"(*to)
                     : GEMM_PLACE
                     : "memory");
    else if constexpr (Width == 1)
        asm volatile(GEMM_IF_LESS("%2", "%3", "ld.shared.f32 %0, [%1]")
                     : "=f"(*to)
                     : GEMM_PLACE
                     : "memory");
    else
        asm volatile(GEMM_IF_LESS("%5", "%6", "ld.shared.v4.f32 {%0, %1, %2, %3}, [%4]")
                     : "=f"(to[0]), "=f"(to[1]), "=f"(to[2]), "=f"(to[3])
                     : GEMM_PLACE
                     : "memory");
}

template <int Width, class T>
__device__ void store_if_less(const T *from, int address, int i, int end) {
    if constexpr (sizeof(T) == 8)
        asm volatile(GEMM_IF_LESS("%1", "%2", "st.shared.f64 [%0], %3")::GEMM_PLACE, "d"(*from)
                     : "memory");
    else if constexpr (Width == 1)
        asm volatile(GEMM_IF_LESS("%1", "%2", "st.shared.f32 [%0], %3")::GEMM_PLACE, "f"(*from)
                     : "memory");
    else
        asm volatile(
            GEMM_IF_LESS("%1", "%2", "st.shared.v4.f32 [%0], {%3, %4, %5, %6}")::GEMM_PLACE,
            "f"(from[0]), "f"(from[1]), "f"(from[2]), "f"(from[3])
            : "memory");
}

#undef GEMM_IF_LESS
#undef GEMM_PLACE

} // namespace quern::gemm

#endif
