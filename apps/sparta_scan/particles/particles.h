/* This rank's particles: their memory, their lists by cell, and the counts of what they do. Calls
 * are local unless they say otherwise. */
#ifndef SPARTA_SCAN_PARTICLES_PARTICLES_H
#define SPARTA_SCAN_PARTICLES_PARTICLES_H

#include "gas/gas.h"
#include "grid/domain.h"
#include "particles/conserved.h"

/* What random numbers are for. The values are part of what a seed means. */
typedef enum {
    RANDOM_NEW_COUNTS = 1,
    RANDOM_NEW_PARTICLES = 2,
    RANDOM_ENTRY = 3,
    RANDOM_WALLS = 4,
    RANDOM_QUOTA = 5,
    RANDOM_GROUP_PAIRS = 16 /* and on, two for each pair */
} random_purpose;

/* The start of a particle's record. Its internal energies follow, if there are any. */
typedef struct {
    int64_t id;
    double x[3], v[3];
    uint8_t species;
} particle_record;

/* How much is known about which particles are in which cell. */
typedef enum {
    LISTS_STALE,
    LISTS_BINNED,  /* `bins` is right */
    LISTS_CHAINED, /* `heads` and `links` are */
    LISTS_SORTED   /* `offsets` and `order` are, with each bin in order of id */
} list_state;

typedef struct {
    list_state state;
    int32_t groups;
    qn_i32_1d offsets, heads;
    qn_i32_1d bins, links, order; /* scratch, which is borrowed only in the state that needs it */

    int32_t chain_capacity; /* the fullest cell's count; 0 if unknown or too many for chains */
    int32_t chained_steps;  /* in a row, up to the present one */
    int64_t measured_age;   /* when a compute or a fix last needed sorted lists */

    int64_t reorder_every;          /* 0: as the particles' speeds suggest */
    double drift, drift_per_second; /* in cells, since the last reordering */
    int64_t steps_since_reordering;
    bool backwards;
} list_store;

typedef enum {
    COUNT_MOVES,
    COUNT_SENT,
    COUNT_BOUNCES,
    COUNT_EXITS,
    COUNT_ATTEMPTS,
    COUNT_COLLISIONS,
    COUNT_EMITTED,
    COUNTERS
} counter;

enum { PENDING_TALLIES = 64 };

typedef struct {
    int64_t step[COUNTERS], run[COUNTERS];
} event_counts;

QN_DECLARE_VIEWS(pending, events, flight_tally);

/* Kernels leave their tallies in `pending`, so that a step need not wait for the device. */
typedef struct {
    event_counts local;
    pending_events_1d pending;
    int pending_count, pending_before_step;
    event_counts global;
    int64_t global_particles, global_version;

    conserved_scales scales;
    qn_exact_sum gains[CONSERVED_COUNT]; /* through the faces, on this rank and in this run */
} event_log;

typedef struct {
    qn_app *app;
    qn_exec *exec;
    qn_comm *comm;
    qn_clock *clock;
    gas_description *gas;
    grid_domain *domain;
    bool tuned;
    uint64_t seed; /* 0 until the deck gives one */

    qn_columns set;
    particle_arrays arrays;
    int64_t next_id;
    qn_i64_1d new_offsets;
    list_store lists;
    event_log events;
    double motion_bound; /* on a particle's m v^2 in this run */
    double result_bytes; /* for each cell, that saving the results will take */
    bool torn;           /* they are halfway through a change, and cannot be saved */
} particle_store;

/* The store borrows its arguments, and must stay where it is. */
qn_status particles_create(qn_clock *clock, gas_description *gas, grid_domain *domain,
                           particle_store *p) QN_MUST_CHECK;
void particles_destroy(particle_store *p);

/* Keys go by the clock's age, so that no numbers come round again after reset_timestep. */
static inline qn_random_key random_key_now(const particle_store *p, uint32_t purpose) {
    return qn_random_key_for(p->seed, purpose, (uint64_t)p->clock->age);
}

/* Whether to run the kernels that are tuned for CPUs. */
static inline bool runs_tuned_host(const particle_store *p) {
    return p->tuned && qn_exec_is_host(p->exec);
}

/* Adds the fields that are asked for and missing, with no energy in them. */
qn_status particles_add_energies(particle_store *p, bool erot, bool evib) QN_MUST_CHECK;

/* Brings the device's species, and the fields of internal energy, in step with the gas. */
qn_status particles_match_gas(particle_store *p) QN_MUST_CHECK;

/* Keeps free the memory that checking and saving will take, with so many more particles. */
void particles_keep_memory(particle_store *p, double more);

/* Collective. Refuses so many more particles on this rank, if they exceed its memory or limit. */
qn_status particles_require_room(particle_store *p, double more) QN_MUST_CHECK;

