/* Barriers among real threads, which notice a member that leaves the kernel while others wait. */
#ifndef QUERN_BACKENDS_GROUP_H
#define QUERN_BACKENDS_GROUP_H

#include "host.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

struct qn_group {
    alignas(QN_CACHE_LINE) atomic_int arrived; /* those that have finished included */
    atomic_int finished, sleepers;
    atomic_uint barriers_passed, teams_ended;
    int size, spins;
    bool whole_region;  /* every thread of the OpenMP region, which has its own barrier */
    bool mismatched;    /* a barrier was passed without some member */
    const void **shown; /* one for each member */
    char *poisoned;     /* refilled with poison whenever a team ends; may be NULL */
    int64_t poisoned_bytes;
    pthread_mutex_t lock;
    pthread_cond_t opened;
};

/* A waiting member spins for a while first if it has a core to itself. */
void qn_group_init(qn_group *group, int size, const void **shown, bool own_cores);
void qn_group_destroy(qn_group *group);

#endif
