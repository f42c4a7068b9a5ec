/* This rank's particles: their memory, their lists by cell, and the counts of what they do. Calls
 * are local unless they say otherwise. */
#ifndef SPARTA_SCAN_PARTICLES_PARTICLES_H
#define SPARTA_SCAN_PARTICLES_PARTICLES_H

#include "gas/gas.h"
#include "grid/domain.h"
#include "particles/conserved.h"
#include "particles/wall_tally.h"

/* What random numbers are for. The values are part of what a seed means. */
typedef enum {
    SP_RANDOM_NEW_COUNTS = 1,
    SP_RANDOM_NEW_PARTICLES = 2,
    SP_RANDOM_ENTRY = 3,
    SP_RANDOM_WALLS = 4,
    SP_RANDOM_VOLUMES = 5,
    SP_RANDOM_SCATTER = 6,
    SP_RANDOM_ADAPTATION = 7,
    SP_RANDOM_GROUP_PAIRS = 16 /* and on, two for each pair */
} sp_random_purpose;

/* The start of a particle's record. Its internal energies follow, if there are any. */
typedef struct {
    int64_t id;
    double x[3], v[3];
    uint8_t species;
} sp_particle_record;

/* How much is known about which particles are in which cell. */
typedef enum {
    SP_LISTS_STALE,
    SP_LISTS_BINNED,  /* `bins` is right */
    SP_LISTS_CHAINED, /* `heads` and `links` are */
    SP_LISTS_SORTED   /* `offsets` and `order` are, with each bin in order of id */
} sp_list_state;

typedef struct {
    sp_list_state state;
    int32_t groups;
    qn_i32_1d offsets, heads;
    qn_i32_1d bins, links, order; /* scratch, which is borrowed only in the state that needs it */

    bool allows_chains;
    int32_t
        chain_capacity;    /* above the fullest cell's count; 0 if unknown or too many for chains */
    int64_t longest_chain; /* since the last look */
    int64_t measured_age;  /* when a compute or a fix last needed sorted lists */
    int64_t measured_every; /* the steps since the time before that */

    /* Where few cells are due a collision in a step, only those are listed. That needs no more than
     * the cells' counts, which the flight keeps up to date for the particles that change cells. */
    bool prefers_counts, is_counting;
    qn_i32_1d counts;
    int64_t counted_age; /* of the step after which they are right */
    struct {
        int64_t age, moves, candidates;
    } looked; /* the run's counts when the preference was last settled */

    int64_t flight_end;   /* the flight lists the particles under it, and the migration the rest */
    int64_t last_leavers; /* in the last step */

    /* The same on all ranks, so that they reorder in the same steps and none waits for another. */
    int64_t reorder_every;          /* 0: as the particles' speeds suggest */
    double drift, drift_per_second; /* in cells, since the last reordering */
    int64_t steps_since_reordering;
    bool backwards;
} sp_list_store;

typedef enum {
    SP_COUNT_MOVES,
    SP_COUNT_SENT,
    SP_COUNT_BOUNCES,
    SP_COUNT_EXITS,
    SP_COUNT_ATTEMPTS,
    SP_COUNT_COLLISIONS,
    SP_COUNT_CANDIDATES,
    SP_COUNT_EMITTED,
    SP_COUNT_HITS,
    SP_COUNT_VANISHED,
    SP_COUNT_STUCK,
    SP_COUNTERS
} sp_counter;

enum { SP_PENDING_TALLIES = 64 };

typedef struct {
    int64_t step[SP_COUNTERS], run[SP_COUNTERS];
} sp_event_counts;

QN_DECLARE_VIEWS(sp, tally, sp_flight_tally);

/* Kernels leave their tallies in `pending`, so that a step need not wait for the device. */
typedef struct {
    sp_event_counts local;
    sp_tally_1d pending;
    int pending_count, pending_before_step;
    sp_event_counts global;
    int64_t global_particles, global_version;

    sp_conserved_scales scales;
    qn_exact_sum gains[SP_CONSERVED_COUNT]; /* through the faces, on this rank and in this run */
} sp_event_log;

typedef struct sp_listed_tally {
    struct sp_listed_tally *next;
    sp_wall_tally tally;
    bool accumulates; /* over the steps, and is never cleared */
    bool has_step;    /* whether one has been taken since its rows were made */
} sp_listed_tally;

typedef struct {
    qn_app *app;
    qn_exec *exec;
    qn_comm *comm;
    qn_clock *clock;
    sp_gas_description *gas;
    sp_grid_domain *domain;
    bool tuned;
    uint64_t seed; /* 0 until the deck gives one */

    qn_columns set;
    sp_particle_arrays arrays;
    int64_t next_id;
    int64_t first_new, first_new_id; /* of those that come in during this step */
    qn_u8_1d kept_flags;             /* buffers for sifting them */
    qn_i32_1d kept;
    sp_list_store lists;
    sp_event_log events;
    struct {
        sp_listed_tally *first;
        sp_wall_tally_1d device; /* copies of them, unless it is stale */
        bool is_stale;
        double rate; /* fnum over dt in the last step, which a command may since have changed */
    } tallies;
    double motion_bound; /* on a particle's m v^2 in this run */
    double result_bytes; /* for each cell, that saving the results will take */
    bool torn;           /* they are halfway through a change, and cannot be saved */
} sp_particle_store;

