/* sparta_scan as the harness and the script see it: its commands, and the state's life. */
#include "commands/commands.h"
#include "fixes/saved_averages.h"
#include "output/output.h"
#include "run/run.h"

static const qn_script_dialect dialect = {.language = QN_DIALECT_SPARTA,
                                          .step_limit = SP_STEP_LIMIT,
                                          .table_name = "stats",
                                          .box_commands = "create_box or read_restart",
                                          .fixes = QN_STYLES(SP_FIX_STYLES),
                                          .computes = QN_STYLES(SP_COMPUTE_STYLES),
                                          .keywords = sp_stats_keywords,
                                          .evaluate = sp_stats_evaluate,
                                          .restart_version = 2,
                                          .write_restart = sp_write_restart,
                                          .read_restart = sp_read_restart};

/* The state must be all zeros. */
static qn_status create(sp_state *sim, qn_app *app) {
    qn_script *script = &sim->script;
    qn_script_create(app, &dialect, &sim->context, script);
    script->clock.dt = 1;
    sim->started = qn_seconds();
    sp_gas_init(&sim->gas);
    sp_describe_scopes(sim);
    sim->collider = (sp_gas_collider){.particles = &sim->particles, .run = &script->run};
    sim->context = (qn_context){.script = script,
                                .particles = &sim->particles,
                                .domain = &sim->domain,
                                .collider = &sim->collider,
                                .cells = &sim->cell_scope,
                                .elements = &sim->element_scope};
    QN_TRY(sp_surface_create(app, &sim->surface));
    QN_TRY(sp_domain_create(app, &sim->surface, &sim->domain));
    QN_TRY(sp_particles_create(&script->clock, &sim->gas, &sim->domain, &sim->particles));
    QN_TRY(sp_mover_create(&sim->particles, &sim->walls, &script->run, &sim->mover));
    return qn_thermo_set_columns(script, "step cpu np");
}

/* Scripts take the rank count from a line of this form. */
static qn_status start(void *state, qn_app *app) {
    qn_print(app, "Running on %d MPI task(s)\n", app->ranks);
    return create(state, app);
}

static void destroy(void *state) {
    sp_state *sim = state;
    qn_exec *exec = sim->script.app->exec;
    qn_script_destroy(&sim->script);
    sp_restart_drop_averages(&sim->context, false);
    sp_collider_destroy(&sim->collider);
    sp_tally_destroy(&sim->particles, &sim->loads.listed);
    qn_view_free(exec, &sim->mover.cursors);
    sp_particles_destroy(&sim->particles);
    sp_domain_destroy(&sim->domain);
    sp_surface_destroy(&sim->surface);
    sp_walls_destroy(exec, &sim->walls);
    qn_view_free(exec, &sim->gas.device);
}

static qn_status clear_command(void *state, qn_args *args) {
    qn_app *app = ((qn_script *)state)->app;
    QN_TRY(qn_args_end(args));
    destroy(state);
    return create(memset(state, 0, sizeof(sp_state)), app);
}

static qn_status ignored_command(void *state, qn_args *args) {
    qn_args_skip(args, QN_MAX(qn_args_left(args), 1));
    qn_mention_no_effect(((qn_script *)state)->app, qn_args_command(args),
                         "--backend chooses the hardware");
    return qn_args_end(args);
}

static qn_status units_command(QN_UNUSED void *state, qn_args *args) {
    (void)qn_arg_choice(args, "units", "si");
    return qn_args_end(args);
}

