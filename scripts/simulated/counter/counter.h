/* What each simulated rank sends and allocates, counted beneath Quern: at MPI and at malloc. All
 * ranks run in turn on one thread, so nothing here needs a lock. */
#ifndef QUERN_SIMULATED_COUNTER_H
#define QUERN_SIMULATED_COUNTER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name

/* LIBXSMM hides the __real_ names of these, so glibc's own names stand in. */
#define WRAPPED_ALLOCATOR(name) __typeof__(name) __libc_##name, __wrap_##name
WRAPPED_ALLOCATOR(malloc);
WRAPPED_ALLOCATOR(calloc);
WRAPPED_ALLOCATOR(realloc);
WRAPPED_ALLOCATOR(free);

typedef struct {
    int64_t sends, bytes;
    int64_t exchange; /* the latest that sent here */
} link_tally;

typedef struct {
    link_tally *links; /* to each rank */
    int64_t exchanges; /* runs of sends in which no rank repeats */
    int64_t rounds;    /* of collectives: log2 of the ranks for each of MPI's own */
    int64_t collective_bytes;
    int64_t memory, peak_memory;
    int64_t clock_readings;
} tally;

/* job.c */
extern int simulated_ranks;

/* The tally of the rank that is running; NULL outside the simulation. */
tally *own_tally(void);

/* Zeroed memory that is counted nowhere. It ends the job if there is none. */
void *uncounted(size_t count, size_t bytes);

/* sites.c. The most bytes of any one call, for each chain of callers. */
typedef enum { ALLOCATION, COLLECTIVE } site_kind;
void note_site(site_kind kind, int64_t bytes);
void print_sites(FILE *file);

#endif