/* To be called when particles have been added, removed or moved. */
void particles_changed(particle_store *p);

/* ---- lists.c ---- */

/* Sets the number of collision groups, which are those of the device's species. */
qn_status lists_set_groups(particle_store *p, int groups) QN_MUST_CHECK;

/* Makes the sorted lists right, with each bin in order of id. */
qn_status lists_sort(particle_store *p) QN_MUST_CHECK;

/* The same from the positions alone, into the caller's arrays. */
qn_status lists_sort_into(const particle_store *p, qn_i32_1d bins, qn_i32_1d offsets,
                          qn_i32_1d order) QN_MUST_CHECK;

static inline cell_lists lists_sorted(const particle_store *p) {
    return (cell_lists){
        .offsets = p->lists.offsets.ro, .order = p->lists.order.ro, .groups = p->lists.groups};
}

static inline cell_chains lists_chains(const particle_store *p) {
    return (cell_chains){.heads = p->lists.heads, .links = p->lists.links};
}

/* The bits that any particle's index fits in. */
static inline int lists_index_bits(const particle_store *p) {
    return 64 - __builtin_clzll((uint64_t)p->set.count | 1);
}

/* Before a step's flight: chooses the form in which its collisions will find the cells' particles,
 * and sets the state that the flight is to leave. */
qn_status lists_plan_step(particle_store *p, bool migrates) QN_MUST_CHECK;

/* After a migration that emptied the places `holes`, of which there had been `before` in use. */
qn_status lists_follow_migration(particle_store *p, qn_const_i32_1d holes,
                                 int64_t before) QN_MUST_CHECK;

/* Before a step's collisions: brings the lists to the form that was chosen. Now and then it also
 * puts the particles in memory in their order, so that neighbours in space share lines of the
 * cache. */
qn_status lists_finish_step(particle_store *p) QN_MUST_CHECK;

/* The direction for the next pass over the particles, which starts with what the last one left in
 * the cache. */
static inline bool lists_turn_round(particle_store *p) {
    return p->lists.backwards = !p->lists.backwards;
}

/* ---- events.c: counts of what happens in a step, and in a run ---- */

/* The scales must suit what any one particle can gain at the faces. A run that `continues` another
 * starts from its last step's counts. */
void events_begin_run(particle_store *p, conserved_scales scales, bool continues);
void events_begin_step(particle_store *p);

void events_count(particle_store *p, counter which, int64_t count);

/* A zeroed place in device memory for one kernel's tally of this step. */
qn_status events_claim(particle_store *p, flight_tally **tally) QN_MUST_CHECK;

/* Waits for the device, and brings the local counts up to date. Fails after a runaway. */
qn_status events_collect(particle_store *p) QN_MUST_CHECK;

/* Collective. The same for the global counts. */
qn_status events_share(particle_store *p) QN_MUST_CHECK;

/* The first and last steps of a run are audited. The kernels that are watched are the timed ones,
 * and the stopwatch pauses for the audit's own. */
static inline bool audit_is_due(const particle_store *p, const qn_run *run) {
    return p->clock->step == run->first + 1 || p->clock->step == run->last;
}

/* How far from its mean a sum of independent yes-or-no chances strays once in 10^10 times,
 * by Bernstein's inequality. */
static inline double chance_limit(double variance) {
    return variance > 0 ? 7 * sqrt(variance) + 16 : 0;
}

/* ---- totals.c: sums over all ranks, whose bits do not depend on their number. Collective. ---- */

/* The largest energy of one particle. Fails if that is not finite. */
qn_status largest_particle_energy(particle_store *p, double *largest) QN_MUST_CHECK;

/* The temperature of all particles, stream motion included. */
qn_status total_temperature(particle_store *p, bool in_run, double *temp) QN_MUST_CHECK;

qn_status total_conserved(particle_store *p, conserved_scales scales,
                          double totals[CONSERVED_COUNT]) QN_MUST_CHECK;

/* The particles that lie outside the faces of the cell that lists them. */
qn_status count_misplaced(particle_store *p, int64_t *misplaced) QN_MUST_CHECK;

/* ---- balance.c: sharing the cells out anew, on which no result depends. Collective. ---- */

/* Sends every particle to the rank that owns its cell. */
qn_status particles_go_home(particle_store *p) QN_MUST_CHECK;

/* Takes a style of `balance_grid`, and says whether it weighs cells by their particles. */
qn_status take_balance_style(qn_app *app, qn_args *args, bool *by_particles) QN_MUST_CHECK;

/* *moved counts the cells that change ranks. */
qn_status rebalance(particle_store *p, bool by_particles, int64_t *moved) QN_MUST_CHECK;

#endif
