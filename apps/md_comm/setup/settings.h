/* Units, masses, the clock, list rules, and the commands that only set such things. All local. */
#ifndef MD_SETTINGS_H
#define MD_SETTINGS_H

#include "common.h"

typedef enum { MD_UNITS_LJ, MD_UNITS_METAL, MD_UNITS_REAL } md_unit_style;
#define MD_UNIT_NAMES "lj|metal|real"

typedef struct {
    md_unit_style style;
    const char *name;
    double boltzmann;
    double mvv2e, nktv2p, mv2d; /* m v^2 to energy, energy / volume to pressure, and to density */
    double nanosecond;          /* in the unit of time; 0 if that is reduced */
    double dt, skin;            /* defaults */
} md_units;

typedef struct {
    double skin;
    int64_t every, delay;
    bool check, once;
} md_list_rules;

typedef struct {
    int64_t step, marked_step;
    double dt, marked_time; /* the time at the step when dt last changed */
} md_clock;

static inline double md_time(const md_clock *clock) {
    return clock->marked_time + (double)(clock->step - clock->marked_step) * clock->dt;
}

/* Also resets the timestep and the skin. */
void md_set_units(md_state *md, md_unit_style style);

qn_status md_require_masses(const md_state *md);

/* Readers in the manner of args.h: the group, which must be `all`, and a setting that must be
 * `yes`. */
void md_arg_group(qn_args *args);
void md_arg_only_yes(qn_args *args, const char *what);

qn_status md_atom_style_command(void *state, qn_args *args);
qn_status md_boundary_command(void *state, qn_args *args);
qn_status md_dimension_command(void *state, qn_args *args);
qn_status md_fix_command(void *state, qn_args *args);
qn_status md_mass_command(void *state, qn_args *args);
qn_status md_neigh_modify_command(void *state, qn_args *args);
qn_status md_neighbor_command(void *state, qn_args *args);
qn_status md_reset_timestep_command(void *state, qn_args *args);
qn_status md_run_style_command(void *state, qn_args *args);
qn_status md_timestep_command(void *state, qn_args *args);
qn_status md_unfix_command(void *state, qn_args *args);
qn_status md_units_command(void *state, qn_args *args);

#endif
