/* The thermo keywords. */
#include <stdio.h>
#include <string.h>

#include "md.h"

/* What a value needs, and how it is printed. */
enum { INTEGER = 1, BOX = 2, MOTION = 4, FORCES = 8, EXTENSIVE = 16, ENERGY = FORCES | EXTENSIVE };

/* `n` is an axis, or a component in the order of a virial. */
typedef double formula(const md_state *md, int n);

static double step(const md_state *md, QN_UNUSED int n) {
    return (double)md->clock.step;
}
static double elapsed(const md_state *md, QN_UNUSED int n) {
    return (double)((md->run.running ? md->clock.step : md->run.last_step) - md->run.first_step);
}
static double dt(const md_state *md, QN_UNUSED int n) {
    return md->clock.dt;
}
static double time_now(const md_state *md, QN_UNUSED int n) {
    return md_time(&md->clock);
}
static double atoms(const md_state *md, QN_UNUSED int n) {
    return (double)md->atoms.total;
}
static double builds(const md_state *md, int dangerous) {
    return (double)(dangerous ? md->run.dangerous_builds : md->run.builds);
}
static double nothing(QN_UNUSED const md_state *md, QN_UNUSED int n) {
    return 0;
}
static double length(const md_state *md, int n) {
    return md->box.length[n];
}
static double lower(const md_state *md, int n) {
    return md->box.lo[n];
}
static double upper(const md_state *md, int n) {
    return md->box.hi[n];
}
static double volume(const md_state *md, QN_UNUSED int n) {
    return md_box_volume(&md->box);
}

/* Rank 0's, so that all ranks take the same branch of an `if`. */
static double cpu(const md_state *md, QN_UNUSED int n) {
    const md_progress *run = &md->run;
    if (!run->running || md->clock.step == run->first_step) return run->watch.loop;
    double seconds = qn_seconds() - run->watch.start;
    qn_comm_broadcast(md->comm, 0, &seconds, sizeof seconds);
    return seconds;
}

static double degrees_of_freedom(int64_t atoms) {
    return fmax(3 * (double)atoms - 3, 0);
}

double md_temperature(const md_units *units, int64_t atoms, double twice_kinetic) {
    const double freedom = degrees_of_freedom(atoms);
    return freedom > 0 ? twice_kinetic * (units->mvv2e / (freedom * units->boltzmann)) : 0;
}

static double temperature(const md_state *md, QN_UNUSED int n) {
    const double *kinetic = md->run.motion.kinetic;
    return md_temperature(&md->units, md->atoms.counted, kinetic[0] + kinetic[1] + kinetic[2]);
}

static double kinetic_energy(const md_state *md, QN_UNUSED int n) {
    return 0.5 * degrees_of_freedom(md->atoms.counted) * md->units.boltzmann * temperature(md, 0);
}

static double tail_energy(const md_state *md, QN_UNUSED int n) {
    return md->potential.tail_energy / volume(md, 0);
}

static double pair_energy(const md_state *md, QN_UNUSED int n) {
    return md->run.tally.energy + tail_energy(md, 0);
}

static double total_energy(const md_state *md, QN_UNUSED int n) {
    return pair_energy(md, 0) + kinetic_energy(md, 0);
}

static double virial(const md_state *md, int n) {
    return md->run.tally.virial[n] + (n < 3 ? md->potential.tail_virial / volume(md, 0) : 0);
}

static double pressure(const md_state *md, QN_UNUSED int n) {
    const double sum = 2 * kinetic_energy(md, 0) + virial(md, 0) + virial(md, 1) + virial(md, 2);
    return sum / (3 * volume(md, 0)) * md->units.nktv2p;
}

static double stress(const md_state *md, int n) {
    return (md->units.mvv2e * md->run.motion.kinetic[n] + virial(md, n)) / volume(md, 0) *
           md->units.nktv2p;
}

static double enthalpy(const md_state *md, QN_UNUSED int n) {
    return total_energy(md, 0) + pressure(md, 0) * volume(md, 0) / md->units.nktv2p;
}

static double density(const md_state *md, QN_UNUSED int n) {
    return md->units.mv2d * md->run.motion.mass / volume(md, 0);
}

