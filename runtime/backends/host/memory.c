/* Host memory, and copies on all threads. */
#include "host.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    HUGE_BLOCK = HUGE_PAGE - HUGE_PAGE / 16,
    MEASURED_BLOCK = 64 << 20,
    /* Large arrays start at different offsets, or equal indices would share a cache set. */
    STAGGER_BYTES = 4096 + QN_ALIGNMENT,
    STAGGERS = 16,
    THREADED_BYTES = 128 << 10,
    PAGE = 4096
};

qn_status qn_host_alloc(qn_exec *exec, qn_block *block) {
    /* Linux would grant the request, and kill the process when it is used. */
    if (block->bytes >= MEASURED_BLOCK && block->bytes > qn_host_bytes_available()) return QN_OK;
    const bool huge = block->bytes >= HUGE_BLOCK;
    const int64_t alignment = block->on_page ? PAGE : QN_ALIGNMENT;
    const int64_t stagger =
        huge ? exec->allocations % STAGGERS * STAGGER_BYTES / alignment * alignment : 0;

    /* Only whole huge pages are granted, so a block that nearly fills its last one takes it. */
    const int64_t needed = stagger + QN_MAX(block->bytes, 1),
                  whole = qn_round_up(needed, HUGE_PAGE);
    const size_t bytes = (size_t)(huge && whole - needed <= HUGE_PAGE / 8 ? whole : needed);
    if (posix_memalign(&block->origin, huge ? HUGE_PAGE : alignment, bytes) != 0) return QN_OK;
    if (huge) madvise(block->origin, bytes, MADV_HUGEPAGE);
    block->data = (char *)block->origin + stagger;
    return QN_OK;
}

void qn_host_free(QN_UNUSED qn_exec *exec, qn_block *block) {
    free(block->origin);
}

static qn_span own_pages(int64_t bytes) {
    const qn_span pages =
        qn_even_share(qn_ceil_div(bytes, PAGE), omp_get_thread_num(), omp_get_num_threads());
    return (qn_span){QN_MIN(pages.begin * PAGE, bytes), QN_MIN(pages.end * PAGE, bytes)};
}

void qn_host_copy(const qn_exec *exec, void *to, const void *from, int64_t bytes) {
    if (exec->threads == 1 || bytes < THREADED_BYTES) {
        memcpy(to, from, (size_t)bytes);
        return;
    }
#pragma omp parallel num_threads(exec->threads)
    {
        const qn_span mine = own_pages(bytes);
        memcpy((char *)to + mine.begin, (const char *)from + mine.begin,
               (size_t)(mine.end - mine.begin));
    }
}

void qn_host_set(const qn_exec *exec, void *start, int byte, int64_t bytes) {
    if (exec->threads == 1 || bytes < THREADED_BYTES) {
        memset(start, byte, (size_t)bytes);
        return;
    }
#pragma omp parallel num_threads(exec->threads)
    {
        const qn_span mine = own_pages(bytes);
        memset((char *)start + mine.begin, byte, (size_t)(mine.end - mine.begin));
    }
}

qn_status qn_spare_reserve(qn_spare *spare, int64_t bytes) {
    if (spare->data && bytes <= spare->bytes) return QN_OK;
    free(spare->data);
    spare->bytes = qn_round_up(bytes + 1, PAGE);
    spare->data = aligned_alloc(PAGE, (size_t)spare->bytes);
    return spare->data ? QN_OK : qn_fail(QN_SYSTEM_FAILED, "out of host memory for a launch");
}
