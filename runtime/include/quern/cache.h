/* Hints to the caches, for kernels. None changes a result, and a back end may ignore any. */
#ifndef QUERN_CACHE_H
#define QUERN_CACHE_H

#include <quern/pack.h>

/* QN_LOAD_ONCE(address) gives a number that the kernel will not read again. A GPU evicts it first,
 * which leaves the cache to data that is used often. */
#ifdef __CUDA_ARCH__
#define QN_LOAD_ONCE(address) __ldcs(address)
#define qn_pack_load_once(from) __ldcs(from)
#define qn_pack_index_load_once(from) __ldcs(from)
#else
#define QN_LOAD_ONCE(address) (*(address))
#define qn_pack_load_once(from) qn_pack_load(from)
#define qn_pack_index_load_once(from) qn_pack_index_load(from)
#endif

/* Starts to bring a valid address towards the processor, which costs a GPU no register. */
QN_INLINE void qn_prefetch(QN_UNUSED const void *address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#elif !QN_PASS_CUDA
    __builtin_prefetch(address);
#endif
}

/* For a CPU that streams through an array, since its own prefetch stops at every page: asks for the
 * `bytes` that lie a page after `at`, which may be past the array's end. */
QN_INLINE void qn_prefetch_stream(QN_UNUSED const void *at, QN_UNUSED int bytes) {
#if !QN_PASS_CUDA
    enum { PAGE = 4096, LINE = 64, TO_SECOND_LEVEL = 2 };
    for (int line = 0; line < bytes; line += LINE)
        __builtin_prefetch((const char *)at + PAGE + line, 0, TO_SECOND_LEVEL);
#endif
}

#endif
