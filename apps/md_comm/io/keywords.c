/* LAMMPS's thermo keywords, beyond those of the clock and the box. */
#include <stdio.h>

#include "computes/tallied.h"
#include "io/io.h"

enum { ATOMS, BONDS, BUILDS, SPACING, TEMP, PRESS, ENERGY, DENSITY, FORCE, ZERO };

/* The terms of an energy. */
enum { KE = 1, PE = 2, PV = 4, COUPLED = 8, PAIR = 16, TAIL = 32, BOND = 64 };

/* What a value needs, and how it is printed. */
enum {
    INTEGER = QN_KEYWORD_INTEGER,
    BOX = QN_KEYWORD_NEEDS_BOX,
    TALLY = QN_KEYWORD_OWN_FLAG,
    EXTENSIVE = 2 * QN_KEYWORD_OWN_FLAG,
    POTENTIAL = TALLY | EXTENSIVE
};

const qn_keyword md_keywords[] = {
    {"atoms", "Atoms", ATOMS, 0, INTEGER},
    {"bonds", "Bonds", BONDS, 0, INTEGER},
    {"nbuild", "Nbuild", BUILDS, 0, INTEGER},
    {"ndanger", "Ndanger", BUILDS, 1, INTEGER},
    {"xlat", "Xlat", SPACING, 0, 0},
    {"ylat", "Ylat", SPACING, 1, 0},
    {"zlat", "Zlat", SPACING, 2, 0},
    {"temp", "Temp", TEMP, 0, BOX},
    {"press", "Press", PRESS, 0, BOX | TALLY},
    {"pe", "PotEng", ENERGY, PE, POTENTIAL},
    {"ke", "KinEng", ENERGY, KE, BOX | EXTENSIVE},
    {"etotal", "TotEng", ENERGY, KE | PE, BOX | POTENTIAL},
    {"enthalpy", "Enthalpy", ENERGY, KE | PE | PV, BOX | POTENTIAL},
    {"ecouple", "Ecouple", ENERGY, COUPLED, EXTENSIVE},
    {"econserve", "Econserve", ENERGY, KE | PE | COUPLED, BOX | POTENTIAL},
    {"epair", "E_pair", ENERGY, PAIR | TAIL, POTENTIAL},
    {"evdwl", "E_vdwl", ENERGY, PAIR | TAIL, POTENTIAL},
    {"etail", "E_tail", ENERGY, TAIL, POTENTIAL},
    {"emol", "E_mol", ENERGY, BOND, EXTENSIVE},
    {"ebond", "E_bond", ENERGY, BOND, EXTENSIVE},
    {"ecoul", "E_coul", ZERO, 0, 0},
    {"elong", "E_long", ZERO, 0, 0},
    {"eangle", "E_angle", ZERO, 0, 0},
    {"edihed", "E_dihed", ZERO, 0, 0},
    {"eimp", "E_impro", ZERO, 0, 0},
    {"density", "Density", DENSITY, 0, BOX},
    {"fnorm", "Fnorm", FORCE, 0, BOX | TALLY},
    {"fmax", "Fmax", FORCE, 1, BOX | TALLY},
    {"pxx", "Pxx", PRESS, 1, BOX | TALLY},
    {"pyy", "Pyy", PRESS, 2, BOX | TALLY},
    {"pzz", "Pzz", PRESS, 3, BOX | TALLY},
    {"pxy", "Pxy", PRESS, 4, BOX | TALLY},
    {"pxz", "Pxz", PRESS, 5, BOX | TALLY},
    {"pyz", "Pyz", PRESS, 6, BOX | TALLY},
    {0}};

/* The scalar, or with an index from 1 a component. */
static qn_status compute_value(md_state *md, const char *id, int index, double *value) {
    qn_reference wanted = {.kind = 'c', .index = index};
    snprintf(wanted.name, sizeof wanted.name, "%s", id);
    snprintf(wanted.text, sizeof wanted.text, "c_%s", id);
    return qn_reference_value(&md->script, &wanted, value);
}

static qn_status add_up_energy(md_state *md, const qn_keyword *keyword, double *sum) {
    const md_system *sys = &md->sys;
    const int terms = keyword->which;
    double pe = 0, pressure = 0, coupled = 0;
    md_reading motion = {0};
    if (terms & KE) QN_TRY(md_recall_temperature(&md->context, md->thermo.temperature, &motion));
    if (terms & PE) QN_TRY(compute_value(md, MD_THERMO_PE, 0, &pe));
    if (terms & PV) QN_TRY(compute_value(md, md->thermo.pressure, 0, &pressure));
    if (terms & COUPLED) QN_TRY(md_sum_fix_scalars(&md->context, MD_COUPLES, &coupled));
    *sum = pe + 0.5 * motion.freedom * sys->units.boltzmann * motion.value + coupled;
    if (terms & PV) *sum += pressure * md_box_volume(&sys->box) / sys->units.nktv2p;
    if (terms & PAIR) *sum += md->tally.energy;
    if (terms & TAIL) *sum += md->pair.potential.tail_energy / md_box_volume(&sys->box);
    if (!(terms & BOND) || sys->bonds.count == 0) return QN_OK;
    *sum += md->tally.bond_energy;
    return md_require_tally(&md->context, keyword->name);
}

static qn_status find_density(md_state *md, double *density) {
    md_motion motion;
    QN_TRY(md_need_masses(&md->context));
    QN_TRY(md_sum_motion(&md->sys, &motion));
    *density = md->sys.units.mv2d * motion.mass / md_box_volume(&md->sys.box);
    return QN_OK;
}

static qn_status find_force(md_state *md, bool largest, double *size) {
    md_force_sums forces;
    QN_TRY(md_sum_forces(&md->sys, 0, &forces));
    *size = largest ? forces.largest : sqrt(forces.squares);
    return QN_OK;
}

static qn_status value_of(md_state *md, const qn_keyword *keyword, double *value) {
    const int which = keyword->which;
    switch (keyword->kind) {
    case ATOMS: *value = (double)md->sys.natoms; return QN_OK;
    case BONDS: *value = (double)md->sys.bonds.count; return QN_OK;
    case BUILDS:
        *value = (double)(which ? md->lists.dangerous_builds : md->lists.builds);
        return QN_OK;
    case SPACING: *value = md->script.lattice_spacing[which]; return QN_OK;
    case TEMP: return compute_value(md, md->thermo.temperature, 0, value);
    case PRESS: return compute_value(md, md->thermo.pressure, which, value);
    case ENERGY: return add_up_energy(md, keyword, value);
    case DENSITY: return find_density(md, value);
    case FORCE: return find_force(md, which, value);
    default: *value = 0; return QN_OK;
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
    if (keyword->flags & TALLY) QN_TRY(md_require_tally(&md->context, keyword->name));
    QN_TRY(value_of(md, keyword, value));
    if (keyword->flags & EXTENSIVE) *value /= md_thermo_norm(md);
    return QN_OK;
}
