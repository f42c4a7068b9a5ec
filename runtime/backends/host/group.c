#include "group.h"

#include <string.h>

enum { SPINS = 1 << 15 };

void qn_group_init(qn_group *group, int size, const void **shown, bool own_cores) {
    *group = (qn_group){.size = size, .spins = own_cores ? SPINS : 0, .shown = shown};
    pthread_mutex_init(&group->lock, NULL);
    pthread_cond_init(&group->opened, NULL);
}

void qn_group_destroy(qn_group *group) {
    pthread_mutex_destroy(&group->lock);
    pthread_cond_destroy(&group->opened);
}

static void wait_at(qn_group *group, atomic_uint *gate, unsigned closed) {
    for (int spin = 0; spin < group->spins; spin++)
        if (atomic_load(gate) != closed) return;
    pthread_mutex_lock(&group->lock);
    atomic_fetch_add(&group->sleepers, 1);
    while (atomic_load(gate) == closed) pthread_cond_wait(&group->opened, &group->lock);
    atomic_fetch_sub(&group->sleepers, 1);
    pthread_mutex_unlock(&group->lock);
}

static void open_gate(qn_group *group, atomic_uint *gate) {
    atomic_fetch_add(gate, 1);
    if (atomic_load(&group->sleepers) == 0) return;
    /* Whoever saw the gate closed is waiting by the time the lock is free. */
    pthread_mutex_lock(&group->lock);
    pthread_mutex_unlock(&group->lock);
    pthread_cond_broadcast(&group->opened);
}

/* Members that have finished count as arrived at every later barrier, so none can hang. */
static void arrive(qn_group *group) {
    if (atomic_fetch_add(&group->arrived, 1) + 1 < group->size) return;
    const int finished = atomic_load(&group->finished);
    if (finished == group->size) {
        if (group->poisoned) memset(group->poisoned, QN_POISON, (size_t)group->poisoned_bytes);
        atomic_store(&group->finished, 0);
        atomic_store(&group->arrived, 0);
        open_gate(group, &group->teams_ended);
    } else {
        group->mismatched |= finished > 0;
        atomic_store(&group->arrived, finished);
        open_gate(group, &group->barriers_passed);
    }
}

void qn_group_barrier(qn_group *group) {
    if (group->whole_region) {
#pragma omp barrier
        return;
    }
    const unsigned closed = atomic_load(&group->barriers_passed);
    arrive(group);
    wait_at(group, &group->barriers_passed, closed);
}

const void *const *qn_group_share(qn_group *group, int member, const void *mine) {
    group->shown[member] = mine;
    qn_group_barrier(group);
    return group->shown;
}

static void leave(qn_group *group, int member) {
    group->shown[member] = NULL;
    atomic_fetch_add(&group->finished, 1);
    arrive(group);
}

void qn_team_finish(const qn_team *team) {
    qn_group *group = team->team_group;
    const unsigned closed = atomic_load(&group->teams_ended);
    if (team->lanes > 1) leave(team->lane_group, team->lane);
    leave(group, team->rank * team->lanes + team->lane);
    wait_at(group, &group->teams_ended, closed);
}
