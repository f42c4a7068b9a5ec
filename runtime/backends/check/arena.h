/* The check back end's device memory: one mapping that is unreadable unless it is open. Every block
 * starts out poisoned and has poisoned guards on both sides. */
#ifndef QUERN_BACKENDS_ARENA_H
#define QUERN_BACKENDS_ARENA_H

#include "backends/host/host.h"

typedef struct {
    char *start;
    int64_t capacity, used;
    const qn_block **blocks; /* by address */
    int count, room;
} qn_arena;

qn_status qn_arena_create(qn_arena *arena);
void qn_arena_destroy(qn_arena *arena);

/* Sets block->data, unless there is no room. The arena must be closed. */
void qn_arena_place(qn_arena *arena, qn_block *block);
void qn_arena_remove(qn_arena *arena, const qn_block *block);

qn_status qn_arena_open(const qn_arena *arena);
void qn_arena_close(const qn_arena *arena);

bool qn_arena_contains(const qn_arena *arena, const void *address);

/* Whether the bytes lie within one block. */
bool qn_arena_holds(const qn_arena *arena, const void *first, int64_t bytes);

/* A block whose guards were overwritten, or NULL. It mends them; the arena must be open. */
const qn_block *qn_arena_overrun(const qn_arena *arena);

#endif