static const qn_command commands[] = {
    {"seed", "N", "key all random numbers", sp_seed_command},
    {"units", "si", "the only units", units_command},
    {"dimension", "2|3", "before create_box", sp_dimension_command},
    {"boundary", "X Y Z", "o, p, r or s for each axis or face", sp_boundary_command},
    {"create_box", "xlo xhi ylo yhi zlo zhi", "the box", sp_create_box_command},
    {"create_grid", "Nx Ny Nz [levels N subset|region ...]", "the cells", sp_create_grid_command},
    {"adapt_grid", "all refine|coarsen STYLE ...", "by particle, surf, value or random",
     sp_adapt_grid_command},
    {"write_grid", "FILE", "list the cells' ids", sp_write_grid_command},
    {"read_surf", "FILE keyword value...", "add a body", sp_read_surf_command},
    {"group", "ID surf STYLE ...", "name some elements", sp_group_command},
    {"balance_grid", "rcb cell|part", "share the cells out anew", sp_balance_grid_command},
    {"global", "keyword value...", "fnum, nrho, vstream, temp and tuning", sp_global_command},
    {"species", "FILE ID...", "load species", sp_species_command},
    {"mixture", "ID species... keyword value...", "define or change a mixture", sp_mixture_command},
    {"collide", "vss MIXTURE FILE [relax constant|variable] | none", "the collision model",
     sp_collide_command},
    {"collide_modify", "keyword value...", "vremax, remain, rotate, vibrate, nearcp",
     sp_collide_modify_command},
    {"region", "ID STYLE ...", "block, cylinder, sphere, plane, union, intersect",
     qn_region_command},
    {"create_particles", "MIXTURE n N [region ID]", "fill the box or a region",
     sp_create_particles_command},
    {"surf_collide", "ID STYLE ...", "a wall model: diffuse, specular, cll and others",
     sp_surf_collide_command},
    {"surf_modify", "GROUP collide ID", "give elements a wall model", sp_surf_modify_command},
    {"bound_modify", "FACE... collide ID", "give faces a wall model", sp_bound_modify_command},
    {"compute", "ID STYLE ...", "temp, grid, surf, boundary, reduce and others",
     qn_compute_command},
    {"uncompute", "ID", "remove a compute", qn_uncompute_command},
    {"fix", "ID STYLE ...", "emit/face, ave/grid, ave/surf, balance and others", qn_fix_command},
    {"unfix", "ID", "remove a fix", qn_unfix_command},
    {"stats", "N", "print a row every N steps", qn_thermo_interval_command},
    {"stats_style", "column...", "choose the columns", sp_stats_style_command},
    {"stats_modify", "keyword value...", "flush, format, every", sp_stats_modify_command},
    {"dump", "ID particle|grid|surf GROUP N FILE column...", "write text snapshots",
     sp_dump_command},
    {"dump_modify", "ID keyword value...", "append, every, first, format, pad",
     qn_dump_modify_command},
    {"undump", "ID", "remove a dump", qn_undump_command},
    {"timestep", "dt", "in seconds", sp_timestep_command},
    {"reset_timestep", "N", "set the step counter", sp_reset_timestep_command},
    {"run", "N [upto] [start S] [stop S]", "take N steps", sp_run_command},
    {"restart", "N FILE [FILE]", "write a restart file every N steps, and on a signal",
     qn_restart_command},
    {"write_restart", "FILE", "save the state", qn_write_restart_command},
    {"read_restart", "FILE", "continue from it; * is the largest step", sp_read_restart_command},
    {"clear", "", "forget everything but the variables", clear_command},
    {"time_scan", "N even|random|sparse|single", "time the scan, the compaction and the cell sort",
     sp_time_scan_command},
    {"package", "...", "accepted and ignored", ignored_command},
    {"suffix", "...", "accepted and ignored", ignored_command},
    {0}};

static const qn_file_word file_words[] = {{"species", 1, QN_READS, "species file"},
                                          {"collide", 3, QN_READS, "VSS file"},
                                          {"read_surf", 1, QN_READS, "surface file"},
                                          {"write_grid", 1, QN_WRITES, "grid file"},
                                          {"dump", 5, QN_WRITES, QN_DUMP_ROLE},
                                          {"read_restart", 1, QN_READS, QN_RESTART_ROLE},
                                          {"restart", 2, QN_WRITES_SERIES, QN_RESTART_ROLE},
                                          {"restart", 3, QN_WRITES, QN_RESTART_ROLE},
                                          {"write_restart", 1, QN_WRITES, QN_RESTART_ROLE},
                                          {0}};

static const qn_style_word style_words[] = {
    {"collide", 1, "collide style", "none|vss", NULL},
    {"compute", 2, "compute style", QN_STYLE_NAMES(SP_COMPUTE_STYLES),
     "count|distsurf|dt|fft|gas|isurf|ke|property|react|sonine|surf|tvib"},
    {"create_particles", 2, "create_particles style", "n", "single"},
    {"dump", 2, "dump style", "particle|grid|surf", "image|movie|tally"},
    {"fix", 2, "fix style", QN_STYLE_NAMES(SP_FIX_STYLES),
     "ablate|adapt|ambipolar|ave|controller|custom|dt|emit|field|move|print|surf|temp|"
     "vibmode"},
    {"region", 2, "region style", "block|cylinder|sphere|plane|union|intersect", NULL},
    {"surf_collide", 2, "surf_collide style", SP_WALL_STYLE_NAMES, "piston"},
    {"units", 1, "unit style", "si", "cgs"},
    {0}};

qn_program sp_program(void) {
    return (qn_program){
        .name = "sparta_scan",
        .summary = "Direct simulation Monte Carlo of a rarefied gas, from SPARTA's decks",
        .variants = "tuned|portable",
        .language = {.dialect = QN_DIALECT_SPARTA,
                     .commands = commands,
                     .refused =
                         "read_isurf|create_isurf|surf_react|move_surf|remove_surf|write_surf|"
                         "write_isurf|react|react_modify|read_grid|read_particles|scale_particles|"
                         "custom|species_modify|partition|python|shell",
                     .keyword = qn_keyword_value,
                     .files = file_words,
                     .styles = style_words},
        .default_log = "log.sparta",
        .default_repeat = 5,
        .first_line = "SPARTA (24 Sep 2025) decks, run by Quern's sparta_scan",
        .stops_on_signal = true,
        .finishes_after_failure = true,
        .state_bytes = sizeof(sp_state),
        .start = start,
        .finish = sp_write_results,
        .destroy = destroy};
}
