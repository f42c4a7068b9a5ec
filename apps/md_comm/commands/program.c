/* md_comm as the harness and the script see it: its commands, and the state's life. */
#include <string.h>

#include "commands/commands.h"
#include "computes/styles.h"
#include "fixes/styles.h"
#include "io/io.h"
#include "run/run.h"

static const qn_script_dialect dialect = {.language = QN_DIALECT_LAMMPS,
                                          .step_limit = MD_COUNT_LIMIT,
                                          .table_name = "thermo",
                                          .box_commands = "create_box, read_data or read_restart",
                                          .fixes = QN_STYLES(MD_FIX_STYLES),
                                          .computes = QN_STYLES(MD_COMPUTE_STYLES),
                                          .keywords = md_keywords,
                                          .evaluate = md_evaluate_keyword,
                                          .group_function = md_group_function,
                                          .restart_version = 2,
                                          .write_restart = md_write_restart,
                                          .read_restart = md_read_restart};

/* Forgets all that a deck has said, and keeps the buffers. */
static qn_status reset(md_state *md) {
    md_system *sys = &md->sys;
    qn_script_destroy(&md->script);
    qn_script_create(sys->app, &dialect, &md->context, &md->script);
    md->script.groups.scope = &md->atoms;
    md_potential_free(&md->pair);
    md_clear_atoms(sys);
    qn_columns_drop_unowned(&sys->set);
    sys->types = 0;
    md_remove_style_fields(sys);
    sys->style = MD_ATOMIC;
    md_reset_box(sys);
    md_ghosts_reset(&md->ghosts);
    md->pair.bonds.potential = (md_bond_potential){0};
    memset(sys->mass, 0, sizeof sys->mass);
    memset(&sys->labels, 0, sizeof sys->labels);
    md->trajectory.open = false;
    md->lists.rules = (md_list_rules){.every = 1, .delay = 0, .check = true};
    md->lists.builds = md->lists.dangerous_builds = 0;
    md->lattice = (md_lattice){0};
    md_set_units(md, MD_UNITS_LJ);
    return md_set_thermo_style(md, MD_LAYOUT_ONE);
}

static qn_status start(void *state, qn_app *app) {
    md_state *md = state;
    qn_script_create(app, &dialect, &md->context, &md->script);
    QN_TRY(md_system_create(&md->script, &md->sys));
    QN_TRY(md_ghosts_create(&md->sys, &md->ghosts));
    QN_TRY(md_neighbor_create(&md->ghosts, &md->lists));
    QN_TRY(md_pair_create(&md->lists, strcmp(app->variant_name, "tuned") == 0, &md->pair));
    md->atoms = md_atom_scope(&md->sys);
    md->context = (qn_context){.sys = &md->sys, .atoms = &md->atoms, .pair = &md->pair};
    if (app->suffix != NULL) md_set_suffix(md, app->suffix);
    return reset(md);
}

static void destroy(void *state) {
    md_state *md = state;
    qn_script_destroy(&md->script);
    md_potential_free(&md->pair);
    qn_halo_destroy(md->ghosts.halo);
    md_system_destroy(&md->sys);
}

static qn_status clear_command(void *state, qn_args *args) {
    QN_TRY(qn_args_end(args));
    return reset(state);
}

