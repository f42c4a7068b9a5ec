/* Atomics on a GPU, mapped onto the types that CUDA's own take. Nothing here is public. */
#ifndef QUERN_DETAIL_ATOMIC_CUDA_CUH
#define QUERN_DETAIL_ATOMIC_CUDA_CUH

#include <string.h>
#include <type_traits>

#define QN_ATOMIC(function, p) quern::atomics<std::decay_t<decltype(*(p))>>::function
#define QN_INTEGER_ATOMIC(function, p) QN_ATOMIC(function, p)

QN_KERNEL_INLINE void qn_memory_fence() {
    __threadfence();
}

namespace quern {

template <class T>
struct atomics {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "atomics take 4- or 8-byte numbers");
    using bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
    using ordered = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<bits>, bits>;
    static constexpr bool is_float = std::is_floating_point_v<T>;

    template <class To, class From>
    static __device__ __forceinline__ To cast(From from) {
        To to;
        memcpy(&to, &from, sizeof to);
        return to;
    }

    static __device__ __forceinline__ T qn_atomic_load_of(const T *p) {
        return *(const volatile T *)p;
    }
    static __device__ __forceinline__ void qn_atomic_store_of(T *p, T value) {
        *(volatile T *)p = value;
    }
    static __device__ __forceinline__ T qn_atomic_exchange_of(T *p, T value) {
        return cast<T>(atomicExch((bits *)p, cast<bits>(value)));
    }
    static __device__ __forceinline__ T qn_atomic_compare_exchange_of(T *p, T expected, T value) {
        return cast<T>(atomicCAS((bits *)p, cast<bits>(expected), cast<bits>(value)));
    }
    static __device__ __forceinline__ T qn_atomic_and_of(T *p, T value) {
        return (T)atomicAnd((bits *)p, (bits)value);
    }
    static __device__ __forceinline__ T qn_atomic_or_of(T *p, T value) {
        return (T)atomicOr((bits *)p, (bits)value);
    }
    static __device__ __forceinline__ T qn_atomic_xor_of(T *p, T value) {
        return (T)atomicXor((bits *)p, (bits)value);
    }

    static __device__ __forceinline__ T qn_atomic_add_of(T *p, T value) {
        if constexpr (is_float)
            return atomicAdd(p, value);
        else
            return (T)atomicAdd((bits *)p, (bits)value);
    }

    template <class Beats>
    static __device__ __forceinline__ T store_if(T *p, T value, Beats beats) {
        T old = qn_atomic_load_of(p);
        while (beats(value, old)) {
            const T seen = qn_atomic_compare_exchange_of(p, old, value);
            if (cast<bits>(seen) == cast<bits>(old)) break;
            old = seen;
        }
        return old;
    }
    static __device__ __forceinline__ T qn_atomic_min_of(T *p, T value) {
        if constexpr (is_float)
            return store_if(p, value, [](T a, T b) { return a < b; });
        else
            return (T)atomicMin((ordered *)p, (ordered)value);
    }
    static __device__ __forceinline__ T qn_atomic_max_of(T *p, T value) {
        if constexpr (is_float)
            return store_if(p, value, [](T a, T b) { return a > b; });
        else
            return (T)atomicMax((ordered *)p, (ordered)value);
    }
};

} // namespace quern

#endif
