/* The state that all of md_comm's commands work on.
 *
 *     setup/   the commands that describe a system       run/  the time loop and its checks
 *     domain/  where atoms live: ranks, cells, ghosts    io/   thermo, dumps, data, restarts
 *     force/   potentials, neighbour lists and forces
 *
 * A function that takes the state is collective unless it says otherwise. Views belong to the
 * executor, which frees those that a failure leaves behind. */
#ifndef MD_H
#define MD_H

#include <quern/app.h>
#include <quern/checkpoint.h>
#include <quern/comm.h>
#include <quern/quern.h>
#include <quern/report.h>

#include "domain/atoms.h"
#include "domain/borders.h"
#include "domain/box.h"
#include "domain/cells.h"
#include "domain/exchange.h"
#include "force/engine.h"
#include "force/potential.h"
#include "io/dump.h"
#include "io/thermo.h"
#include "io/trajectory.h"
#include "run/integrate.h"
#include "run/run.h"
#include "setup/labels.h"
#include "setup/lattice.h"
#include "setup/no_effect.h"
#include "setup/region.h"
#include "setup/settings.h"

struct md_state {
    qn_app *app;
    qn_exec *exec;
    qn_comm *comm;
    const md_engine *engine;

    /* What the deck has said. */
    md_units units;
    md_lattice lattice;
    md_regions regions;
    md_box box;
    int types; /* 0 until there is a box */
    double mass[MD_TYPE_LIMIT + 1];
    struct {
        bool on;
        char name[16];
    } suffix; /* from `suffix` or -sf; it only decides whether two pair styles are the same */
    md_labels labels;
    md_potential potential;
    md_list_rules rules;
    md_clock clock;
    bool timestep_given;     /* since the units were */
    char nve[MD_NAME_LIMIT]; /* the fix that moves the atoms, or "" */
    md_thermo thermo;
    md_dumps dumps;
    md_trajectory trajectory;
    qn_checkpoints checkpoints;
    bool restarted; /* the system came from a restart file */

    /* What a run works on. */
    md_atoms atoms;
    md_exchange exchange;
    md_cells cells;
    md_borders borders;
    md_field field;
    md_lists lists;
    md_integrator integrator;
    md_progress run;
    bool said_pre_no, said_drift;
};

/* The harness's hooks, and the deck's commands. */
qn_status md_start(void *state, qn_app *app);
void md_destroy(void *state);
extern const qn_command md_commands[];
extern const char md_refused_commands[];
extern const qn_file_word md_file_words[];
extern const qn_style_word md_style_words[];

/* Local. Charges the time since the last lap to a row of the timing breakdown. */
static inline void md_lap(md_state *md, md_section section) {
    qn_stopwatch_lap(&md->run.watch, (int)section);
}

#endif
