/* The state of a simulation, which the deck's commands build and its runs advance. Every rank has
 * the same settings, and the cells and particles of its own box. */
#ifndef SPARTA_SCAN_SIMULATION_H
#define SPARTA_SCAN_SIMULATION_H

#include <quern/checkpoint.h>
#include <quern/migrate.h>
#include <quern/report.h>

#include "kernels/audit.h"
#include "kernels/collision.h"
#include "kernels/flight.h"
#include "named.h"

/* What random numbers are for. The values are part of what a seed means. */
typedef enum {
    RANDOM_NEW_COUNTS = 1,
    RANDOM_NEW_PARTICLES = 2,
    RANDOM_ENTRY = 3,
    RANDOM_WALLS = 4,
    RANDOM_QUOTA = 5,
    RANDOM_GROUP_PAIRS = 16 /* and on, two for each pair */
} random_purpose;

/* A value for each local cell and column, with the columns contiguous. */
typedef qn_f64_2d cell_field;

typedef struct {
    bool has_box, has_grid;
    cell_grid grid;
    char boundary[6];        /* o, p, r or s for each face */
    char wall[6][NAME_SIZE]; /* the wall model of a face that is s */
    qn_partition partition;
    qn_cut_1d cuts;
    named *regions, *walls;
} domain;

typedef struct {
    particle_arrays arrays;
    int64_t count;
    int64_t next_id;
    qn_i32_1d bin, order; /* for the lists */

    /* Reordering writes an array here and exchanges the two. During a flight it holds the lists of
     * those that leave. */
    union {
        qn_f64_1d reals;
        qn_i64_1d ids;
    } spare;

    qn_i32_1d cursors;
    int32_t parity;
    qn_i64_1d new_offsets;
    qn_migration *migration;
} particle_store;

/* How much is known about which particles are in which cell. */
typedef enum {
    LISTS_STALE,
    LISTS_BINNED,  /* `bin` is right */
    LISTS_CHAINED, /* `heads` is right, and `bin` holds the links */
    LISTS_SORTED   /* `offsets` and `order` are right, with each bin in order of id */
} list_state;

typedef struct {
    list_state state;
    int32_t groups;
    qn_i32_1d offsets, heads;

    int32_t chain_capacity; /* the fullest cell's count; 0 if unknown or too many for chains */
    int32_t chained_steps;  /* in a row, up to the present one */
    int64_t measured_age;   /* when a compute or a fix last needed sorted lists */

    int64_t reorder_every;          /* 0: as the particles' speeds suggest */
    double drift, drift_per_second; /* in cells, since the last reordering */
    int64_t steps_since_reordering;
    bool backwards;
} list_store;

typedef struct {
    bool on, variable_relaxation;
    int mixture, species_count;
    vss_row *rows;
    vss_pair_1d pairs;

    int64_t reset_every;
    bool reset_each_run, keeps_remainders;
    double starting_temp;      /* the mixture's at the first run, for vremax; 0 until then */
    cell_field vremax, remain; /* a column for each pair of groups */
    bool restored;             /* the fields are a restart file's, and no run has used them */
} collider;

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

/* What the audited steps of a run have shown on this rank. */
typedef struct {
    int64_t flight_faults;
    collision_forecast forecast;
    collision_outcome outcome;
    int64_t attempts, collisions;
} audit_findings;

typedef struct {
    bool active, halted;
    bool ending;                    /* the present step is the last, as planned or not */
    bool keeps_accounts;            /* the collisions' and inlets' go on from an earlier run */
    int64_t first, last, first_age; /* steps */
    int64_t ramp_first, ramp_last;  /* the stretch over which targets change */
    qn_stopwatch watch;
    double motion_bound; /* on a particle's m v^2; 0 if unknown */
    audit_findings audit;
} run_state;

typedef struct simulation {
    qn_app *app;
    qn_exec *exec;
    qn_comm *comm;
    bool tuned;

    bool seeded;
    uint64_t seed;
    int64_t step;
    int64_t age; /* steps ever taken: it keys random numbers, as `step` may be reset */
    double dt;
    double time_base; /* the time when `age` was `age_base` */
    int64_t age_base;
    bool clock_was_set; /* by reset_timestep, at `age_base` */
    int64_t version;    /* grows with every change that a compute could see */
    double started;     /* qn_seconds() */

    gas_description gas;
    gas_species_1d species; /* the device's copy */
    bool rotate;
    vibration vibrate;

    domain domain;
    particle_store particles;
    list_store lists;
    collider collider;
    event_log events;
    run_state run;
    bool resumes;    /* a restart file was written in the middle of the run in `run` */
    bool skips_runs; /* after a soft halt */
    bool restarted;  /* the state came from a restart file */
    bool torn;       /* the particles are halfway through a change, and cannot be saved */

    named *computes, *fixes, *dumps;
    struct {
        named *list;
        int64_t step;
        bool just_read; /* no step has been taken since read_restart */
    } saved_averages;
    struct {
        cell_field field;
        int64_t version;
    } moments[MIXTURE_LIMIT];
    struct stats *stats;
    qn_checkpoints checkpoints;
} simulation;

qn_status simulation_start(simulation *sim, qn_app *app) QN_MUST_CHECK;

/* Frees all but the computes, the fixes and the output. */
void simulation_destroy(simulation *sim);

/* Each refuses a command that comes too early. */
qn_status require_box(const simulation *sim, qn_args *args) QN_MUST_CHECK;
qn_status require_grid(const simulation *sim, qn_args *args) QN_MUST_CHECK;
qn_status require_seed(const simulation *sim, qn_args *args) QN_MUST_CHECK;

double simulation_time(const simulation *sim);
qn_random_key random_key_now(const simulation *sim, uint32_t purpose);

/* Brings the device's species, and the particles' arrays of internal energy, in step with the gas.
 */
qn_status gas_update(simulation *sim) QN_MUST_CHECK;
gas_model gas_of(const simulation *sim);

/* Whether to run the kernels that are tuned for CPUs. */
static inline bool runs_tuned_host(const simulation *sim) {
    return sim->tuned && qn_exec_is_host(sim->exec);
}

/* ---- Fields ---- */

int64_t local_cells(const simulation *sim);

/* Makes the field anew, zeroed, unless it has this shape already. */
qn_status field_fit(simulation *sim, cell_field *field, const char *label,
                    int64_t columns) QN_MUST_CHECK;

/* Borrow some columns, or one. */
cell_field field_columns(cell_field field, int64_t first, int64_t count);
qn_f64_1d field_column(cell_field field, int64_t column);

/* ---- Commands, as qn_command wants them ---- */

qn_status seed_command(void *state, qn_args *args);
qn_status timestep_command(void *state, qn_args *args);
qn_status reset_timestep_command(void *state, qn_args *args);
qn_status global_command(void *state, qn_args *args);
qn_status species_command(void *state, qn_args *args);
qn_status mixture_command(void *state, qn_args *args);

#define STEP_LIMIT (INT64_C(1) << 52)

#endif