static const struct quantity {
    const char *keyword, *heading;
    formula *value;
    int n, kind;
} quantities[] = {{"step", "Step", step, 0, INTEGER},
                  {"elapsed", "Elapsed", elapsed, 0, INTEGER},
                  {"dt", "Dt", dt, 0, 0},
                  {"time", "Time", time_now, 0, 0},
                  {"cpu", "CPU", cpu, 0, 0},
                  {"atoms", "Atoms", atoms, 0, INTEGER},
                  {"nbuild", "Nbuild", builds, 0, INTEGER},
                  {"ndanger", "Ndanger", builds, 1, INTEGER},
                  {"temp", "Temp", temperature, 0, MOTION},
                  {"press", "Press", pressure, 0, MOTION | FORCES},
                  {"pe", "PotEng", pair_energy, 0, ENERGY},
                  {"ke", "KinEng", kinetic_energy, 0, MOTION | EXTENSIVE},
                  {"etotal", "TotEng", total_energy, 0, MOTION | ENERGY},
                  {"enthalpy", "Enthalpy", enthalpy, 0, MOTION | ENERGY},
                  {"epair", "E_pair", pair_energy, 0, ENERGY},
                  {"evdwl", "E_vdwl", pair_energy, 0, ENERGY},
                  {"etail", "E_tail", tail_energy, 0, ENERGY},
                  {"ecoul", "E_coul", nothing, 0, 0},
                  {"elong", "E_long", nothing, 0, 0},
                  {"emol", "E_mol", nothing, 0, 0},
                  {"ebond", "E_bond", nothing, 0, 0},
                  {"eangle", "E_angle", nothing, 0, 0},
                  {"edihed", "E_dihed", nothing, 0, 0},
                  {"eimp", "E_impro", nothing, 0, 0},
                  {"vol", "Volume", volume, 0, BOX},
                  {"density", "Density", density, 0, MOTION},
                  {"lx", "Lx", length, 0, BOX},
                  {"ly", "Ly", length, 1, BOX},
                  {"lz", "Lz", length, 2, BOX},
                  {"xlo", "Xlo", lower, 0, BOX},
                  {"ylo", "Ylo", lower, 1, BOX},
                  {"zlo", "Zlo", lower, 2, BOX},
                  {"xhi", "Xhi", upper, 0, BOX},
                  {"yhi", "Yhi", upper, 1, BOX},
                  {"zhi", "Zhi", upper, 2, BOX},
                  {"pxx", "Pxx", stress, 0, MOTION | FORCES},
                  {"pyy", "Pyy", stress, 1, MOTION | FORCES},
                  {"pzz", "Pzz", stress, 2, MOTION | FORCES},
                  {"pxy", "Pxy", stress, 3, MOTION | FORCES},
                  {"pxz", "Pxz", stress, 4, MOTION | FORCES},
                  {"pyz", "Pyz", stress, 5, MOTION | FORCES}};

/* NULL, with an error message, for an unknown keyword. */
static const struct quantity *find(const char *keyword) {
    for (int n = 0; n < QN_COUNT_OF(quantities); n++)
        if (strcmp(quantities[n].keyword, keyword) == 0) return &quantities[n];
    char choices[QN_COUNT_OF(quantities) * 10];
    int used = 0;
    for (int n = 0; n < QN_COUNT_OF(quantities); n++)
        used += snprintf(choices + used, sizeof choices - used, "|%s", quantities[n].keyword);
    qn_fail_unknown("thermo keyword", keyword, choices + 1);
    return NULL;
}

qn_status md_find_quantity(const char *keyword, md_quantity *quantity) {
    const struct quantity *found = find(keyword);
    if (found == NULL) return QN_BAD_INPUT;
    *quantity = (md_quantity){found->keyword, found->heading, found->kind & INTEGER};
    return QN_OK;
}

qn_status md_thermo_keyword(void *state, const char *keyword, double *value) {
    md_state *md = state;
    const struct quantity *quantity = find(keyword);
    if (quantity == NULL) return QN_BAD_INPUT;
    if (quantity->kind & (BOX | MOTION) && md->types == 0)
        return qn_fail(QN_BAD_INPUT, "%s has no value until there is a box", keyword);
    if (quantity->kind & FORCES && !md->run.measured)
        return qn_fail(QN_BAD_INPUT, "%s is not current; put `run 0` first", keyword);
    if (quantity->kind & MOTION && !md->run.running) {
        QN_TRY(md_prepare_integrator(md));
        QN_TRY(md_sum_motion(md, &md->run.motion));
    }

    const md_norm_rule norm = md->thermo.norm;
    const bool per_atom =
        norm == MD_NORM_BY_UNITS ? md->units.style == MD_UNITS_LJ : norm == MD_NORM_YES;
    *value = quantity->value(md, quantity->n);
    if (quantity->kind & EXTENSIVE && per_atom && md->atoms.total > 0)
        *value /= (double)md->atoms.total;
    return QN_OK;
}