/* The store borrows its arguments, and must stay where it is. */
qn_status sp_particles_create(qn_clock *clock, sp_gas_description *gas, sp_grid_domain *domain,
                              sp_particle_store *p) QN_MUST_CHECK;
void sp_particles_destroy(sp_particle_store *p);

/* Keys go by the clock's age, so that no numbers come round again after reset_timestep. */
static inline qn_random_key sp_random_key_now(const sp_particle_store *p, uint32_t purpose) {
    return qn_random_key_for(p->seed, purpose, (uint64_t)p->clock->age);
}

/* Whether to run the kernels that are tuned for CPUs. */
static inline bool sp_runs_tuned_host(const sp_particle_store *p) {
    return p->tuned && qn_exec_is_host(p->exec);
}

/* Adds the fields that are asked for and missing, with no energy in them. */
qn_status sp_particles_add_energies(sp_particle_store *p, bool erot, bool evib) QN_MUST_CHECK;

/* Brings the device's species, and the fields of internal energy, in step with the gas. */
qn_status sp_particles_match_gas(sp_particle_store *p) QN_MUST_CHECK;

/* Keeps free the memory that checking and saving will take, with so many more particles. */
void sp_particles_keep_memory(sp_particle_store *p, double more);

/* Collective. Refuses so many more particles on this rank, if they exceed its memory or limit. */
qn_status sp_particles_require_room(sp_particle_store *p, double more) QN_MUST_CHECK;

/* To be called when particles have been added, removed or moved: the first by the stages of a step,
 * which keep the cells' counts right, and the second otherwise, or when the cells have changed. */
void sp_particles_changed(sp_particle_store *p);
void sp_particles_rearranged(sp_particle_store *p);

/* Reserves ids for all ranks' new particles, and gives the first. */
qn_status sp_claim_ids(sp_particle_store *p, double count, int64_t *first) QN_MUST_CHECK;

/* fill.c. Collective. Fills the gas in a region, or with NULL in the box, with so many particles,
 * or with 0 at the mixture's density; and gives their number. */
qn_status sp_fill_region(sp_particle_store *p, int mixture_index, const qn_region *within,
                         int64_t wanted, int64_t *created) QN_MUST_CHECK;

/* ---- lists.c ---- */

/* Sets the number of collision groups, which are those of the device's species. */
qn_status sp_lists_set_groups(sp_particle_store *p, int groups) QN_MUST_CHECK;

/* Makes the sorted lists right, with each bin in order of id. */
qn_status sp_lists_sort(sp_particle_store *p) QN_MUST_CHECK;

/* The same for a compute or a fix, whose next call the steps then expect. */
qn_status sp_lists_sort_to_measure(sp_particle_store *p) QN_MUST_CHECK;

/* The same from the positions alone, into the caller's arrays. */
qn_status sp_lists_sort_into(const sp_particle_store *p, qn_i32_1d bins, qn_i32_1d offsets,
                             qn_i32_1d order) QN_MUST_CHECK;

static inline sp_cell_lists sp_lists_sorted(const sp_particle_store *p) {
    return (sp_cell_lists){
        .offsets = p->lists.offsets.ro, .order = p->lists.order.ro, .groups = p->lists.groups};
}

static inline sp_cell_chains sp_lists_chains(const sp_particle_store *p) {
    return (sp_cell_chains){
        .heads = p->lists.heads, .links = p->lists.links, .counted = qn_exec_is_host(p->exec)};
}

/* Before a step's flight: chooses the form in which its collisions will find the cells' particles,
 * and sets the state that the flight is to leave. */
qn_status sp_lists_plan_step(sp_particle_store *p, bool migrates) QN_MUST_CHECK;

/* After a migration of so many `flown` particles that emptied the places `holes`: lists those that
 * the flight has not. */
qn_status sp_lists_follow_migration(sp_particle_store *p, int64_t flown,
                                    qn_const_i32_1d holes) QN_MUST_CHECK;

/* In place of that, after any other moves within a step: lists all particles anew. */
qn_status sp_lists_start_again(sp_particle_store *p) QN_MUST_CHECK;

/* Collective. Before a step's collisions: brings the lists to the form that was chosen, which is
 * SP_LISTS_BINNED if the counts are to do. Now and
 * then it also puts the particles in memory in their order, so that neighbours in space share lines
 * of the cache. */
qn_status sp_lists_finish_step(sp_particle_store *p) QN_MUST_CHECK;

/* Whether this step's collisions along chains are to list all particles, for the call below. */
bool sp_lists_await_order(const sp_particle_store *p);