static const qn_command commands[] = {
    {"atom_modify", "[id yes] [map STYLE] [sort N SIZE]", "accepted; no effect on results",
     md_atom_modify_command},
    {"atom_style", MD_ATOM_STYLE_NAMES, "what an atom has beside its position",
     md_atom_style_command},
    {"balance", "THRESHOLD rcb | shift AXES N STOP | x|y|z CUT... [weight ...]",
     "move the cuts between ranks", md_balance_command},
    {"bond_coeff", "TYPES COEFFICIENT...", "set the bonds' parameters", md_bond_coeff_command},
    {"bond_style", MD_BOND_STYLE_NAMES, "choose the bonds' potential", md_bond_style_command},
    {"boundary", "X Y Z", "p, or f, s or m for both faces or for each", md_boundary_command},
    {"clear", "", "forget everything but the variables", clear_command},
    {"comm_modify", "[cutoff R] [vel yes|no]", "how deep ghosts reach, and what they carry",
     md_comm_modify_command},
    {"comm_style", "brick|tiled", "the shape of subdomains", md_comm_style_command},
    {"compute", "ID GROUP STYLE ...", QN_STYLE_NAMES(MD_COMPUTE_STYLES), qn_compute_command},
    {"compute_modify", "ID [extra/dof N] [dynamic/dof yes|no]",
     "a temperature's degrees of freedom", md_compute_modify_command},
    {"create_atoms", "TYPE box|region ID|single X Y Z|random N SEED REGION ...", "add atoms",
     md_create_atoms_command},
    {"create_bonds", "many GROUP GROUP TYPE RMIN RMAX | single/bond TYPE ID ID", "add bonds",
     md_create_bonds_command},
    {"create_box", "NTYPES REGION [bond/types N] [extra/bond/per/atom N]", "make the box",
     md_create_box_command},
    {"delete_atoms", "group ID|region ID [compress|bond|mol yes|no]...", "remove atoms",
     md_delete_atoms_command},
    {"dimension", "2|3", "the number of dimensions", md_dimension_command},
    {"displace_atoms", "GROUP move|ramp|random|rotate ...", "shift atoms",
     md_displace_atoms_command},
    {"dump", "ID GROUP atom|custom N FILE [COLUMN]...", "write atoms as text every N steps",
     md_dump_command},
    {"dump_modify", "ID KEYWORD VALUE...",
     "append, every, first, flush, format, image, pad, scale, sort", qn_dump_modify_command},
    {"fix", "ID GROUP STYLE ...", QN_STYLE_NAMES(MD_FIX_STYLES), qn_fix_command},
    {"fix_modify", "ID [temp COMPUTE] [energy yes|no]", "options of a fix", md_fix_modify_command},
    {"group", "ID region|type|id|molecule|union|intersect|subtract|clear|delete ...",
     "name some atoms", qn_group_command},
    {"halo_benchmark", "N", "time send lists and each exchange alone, N times",
     md_halo_benchmark_command},
    {"labelmap", "atom|bond TYPE LABEL... | clear", "name types", md_labelmap_command},
    {"lattice", "STYLE SCALE [KEYWORD VALUE...]...",
     "none, sc, bcc, fcc, hcp, diamond, sq, sq2, hex or custom", md_lattice_command},
    {"mass", "TYPES MASS", "set masses", md_mass_command},
    {"neigh_modify", "[every N] [delay N] [check yes|no] [once yes|no] [exclude ...]",
     "when lists are rebuilt, and what they leave out", md_neigh_modify_command},
    {"neighbor", "SKIN bin|nsq|multi", "how far lists reach past the cutoff", md_neighbor_command},
    {"newton", "on|off [on|off]", "accepted; no effect on results", md_newton_command},
    {"package", "NAME ...", "accepted; --backend chooses the hardware", md_package_command},
    {"pair_coeff", "I J [STYLE] COEFFICIENT... | I I FILE | * * FILE... ELEMENT...",
     "set the potential's parameters", md_pair_coeff_command},
    {"pair_modify", "[mix RULE] [shift yes|no] [tail yes|no]", "options of pairwise styles",
     md_pair_modify_command},
    {"pair_style", "STYLE [SETTING]...", MD_PAIR_STYLE_NAMES, md_pair_style_command},
    {"processors", "PX PY PZ", "the grid of ranks; * is chosen", md_processors_command},
    {"read_data", "FILE [nocoeff]", "read a LAMMPS data file", md_read_data_command},
    {"read_restart", "FILE", "continue from it; * is the largest step", md_read_restart_command},
    {"region", "ID block|sphere|cylinder|plane|union|intersect ... [units U] [side in|out]",
     "name a part of space", qn_region_command},
    {"replicate", "NX NY NZ", "tile the system", md_replicate_command},
    {"reset_timestep", "N [time T]", "set the step number", md_reset_timestep_command},
    {"restart", "N [FILE [FILE]]", "write a restart file every N steps, and at a stop",
     qn_restart_command},
    {"run", "N [upto] [start N] [stop N] [post yes|no]", "take N steps and check the result",
     md_run_command},
    {"run_style", "verlet", "the only integrator", md_run_style_command},
    {"set", "group|region|type|atom|mol WHICH KEYWORD VALUE...",
     "change types, sizes, masses and more", md_set_command},
    {"special_bonds", "fene | lj|coul|lj/coul W2 W3 W4", "scale the pairs of bonded atoms",
     md_special_bonds_command},
    {"suffix", "NAME", "accepted; --backend chooses the hardware", md_suffix_command},
    {"thermo", "N|v_NAME", "print a row every N steps", qn_thermo_interval_command},
    {"thermo_modify", "KEYWORD VALUE...", "flush, format, line, lost, norm, press, temp",
     md_thermo_modify_command},
    {"thermo_style", "one|multi|custom COLUMN...", "choose the columns", md_thermo_style_command},
    {"timestep", "DT", "set the length of a step", md_timestep_command},
    {"trajectory", "N", "add a frame to --output every N steps", md_trajectory_command},
    {"uncompute", "ID", "remove a compute", qn_uncompute_command},
    {"undump", "ID", "end a dump", qn_undump_command},
    {"unfix", "ID", "remove a fix", qn_unfix_command},
    {"units", MD_UNIT_NAMES, "choose the units", md_units_command},
    {"velocity", "GROUP create|scale|set|ramp|zero ...", "set velocities", md_velocity_command},
    {"write_data", "FILE [nocoeff] [pair ii|ij]", "write a LAMMPS data file",
     md_write_data_command},
    {"write_restart", "FILE", "save the system as HDF5", qn_write_restart_command},
    {0}};

static const qn_flag flags[] = {
    {"--minimd", "FILE", "run a miniMD input file in place of a deck", md_run_minimd, true}, {0}};

qn_program md_program(void) {
    return (qn_program){.name = "md_comm",
                        .summary =
                            "Molecular dynamics of atoms, chains and grains, from LAMMPS decks",
                        .variants = "tuned|portable",
                        .language = {.dialect = QN_DIALECT_LAMMPS,
                                     .commands = commands,
                                     .refused = md_refused_commands,
                                     .keyword = qn_keyword_value,
                                     .files = md_file_words,
                                     .styles = md_style_words},
                        .flags = flags,
                        .default_log = "log.lammps",
                        .first_line = "LAMMPS (22 Jul 2025) decks, run by Quern's md_comm",
                        .stops_on_signal = true,
                        .prints_wall_time = true,
                        .state_bytes = sizeof(md_state),
                        .start = start,
                        .destroy = destroy};
}
