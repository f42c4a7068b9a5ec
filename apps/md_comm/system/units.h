/* LAMMPS's systems of units. */
#ifndef MD_SYSTEM_UNITS_H
#define MD_SYSTEM_UNITS_H

typedef enum {
    MD_UNITS_LJ,
    MD_UNITS_METAL,
    MD_UNITS_REAL,
    MD_UNITS_SI,
    MD_UNITS_CGS
} md_unit_style;
#define MD_UNIT_NAMES "lj|metal|real|si|cgs"

typedef struct {
    md_unit_style style;
    const char *name;
    double boltzmann;
    double mvv2e, nktv2p, mv2d; /* m v^2 to energy, energy / volume to pressure, and to density */
    double nanosecond;          /* in the unit of time; 0 if that is reduced */
    double dt, skin;            /* defaults */
} md_units;

#endif
