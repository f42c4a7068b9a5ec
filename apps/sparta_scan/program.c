#include "program.h"

#include "fixes/fix.h"
#include "measure/compute.h"
#include "measure/keywords.h"
#include "measure/primitives.h"
#include "output/dump.h"
#include "output/restart.h"
#include "output/snapshot.h"
#include "output/stats.h"
#include "run.h"
#include "step/balance.h"
#include "step/collide.h"
#include "step/insert.h"

/* Scripts take the rank count from a line of this form. */
static qn_status start(void *state, qn_app *app) {
    qn_print(app, "Running on %d MPI task(s)\n", app->ranks);
    QN_TRY(simulation_start(state, app));
    return stats_start(state);
}

static qn_status write_results(void *state) {
    simulation *sim = state;
    if (!sim->app->fields || qn_comm_any(sim->comm, sim->torn || !sim->domain.has_grid)) {
        return QN_OK;
    }
    sim->run.active = false;
    return snapshot_write_results(sim, sim->app->fields);
}

static void destroy(void *state) {
    dumps_destroy(state);
    fixes_destroy(state);
    computes_destroy(state);
    stats_destroy(state);
    simulation_destroy(state);
}

static qn_status clear_command(void *state, qn_args *args) {
    simulation *sim = state;
    qn_app *app = sim->app;
    QN_TRY(qn_args_end(args));
    destroy(sim);
    memset(sim, 0, sizeof *sim);
    QN_TRY(simulation_start(sim, app));
    return stats_start(sim);
}

static qn_status ignored_command(void *state, qn_args *args) {
    qn_args_skip(args, QN_MAX(qn_args_left(args), 1));
    qn_mention_no_effect(((simulation *)state)->app, qn_args_command(args),
                         "--backend chooses the hardware");
    return qn_args_end(args);
}

static qn_status units_command(QN_UNUSED void *state, qn_args *args) {
    (void)qn_arg_choice(args, "units", "si");
    return qn_args_end(args);
}

static const qn_command COMMANDS[] = {
    {"seed", "N", "key all random numbers", seed_command},
    {"units", "si", "the only units", units_command},
    {"dimension", "2|3", "before create_box", dimension_command},
    {"boundary", "X Y Z", "o, p, r or s for each axis or face", boundary_command},
    {"create_box", "xlo xhi ylo yhi zlo zhi", "the box", create_box_command},
    {"create_grid", "Nx Ny Nz", "equal cells", create_grid_command},
    {"balance_grid", "rcb cell|part", "share the cells out anew", balance_grid_command},
    {"global", "keyword value...", "fnum, nrho, vstream, temp and tuning", global_command},
    {"species", "FILE ID...", "load species", species_command},
    {"mixture", "ID species... keyword value...", "define or change a mixture", mixture_command},
    {"collide", "vss MIXTURE FILE [relax constant|variable] | none", "the collision model",
     collide_command},
    {"collide_modify", "keyword value...", "vremax, remain, rotate, vibrate",
     collide_modify_command},
    {"region", "ID block xlo xhi ylo yhi zlo zhi", "name a block", region_command},
    {"create_particles", "MIXTURE n N [region ID]", "fill the box or a region",
     create_particles_command},
    {"surf_collide", "ID diffuse T acc [translate u v w] | specular", "a wall model",
     surf_collide_command},
    {"bound_modify", "FACE... collide ID", "give faces a wall model", bound_modify_command},
    {"compute", "ID STYLE ...", "temp, grid, thermal/grid, lambda/grid, reduce", compute_command},
    {"uncompute", "ID", "remove a compute", uncompute_command},
    {"fix", "ID STYLE ...", "emit/face, ave/grid, temp/rescale, balance, halt", fix_command},
    {"unfix", "ID", "remove a fix", unfix_command},
    {"stats", "N", "print a row every N steps", stats_command},
    {"stats_style", "column...", "choose the columns", stats_style_command},
    {"stats_modify", "keyword value...", "flush, format, every", stats_modify_command},
    {"dump", "ID particle|grid GROUP N FILE column...", "write text snapshots", dump_command},
    {"dump_modify", "ID keyword value...", "append, every, first, format, pad",
     dump_modify_command},
    {"undump", "ID", "remove a dump", undump_command},
    {"timestep", "dt", "in seconds", timestep_command},
    {"reset_timestep", "N", "set the step counter", reset_timestep_command},
    {"run", "N [upto] [start S] [stop S]", "take N steps", run_command},
    {"restart", "N FILE [FILE]", "write a restart file every N steps, and on a signal",
     restart_command},
    {"write_restart", "FILE", "save the state", write_restart_command},
    {"read_restart", "FILE", "continue from it; * is the largest step", read_restart_command},
    {"clear", "", "forget everything but the variables", clear_command},
    {"time_scan", "N even|random|sparse|single", "time the scan, the compaction and the cell sort",
     time_scan_command},
    {"package", "...", "accepted and ignored", ignored_command},
    {"suffix", "...", "accepted and ignored", ignored_command},
    {0}};

