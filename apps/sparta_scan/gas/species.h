/* Species as kernels see them. */
#ifndef SPARTA_SCAN_GAS_SPECIES_H
#define SPARTA_SCAN_GAS_SPECIES_H

#include <quern/kernel.h>
#include <quern/view.h>

#define SP_BOLTZMANN 1.380649e-23
#define SP_ATOMIC_MASS 1.66053906660e-27
#define SP_PI 3.14159265358979323846

enum { SP_SPECIES_LIMIT = 64 };

typedef struct {
    double mass;
    double rot_chance, vib_chance; /* that a collision relaxes the mode */
    double vib_temp;
    int32_t rot_dof, vib_dof;

    /* From the collision model. */
    double omega, z_infinity, t_star, c1, c2;
    int32_t group;
} sp_species_data;

QN_DECLARE_VIEWS(sp, species, sp_species_data);

typedef enum { SP_VIBRATE_NO, SP_VIBRATE_SMOOTH, SP_VIBRATE_DISCRETE } sp_vibration;

/* The species, and which of their internal modes hold energy. */
typedef struct {
    sp_const_species_1d species;
    bool rotate;
    sp_vibration vibrate;
} sp_gas_model;

/* The degrees of freedom that hold energy. */
QN_INLINE int sp_rotation_dof(const sp_gas_model *gas, const sp_species_data *kind) {
    return gas->rotate ? kind->rot_dof : 0;
}

QN_INLINE int sp_vibration_dof(const sp_gas_model *gas, const sp_species_data *kind) {
    return gas->vibrate ? kind->vib_dof : 0;
}

/* A particle, but for its id and its place. */
typedef struct {
    double v[3], erot, evib;
    int32_t species;
} sp_molecule;

#endif
