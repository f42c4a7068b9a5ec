/* --minimd: the problem of Mantevo's miniMD, from its input file and with its output. */
#include <inttypes.h>
#include <string.h>

#include "commands/commands.h"
#include "commands/draws.h"
#include "io/io.h"
#include "io/minimd_file.h"
#include "run/run.h"

/* miniMD's metal units have fewer digits than LAMMPS's. */
static const double metal_mvv2e = 1.036427e-4, metal_nktv2p = 1.602176e6;
static const char eam_file[] = "Cu_u6.eam";

/* miniMD seeds each site with its number on a grid of half cells, and keeps every sixth draw. */
static md_atom atom_at(qn_box cells, double edge, int64_t number) {
    static const int basis[4][3] = {{0, 0, 0}, {1, 1, 0}, {1, 0, 1}, {0, 1, 1}};
    md_atom atom = {.id = number + 1, .type = 1};
    int64_t site[3];
    qn_box_cell(cells, number / 4, site);
    for (int axis = 0; axis < 3; axis++) {
        site[axis] = 2 * site[axis] + basis[number % 4][axis];
        atom.x[axis] = 0.5 * edge * (double)site[axis];
    }
    int64_t state = (site[2] * 2 * cells.hi[1] + site[1]) * 2 * cells.hi[0] + site[0];
    state = state % (INT32_MAX - 1) + 1;
    for (int draw = 0; draw < 18; draw++) atom.v[draw / 6] = md_park_miller(&state);
    return atom;
}

static qn_status create_atoms(md_state *md, const md_minimd_file *input, double edge) {
    const qn_box cells = qn_box_of_size(input->cells[0], input->cells[1], input->cells[2]);
    QN_TRY(md_require_room(&md->sys, 4 * (double)qn_box_volume(cells)));
    const qn_span mine =
        qn_even_share(4 * qn_box_volume(cells), md->sys.app->rank, md->sys.app->ranks);
    qn_records atoms;
    QN_TRY(qn_view_create(md->sys.exec, &atoms, "new atoms", QN_HOST, mine.end - mine.begin,
                          sizeof(md_atom)));
    for (int64_t n = mine.begin; n < mine.end; n++)
        *md_atom_at(atoms, n - mine.begin) = atom_at(cells, edge, n);
    md->sys.natoms = 4 * qn_box_volume(cells);
    md_remove_momentum(&md->sys, atoms);
    QN_TRY(md_scale_temperature(&md->sys, atoms, input->temperature));
    QN_TRY(md_add_atoms_to_owners(&md->sys, atoms.data, atoms.extent[0], atoms.extent[1]));
    qn_view_free(md->sys.exec, &atoms);
    return QN_OK;
}

static qn_status set_potential(md_state *md, const md_minimd_file *input) {
    md->pair.potential.style = input->eam ? MD_STYLE_EAM : MD_STYLE_lj_cut;
    md->pair.potential.cutoff = input->cutoff;
    md->lists.rules = (md_list_rules){.skin = input->skin, .every = input->rebuild_every};
    if (input->eam) {
        QN_TRY(md_load_eam_file(&md->pair, eam_file));

        /* Forces reach as far as the file says, and lists as far as the input does. */
        md->lists.rules.skin =
            fmax(input->cutoff + input->skin - md->pair.potential.files[0].cutoff, 0);
    }
    for (int type = 1; type <= md->sys.types; type++) {
        if (md->sys.mass[type] == 0) md->sys.mass[type] = 1;
        if (input->eam)
            md_set_element(&md->pair, type, 0);
        else
            QN_TRY(md_set_coeffs(&md->pair, type, type,
                                 (md_coeffs){.of = {input->epsilon, input->sigma}}));
    }
    return QN_OK;
}

static qn_status build_system(md_state *md, const md_minimd_file *input) {
    if (input->metal) {
        md_set_units(md, MD_UNITS_METAL);
        md->sys.units.mvv2e = metal_mvv2e;
        md->sys.units.nktv2p = metal_nktv2p;
    }
    md->script.clock.dt = input->dt;
    md->script.thermo.every = input->thermo_every;
    QN_TRY(md_set_thermo_style(md, MD_LAYOUT_MINIMD));
    md->thermo.norm = MD_NORM_YES;
    if (strcmp(input->data_file, "none") != 0) {
        QN_TRY(md_read_data(md, input->data_file, false));
        return set_potential(md, input);
    }

    const double edge = pow(4 / input->density, 1.0 / 3), lo[3] = {0, 0, 0};
    double hi[3];
    for (int axis = 0; axis < 3; axis++) hi[axis] = (double)input->cells[axis] * edge;
    QN_TRY(md_set_box(&md->sys, 1, lo, hi));
    QN_TRY(set_potential(md, input));
    return create_atoms(md, input, edge);
}

static void print_summary(md_state *md) {
    const qn_stopwatch *watch = &md->script.run.watch;
    const double force = watch->section[MD_PAIR], lists = watch->section[MD_NEIGH],
                 comm = watch->section[MD_COMM];
    const int ranks = md->sys.app->ranks, threads = qn_exec_threads(md->sys.exec);
    const double rate = (double)md->sys.natoms * (double)md->script.clock.step / watch->loop;
    qn_print(md->sys.app,
             "\n\n# Performance Summary:\n# MPI_proc OMP_threads nsteps natoms t_total t_force "
             "t_neigh t_comm t_other performance perf/thread grep_string t_extra\n");
    qn_print(md->sys.app, "%d %d %" PRId64 " %" PRId64 " %f %f %f %f %f %f %f PERF_SUMMARY %f\n\n",
             ranks, threads, md->script.clock.step, md->sys.natoms, watch->loop, force, lists, comm,
             watch->loop - force - lists - comm, rate, rate / ranks / threads, 0.0);
}

qn_status md_run_minimd(void *state, const char *path) {
    md_state *md = state;
    md_minimd_file input = {0};
    qn_text *text;
    QN_TRY(qn_text_open(md->sys.comm, path, &text));
    const qn_status status = md_parse_minimd(&input, text);
    qn_text_close(text);
    QN_TRY(status);
    QN_TRY(build_system(md, &input));
    QN_TRY(qn_deck_run_string(md->sys.app->deck, path, "fix nve all nve"));
    QN_TRY(md_run(md, (qn_run){.last = input.steps}));
    print_summary(md);
    return md_report_run(md);
}