static const qn_file_word FILE_WORDS[] = {{"species", 1, QN_READS, "species file"},
                                          {"collide", 3, QN_READS, "VSS file"},
                                          {"dump", 5, QN_WRITES, QN_DUMP_ROLE},
                                          {"read_restart", 1, QN_READS, QN_RESTART_ROLE},
                                          {"restart", 2, QN_WRITES_SERIES, QN_RESTART_ROLE},
                                          {"restart", 3, QN_WRITES, QN_RESTART_ROLE},
                                          {"write_restart", 1, QN_WRITES, QN_RESTART_ROLE},
                                          {0}};

static const qn_style_word STYLE_WORDS[] = {
    {"collide", 1, "collide style", "none|vss", NULL},
    {"compute", 2, "compute style", COMPUTE_STYLES,
     "boundary|count|distsurf|dt|eflux|fft|gas|isurf|ke|pflux|property|react|sonine|surf|tvib"},
    {"create_particles", 2, "create_particles style", "n", "single"},
    {"dump", 2, "dump style", "particle|grid", "image|movie|surf|tally"},
    {"fix", 2, "fix style", FIX_STYLES,
     "ablate|adapt|ambipolar|ave|controller|custom|dt|emit|field|grid|move|print|surf|temp|"
     "vibmode"},
    {"region", 2, "region style", "block", "cylinder|intersect|plane|sphere|union"},
    {"surf_collide", 2, "surf_collide style", "specular|diffuse",
     "adiabatic|cll|impulsive|piston|td|transparent|vanish"},
    {"units", 1, "unit style", "si", "cgs"},
    {0}};

qn_program sparta_scan_program(void) {
    return (qn_program){
        .name = "sparta_scan",
        .summary = "Direct simulation Monte Carlo of a rarefied gas, from SPARTA's decks",
        .variants = "tuned|portable",
        .language = {.dialect = QN_DIALECT_SPARTA,
                     .commands = COMMANDS,
                     .refused =
                         "read_surf|read_isurf|create_isurf|surf_modify|surf_react|move_surf|"
                         "remove_surf|write_surf|write_isurf|react|react_modify|adapt_grid|"
                         "read_grid|write_grid|read_particles|scale_particles|group|custom|"
                         "species_modify|partition|python|shell",
                     .keyword = keyword_value,
                     .files = FILE_WORDS,
                     .styles = STYLE_WORDS},
        .default_log = "log.sparta",
        .default_repeat = 5,
        .first_line = "SPARTA (24 Sep 2025) decks, run by Quern's sparta_scan",
        .stops_on_signal = true,
        .finishes_after_failure = true,
        .state_bytes = sizeof(simulation),
        .start = start,
        .finish = write_results,
        .destroy = destroy};
}
