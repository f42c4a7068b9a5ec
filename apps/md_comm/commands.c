/* The deck's commands, and the state's life from start to end. */
#include <string.h>

#include "io/data_file.h"
#include "io/restart.h"
#include "md.h"
#include "run/halo_benchmark.h"
#include "setup/create_atoms.h"
#include "setup/velocity.h"

static void forget_deck(md_state *md) {
    md_potential_free(&md->potential);
    md_dumps_close(&md->dumps);
    md_atoms_clear(md);
    md->regions.count = 0;
    md->box = (md_box){0};
    md->types = 0;
    memset(md->mass, 0, sizeof md->mass);
    memset(&md->labels, 0, sizeof md->labels);
    md->nve[0] = '\0';
    md->checkpoints = (qn_checkpoints){0};
    md->restarted = false;
    md_end_trajectory_group(md);
    md->run = (md_progress){0};
    md->clock = (md_clock){0};
    md->rules = (md_list_rules){.every = 1, .delay = 0, .check = true};
    md->lattice = md_no_lattice();
    md_set_units(md, MD_UNITS_LJ);
    md_thermo_reset(&md->thermo);
}

qn_status md_start(void *state, qn_app *app) {
    md_state *md = state;
    md->app = app;
    md->exec = app->exec;
    md->comm = app->comm;
    md->engine = md_choose_engine(app->exec, strcmp(app->variant_name, "tuned") == 0);
    if (app->suffix != NULL) md_set_suffix(md, app->suffix);
    forget_deck(md);
    QN_TRY(md_atoms_create(md));
    QN_TRY(md_exchange_create(md));
    QN_TRY(md_cells_create(md));
    QN_TRY(md_borders_create(md));
    QN_TRY(md_lists_create(md));
    return md_integrator_create(md);
}

void md_destroy(void *state) {
    md_state *md = state;
    md_potential_free(&md->potential);
    md_dumps_close(&md->dumps);
    qn_halo_destroy(md->borders.halo);
    qn_migration_destroy(md->exchange.migration);
}

static qn_status clear_command(void *state, qn_args *args) {
    QN_TRY(qn_args_end(args));
    forget_deck(state);
    return QN_OK;
}

const qn_command md_commands[] = {
    {"atom_modify", "[id yes] [map STYLE] [sort N SIZE]", "accepted; no effect on results",
     md_atom_modify_command},
    {"atom_style", "atomic", "the only style", md_atom_style_command},
    {"boundary", "p p p", "the box is periodic", md_boundary_command},
    {"clear", "", "forget everything but the variables", clear_command},
    {"create_atoms", "TYPE box|region ID [basis M TYPE]...", "put atoms on the lattice",
     md_create_atoms_command},
    {"create_box", "NTYPES REGION", "make the box", md_create_box_command},
    {"dimension", "3", "the only dimension", md_dimension_command},
    {"dump", "ID all atom|custom N FILE [COLUMN]...", "write atoms as text every N steps",
     md_dump_command},
    {"dump_modify", "ID KEYWORD VALUE...", "append, every, flush, format, image, pad, scale, sort",
     md_dump_modify_command},
    {"fix", "ID all nve", "move the atoms at constant energy", md_fix_command},
    {"halo_benchmark", "N", "time send lists and each exchange alone, N times",
     md_halo_benchmark_command},
    {"labelmap", "atom TYPE LABEL... | clear", "name atom types", md_labelmap_command},
    {"lattice", "STYLE SCALE [KEYWORD VALUE...]...", "none, sc, bcc, fcc, hcp, diamond or custom",
     md_lattice_command},
    {"mass", "TYPES MASS", "set masses", md_mass_command},
    {"neigh_modify", "[every N] [delay N] [check yes|no] [once yes|no]", "when lists are rebuilt",
     md_neigh_modify_command},
    {"neighbor", "SKIN bin|nsq|multi", "how far lists reach past the cutoff", md_neighbor_command},
    {"newton", "on|off [on|off]", "accepted; no effect on results", md_newton_command},
    {"package", "NAME ...", "accepted; --backend chooses the hardware", md_package_command},
    {"pair_coeff", "I J EPSILON SIGMA [CUTOFF] | I I FILE | * * FILE ELEMENT...",
     "set the potential's parameters", md_pair_coeff_command},
    {"pair_modify", "[mix RULE] [shift yes|no] [tail yes|no]", "options of lj/cut",
     md_pair_modify_command},
    {"pair_style", "lj/cut CUTOFF | eam | eam/alloy | eam/fs", "choose the potential",
     md_pair_style_command},
    {"processors", "PX PY PZ", "the grid of ranks; * is chosen", md_processors_command},
    {"read_data", "FILE [nocoeff]", "read a LAMMPS data file", md_read_data_command},
    {"read_restart", "FILE", "continue from it; * is the largest step", md_read_restart_command},
    {"region", "ID block XLO XHI YLO YHI ZLO ZHI [units lattice|box] [side in|out]", "name a block",
     md_region_command},
    {"replicate", "NX NY NZ", "tile the system", md_replicate_command},
    {"reset_timestep", "N [time T]", "set the step number", md_reset_timestep_command},
    {"restart", "N [FILE [FILE]]", "write a restart file every N steps, and at a stop",
     md_restart_command},
    {"run", "N [upto] [post yes|no]", "take N steps and check the result", md_run_command},
    {"run_style", "verlet", "the only integrator", md_run_style_command},
    {"suffix", "NAME", "accepted; --backend chooses the hardware", md_suffix_command},
    {"thermo", "N", "print a row every N steps", md_thermo_command},
    {"thermo_modify", "KEYWORD VALUE...", "flush, format, line, lost, norm",
     md_thermo_modify_command},
    {"thermo_style", "one|multi|custom COLUMN...", "choose the columns", md_thermo_style_command},
    {"timestep", "DT", "set the length of a step", md_timestep_command},
    {"trajectory", "N", "add a frame to --output every N steps", md_trajectory_command},
    {"undump", "ID", "end a dump", md_undump_command},
    {"unfix", "ID", "remove a fix", md_unfix_command},
    {"units", "lj|metal|real", "choose the units", md_units_command},
    {"velocity", "all create T SEED [KEYWORD VALUE]... | all scale T", "set velocities",
     md_velocity_command},
    {"write_data", "FILE [nocoeff] [pair ii|ij]", "write a LAMMPS data file",
     md_write_data_command},
    {"write_restart", "FILE", "save the system as HDF5", md_write_restart_command},
    {0}};

const char md_refused_commands[] =
    "angle_coeff|angle_style|angle_write|balance|bond_coeff|bond_style|bond_write|box|change_box|"
    "comm_modify|comm_style|compute|compute_modify|create_bonds|delete_atoms|delete_bonds|"
    "dielectric|dihedral_coeff|dihedral_style|dihedral_write|displace_atoms|dynamical_matrix|"
    "fitpod|fix_modify|geturl|group|group2ndx|hyper|improper_coeff|improper_style|info|kim|"
    "kim_init|kim_interactions|kim_param|kim_property|kim_query|kspace_modify|kspace_style|"
    "mdi|message|min_modify|min_style|minimize|molecule|ndx2group|neb|neb/spin|"
    "pair_write|partition|plugin|prd|python|read_dump|region2vmd|rerun|reset_atom_ids|"
    "reset_atoms|reset_ids|reset_mol_ids|server|set|shell|special_bonds|tad|temper|"
    "temper/grem|temper/npt|third_order|timer|uncompute|write_coeff|write_dump";
