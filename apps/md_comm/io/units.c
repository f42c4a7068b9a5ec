#include "io/io.h"

/* LAMMPS's constants, which are older than CODATA's. */
static const md_units unit_systems[] = {
    {MD_UNITS_LJ, "lj", 1, 1, 1, 1, 0, 0.005, 0.3},
    {MD_UNITS_METAL, "metal", 8.617343e-5, 1.0364269e-4, 1.6021765e6, 1 / 0.602214129, 1e3, 0.001,
     2},
    {MD_UNITS_REAL, "real", 0.0019872067, 48.88821291 * 48.88821291, 68568.415, 1 / 0.602214129,
     1e6, 1, 2},
    {MD_UNITS_SI, "si", 1.3806504e-23, 1, 1, 1, 1e-9, 1e-8, 0.001},
    {MD_UNITS_CGS, "cgs", 1.3806504e-16, 1, 1, 1, 1e-9, 1e-8, 0.1}};

void md_set_units(md_state *md, md_unit_style style) {
    md->sys.units = unit_systems[style];
    md->script.clock.dt = md->sys.units.dt;
    md->lists.rules.skin = md->sys.units.skin;
    md->timestep_given = false;
}
