/* All of md_comm's state. Only io/, run/ and commands/ see it; the layers below take their own
 * structs. A function that takes the state is collective unless it says otherwise. */
#ifndef MD_STATE_H
#define MD_STATE_H

#include "computes/context.h"
#include "pair/pair.h"
#include "system/lattice.h"
#include "system/motion.h"

typedef enum { MD_NORM_BY_UNITS, MD_NORM_YES, MD_NORM_NO } md_norm_rule;
typedef enum { MD_LAYOUT_ONE, MD_LAYOUT_MULTI, MD_LAYOUT_MINIMD } md_thermo_layout;

/* The computes that every deck has. */
#define MD_THERMO_TEMP "thermo_temp"
#define MD_THERMO_PRESS "thermo_press"
#define MD_THERMO_PE "thermo_pe"

/* What thermo_modify sets beside the formats. */
typedef struct {
    bool modified;
    md_thermo_layout layout;
    md_norm_rule norm;
    char temperature[QN_NAME_LIMIT], pressure[QN_NAME_LIMIT]; /* IDs of computes */
    int usual_columns; /* of the style, which Volume may follow; 0 if they are the deck's own */
    bool tolerates_lost_bonds;
} md_thermo;

/* H5MD's steps and times never go back, so they run on where reset_timestep turns the deck's back.
 * Other atoms, or a new system, get a group of their own. */
typedef struct {
    int64_t every;
    int groups;
    bool open; /* the latest group can go on */
    int64_t last_step, step_shift;
    uint64_t identity; /* a hash of what only the group's first frame stores */
    double time_shift;
} md_trajectory;

typedef struct {
    qn_script script;
    md_system sys;
    md_ghosts ghosts;
    md_neighbor lists;
    md_pair pair;
    qn_context context;
    qn_scope atoms;

    /* What else the deck has said. */
    md_lattice lattice;
    struct {
        bool on;
        char name[16];
    } suffix; /* from `suffix` or -sf; it only decides whether two pair styles are the same */
    bool timestep_given; /* since the units were */
    md_thermo thermo;
    md_trajectory trajectory;

    /* Of the present run, or else the last. */
    bool fused;     /* steps without output finish and begin inside the force kernels */
    md_tally tally; /* over all ranks, at the latest step with output */
    md_motion motion;
    double nlocal, nghost, pairs; /* on this rank, in the lists of the last step */
    bool said_pre_no, said_drift;
} md_state;

#endif