/* Puts the particles in memory in this order. */
qn_status sp_lists_reorder(sp_particle_store *p, qn_const_i32_1d order) QN_MUST_CHECK;

/* The direction for the next pass over the particles, which starts with what the last one left in
 * the cache. */
static inline bool sp_lists_reverse_pass(sp_particle_store *p) {
    return p->lists.backwards = !p->lists.backwards;
}

/* ---- events.c: counts of what happens in a step, and in a run ---- */

/* The scales must suit what any one particle can gain at the faces. A run that `continues` another
 * starts from its last step's counts. */
void sp_events_begin_run(sp_particle_store *p, sp_conserved_scales scales, bool continues);
void sp_events_begin_step(sp_particle_store *p);

void sp_events_count(sp_particle_store *p, sp_counter which, int64_t count);

/* A zeroed place in device memory for one kernel's tally of this step. */
qn_status sp_events_claim(sp_particle_store *p, sp_flight_tally **tally) QN_MUST_CHECK;

/* Waits for the device, and brings the local counts up to date. Fails after a runaway. */
qn_status sp_events_collect(sp_particle_store *p) QN_MUST_CHECK;

/* Collective. The same for the global counts. */
qn_status sp_events_share(sp_particle_store *p) QN_MUST_CHECK;

/* The first and last steps of a run are audited. The kernels that are watched are the timed ones,
 * and the stopwatch pauses for the audit's own. */
static inline bool sp_audit_is_due(const sp_particle_store *p, const qn_run *run) {
    return p->clock->step == run->first + 1 || p->clock->step == run->last;
}

/* How far from its mean a sum of independent yes-or-no chances strays once in 10^10 times,
 * by Bernstein's inequality. */
static inline double sp_chance_limit(double variance) {
    return variance > 0 ? 7 * sqrt(variance) + 16 : 0;
}

/* ---- wall_tally.c ---- */

/* Collective. Gives a tally, which has all but its scales and views, so many rows, and has the
 * steps fill them from now on. It must stay where it is until it is destroyed. */
qn_status sp_tally_fit(sp_particle_store *p, sp_listed_tally *listed, int64_t rows) QN_MUST_CHECK;
void sp_tally_destroy(sp_particle_store *p, sp_listed_tally *listed);

qn_status sp_tallies_begin_step(sp_particle_store *p) QN_MUST_CHECK;

/* Collective. The values that the sums of all ranks give, as a mean over so many steps, into zeroed
 * host memory: for all faces, or for this rank's share of the elements. */
qn_status sp_tally_gather(const sp_particle_store *p, const sp_wall_tally *tally, bool per_area,
                          int64_t steps, qn_f64_2d values) QN_MUST_CHECK;

/* ---- bodies.c. Collective, and the counts are of all ranks. ---- */

/* The particles that are inside a body. Cells that are all gas are trusted, unless `thoroughly`. */
qn_status sp_count_buried(sp_particle_store *p, bool thoroughly, int64_t *buried) QN_MUST_CHECK;

/* Removes those, and all in the cells that a body touches with an element from the given one on. */
qn_status sp_remove_buried(sp_particle_store *p, int64_t first_element,
                           int64_t *removed) QN_MUST_CHECK;

/* ---- totals.c: sums over all ranks, whose bits do not depend on their number. Collective. ---- */

/* The largest energy of one particle. Fails if that is not finite. */
qn_status sp_largest_particle_energy(sp_particle_store *p, double *largest) QN_MUST_CHECK;

/* The temperature of all particles, stream motion included. */
qn_status sp_total_temperature(sp_particle_store *p, bool in_run, double *temp) QN_MUST_CHECK;

qn_status sp_total_conserved(sp_particle_store *p, sp_conserved_scales scales,
                             double totals[SP_CONSERVED_COUNT]) QN_MUST_CHECK;

/* The particles that lie outside the faces of the cell that lists them. */
qn_status sp_count_misplaced(sp_particle_store *p, int64_t *misplaced) QN_MUST_CHECK;

/* ---- balance.c: sharing the cells out anew, on which no result depends. Collective. ---- */

/* Sends every particle to the rank that owns its cell. */
qn_status sp_particles_redistribute(sp_particle_store *p) QN_MUST_CHECK;

/* The same within a step, after a migration that may have left some with forwarders. */
qn_status sp_particles_forward(sp_particle_store *p) QN_MUST_CHECK;

/* For particles that all have far to go, before they are redistributed. From an orderly start their
 * ways would meet on a few forwarders, so they first go to random ranks (Valiant, 1982). */
qn_status sp_particles_scatter(sp_particle_store *p) QN_MUST_CHECK;

/* Takes a style of `balance_grid`, and says whether it weighs cells by their particles. */
qn_status sp_arg_balance_style(qn_app *app, qn_args *args, bool *by_particles) QN_MUST_CHECK;

/* *moved counts the cells that change ranks. */
qn_status sp_rebalance(sp_particle_store *p, bool by_particles, int64_t *moved) QN_MUST_CHECK;

#endif
