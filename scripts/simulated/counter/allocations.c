/* Quern's own allocations, which the linker's --wrap sends here. Those of MPI and libc stay out. */
#include "counter.h"

#include <search.h>

WRAPPED(aligned_alloc);
WRAPPED(posix_memalign);

typedef struct {
    uintptr_t address;
    int64_t bytes;
    tally *owner;
} allocation;

static void *live; /* a search tree */

static int by_address(const void *a, const void *b) {
    const uintptr_t x = ((const allocation *)a)->address, y = ((const allocation *)b)->address;
    return (x > y) - (x < y);
}

static void forget(uintptr_t address) {
    allocation *const *found = tfind(&(allocation){address}, &live, by_address);
    if (!found) return;
    allocation *gone = *found;
    gone->owner->memory -= gone->bytes;
    tdelete(gone, &live, by_address);
    __libc_free(gone);
}

static void *remember(void *block, size_t bytes) {
    tally *mine = own_tally();
    if (!block || !mine) return block;
    forget((uintptr_t)block); /* libc may have freed an earlier one here, as getline does */
    allocation *added = uncounted(1, sizeof *added);
    *added = (allocation){(uintptr_t)block, (int64_t)bytes, mine};
    if (!tsearch(added, &live, by_address)) abort();
    mine->memory += added->bytes;
    if (mine->memory > mine->peak_memory) mine->peak_memory = mine->memory;
    note_site(ALLOCATION, added->bytes);
    return block;
}

void *__wrap_malloc(size_t bytes) {
    return remember(__libc_malloc(bytes), bytes);
}

void *__wrap_calloc(size_t count, size_t bytes) {
    return remember(__libc_calloc(count, bytes), count * bytes);
}

void *__wrap_realloc(void *block, size_t bytes) {
    const uintptr_t address = (uintptr_t)block;
    void *moved = __libc_realloc(block, bytes);
    if (moved) forget(address);
    return remember(moved, bytes);
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return remember(__real_aligned_alloc(alignment, bytes), bytes);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    const int error = __real_posix_memalign(block, alignment, bytes);
    if (!error) remember(*block, bytes);
    return error;
}

void __wrap_free(void *block) {
    forget((uintptr_t)block);
    __libc_free(block);
}
