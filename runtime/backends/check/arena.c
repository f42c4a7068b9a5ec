#include "arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GUARD_BYTES = QN_ALIGNMENT, GROWTH_BYTES = 1 << 16 };

qn_status qn_arena_create(qn_arena *arena) {
    /* Half of what is left, so that a limit on addresses leaves room for host memory. */
    *arena = (qn_arena){.capacity = qn_host_bytes_available() / 2 / GROWTH_BYTES * GROWTH_BYTES};
    void *start = mmap(NULL, (size_t)arena->capacity, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return qn_fail(QN_SYSTEM_FAILED, "cannot reserve addresses for the check back end");
    arena->start = start;
    return QN_OK;
}

void qn_arena_destroy(qn_arena *arena) {
    if (arena->start) munmap(arena->start, (size_t)arena->capacity);
    free((void *)arena->blocks);
}

qn_status qn_arena_open(const qn_arena *arena) {
    if (arena->used == 0) return QN_OK; /* qemu refuses an empty range */
    if (mprotect(arena->start, (size_t)arena->used, PROT_READ | PROT_WRITE) == 0) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "out of memory on the check back end");
}

void qn_arena_close(const qn_arena *arena) {
    mprotect(arena->start, (size_t)arena->used, PROT_NONE);
}

static int64_t footprint(const qn_block *block) {
    return GUARD_BYTES + qn_round_up(block->bytes, QN_ALIGNMENT) + GUARD_BYTES;
}

static int64_t offset_of(const qn_arena *arena, const qn_block *block) {
    return block->data - GUARD_BYTES - arena->start;
}

static bool poison(const qn_arena *arena, int64_t offset, int64_t bytes) {
    if (qn_arena_open(arena) != QN_OK) return false;
    memset(arena->start + offset, QN_POISON, (size_t)bytes);
    qn_arena_close(arena);
    return true;
}

static bool make_room_in_list(qn_arena *arena) {
    if (arena->count < arena->room) return true;
    const int room = 2 * arena->room + 16;
    const qn_block **blocks = realloc((void *)arena->blocks, (size_t)room * sizeof(void *));
    if (!blocks) return false;
    arena->blocks = blocks;
    arena->room = room;
    return true;
}

void qn_arena_place(qn_arena *arena, qn_block *block) {
    const int64_t bytes = footprint(block);
    int64_t offset = 0;
    int index = 0;
    for (; index < arena->count && offset + bytes > offset_of(arena, arena->blocks[index]); index++)
        offset = offset_of(arena, arena->blocks[index]) + footprint(arena->blocks[index]);
    if (offset + bytes > arena->capacity || !make_room_in_list(arena)) return;
    arena->used = QN_MAX(arena->used, qn_round_up(offset + bytes, GROWTH_BYTES));
    if (!poison(arena, offset, bytes)) return;

    memmove((void *)&arena->blocks[index + 1], (void *)&arena->blocks[index],
            (size_t)(arena->count++ - index) * sizeof(void *));
    arena->blocks[index] = block;
    block->data = arena->start + offset + GUARD_BYTES;
}

void qn_arena_remove(qn_arena *arena, const qn_block *block) {
    int index = 0;
    while (arena->blocks[index] != block) index++;
    memmove((void *)&arena->blocks[index], (void *)&arena->blocks[index + 1],
            (size_t)(--arena->count - index) * sizeof(void *));
    poison(arena, offset_of(arena, block), footprint(block));
}

bool qn_arena_contains(const qn_arena *arena, const void *address) {
    return (uintptr_t)address - (uintptr_t)arena->start < (uintptr_t)arena->capacity;
}

bool qn_arena_holds(const qn_arena *arena, const void *first, int64_t bytes) {
    for (int i = 0; i < arena->count; i++) {
        const qn_block *block = arena->blocks[i];
        const uintptr_t offset = (uintptr_t)first - (uintptr_t)block->data;
        if (offset <= (uintptr_t)block->bytes) return bytes <= block->bytes - (int64_t)offset;
    }
    return false;
}

static bool mend_guard(char *guard) {
    unsigned char all = QN_POISON;
    for (int i = 0; i < GUARD_BYTES; i++) all &= (unsigned char)guard[i];
    if (all != QN_POISON) memset(guard, QN_POISON, GUARD_BYTES);
    return all != QN_POISON;
}

const qn_block *qn_arena_overrun(const qn_arena *arena) {
    const qn_block *damaged = NULL;
    for (int i = 0; i < arena->count; i++) {
        const qn_block *block = arena->blocks[i];
        if (mend_guard(block->data - GUARD_BYTES)) damaged = block;
        if (mend_guard(block->data + block->bytes)) damaged = block;
    }
    return damaged;
}
