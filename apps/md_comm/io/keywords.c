/* LAMMPS's thermo keywords, beyond those of the clock and the box. */
#include "io/io.h"

enum { ATOMS, BUILDS, TEMP, PRESS, STRESS, PE, KE, ETOTAL, ENTHALPY, ETAIL, DENSITY, ZERO };

/* What a value needs, and how it is printed. */
enum {
    INTEGER = QN_KEYWORD_INTEGER,
    FORCES = QN_KEYWORD_OWN_FLAG,
    EXTENSIVE = 2 * QN_KEYWORD_OWN_FLAG,
    VELOCITIES = 4 * QN_KEYWORD_OWN_FLAG,
    MOTION = VELOCITIES | QN_KEYWORD_NEEDS_BOX,
    ENERGY = FORCES | EXTENSIVE
};

const qn_keyword md_keywords[] = {{"atoms", "Atoms", ATOMS, 0, INTEGER},
                                  {"nbuild", "Nbuild", BUILDS, 0, INTEGER},
                                  {"ndanger", "Ndanger", BUILDS, 1, INTEGER},
                                  {"temp", "Temp", TEMP, 0, MOTION},
                                  {"press", "Press", PRESS, 0, MOTION | FORCES},
                                  {"pe", "PotEng", PE, 0, ENERGY},
                                  {"ke", "KinEng", KE, 0, MOTION | EXTENSIVE},
                                  {"etotal", "TotEng", ETOTAL, 0, MOTION | ENERGY},
                                  {"enthalpy", "Enthalpy", ENTHALPY, 0, MOTION | ENERGY},
                                  {"epair", "E_pair", PE, 0, ENERGY},
                                  {"evdwl", "E_vdwl", PE, 0, ENERGY},
                                  {"etail", "E_tail", ETAIL, 0, ENERGY},
                                  {"ecoul", "E_coul", ZERO, 0, 0},
                                  {"elong", "E_long", ZERO, 0, 0},
                                  {"emol", "E_mol", ZERO, 0, 0},
                                  {"ebond", "E_bond", ZERO, 0, 0},
                                  {"eangle", "E_angle", ZERO, 0, 0},
                                  {"edihed", "E_dihed", ZERO, 0, 0},
                                  {"eimp", "E_impro", ZERO, 0, 0},
                                  {"density", "Density", DENSITY, 0, MOTION},
                                  {"pxx", "Pxx", STRESS, 0, MOTION | FORCES},
                                  {"pyy", "Pyy", STRESS, 1, MOTION | FORCES},
                                  {"pzz", "Pzz", STRESS, 2, MOTION | FORCES},
                                  {"pxy", "Pxy", STRESS, 3, MOTION | FORCES},
                                  {"pxz", "Pxz", STRESS, 4, MOTION | FORCES},
                                  {"pyz", "Pyz", STRESS, 5, MOTION | FORCES},
                                  {0}};

/* `n` is a component, in the order of a virial. */
static double value_of(const md_state *md, int kind, int n) {
    const md_units *units = &md->sys.units;
    const double *kinetic = md->motion.kinetic, *virial = md->tally.virial;
    const double volume = md_box_volume(&md->sys.box), freedom = fmax(3.0 * md->counted - 3, 0);
    const double temp = md_temperature(&md->sys, md->counted, kinetic[0] + kinetic[1] + kinetic[2]);
    const double ke = 0.5 * freedom * units->boltzmann * temp;
    const double etail = md->pair.potential.tail_energy / volume, pe = md->tally.energy + etail;
    const double ptail = md->pair.potential.tail_virial / volume;
    const double pv = (2 * ke + virial[0] + virial[1] + virial[2]) / 3 + ptail;
    switch (kind) {
    case ATOMS: return (double)md->sys.natoms;
    case BUILDS: return (double)(n ? md->lists.dangerous_builds : md->lists.builds);
    case TEMP: return temp;
    case PRESS: return pv / volume * units->nktv2p;
    case STRESS:
        return (units->mvv2e * kinetic[n] + virial[n] + (n < 3 ? ptail : 0)) / volume *
               units->nktv2p;
    case PE: return pe;
    case KE: return ke;
    case ETOTAL: return pe + ke;
    case ENTHALPY: return pe + ke + pv;
    case ETAIL: return etail;
    case DENSITY: return units->mv2d * md->motion.mass / volume;
    default: return 0;
    }
}

double md_thermo_norm(const md_state *md) {
    const md_norm_rule norm = md->thermo.norm;
    const bool per_atom =
        norm == MD_NORM_BY_UNITS ? md->sys.units.style == MD_UNITS_LJ : norm == MD_NORM_YES;
    return per_atom && md->sys.natoms > 0 ? (double)md->sys.natoms : 1;
}

qn_status md_evaluate_keyword(void *state, const qn_keyword *keyword, double *value) {
    md_state *md = state;
    if (keyword->flags & FORCES && !md->sys.forces_current)
        return qn_fail(QN_BAD_INPUT, "%s is not current; put `run 0` first", keyword->name);
    if (!md->sys.forces_current) md->counted = md->sys.natoms;
    if (keyword->flags & VELOCITIES && !md->script.run.active) {
        QN_TRY(md_prepare_masses(&md->sys));
        QN_TRY(md_sum_motion(&md->sys, &md->motion));
    }
    *value = value_of(md, keyword->kind, keyword->which);
    if (keyword->flags & EXTENSIVE) *value /= md_thermo_norm(md);
    return QN_OK;
}
