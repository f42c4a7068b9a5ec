/* The gas as a deck describes it: species, mixtures of them, and the parameters of their
 * collisions. It is the same on every rank. */
#ifndef SPARTA_SCAN_GAS_GAS_H
#define SPARTA_SCAN_GAS_GAS_H

#include <quern/script/names.h>
#include <quern/text.h>

#include "gas/species.h"

enum { SP_SPECIES_NAME_SIZE = 16, SP_MIXTURE_LIMIT = 64, SP_MODE_DOF_LIMIT = 1000 };

/* The two mixtures that always exist. */
enum { SP_MIXTURE_ALL, SP_MIXTURE_SPECIES };

/* In a mixture, NaN stands for a value that the deck has not set. */
typedef struct {
    double nrho, stream[3], temp, trot, tvib;
} sp_gas_state;

typedef struct {
    char name[QN_NAME_LIMIT];
    sp_gas_state state;
    int members, groups;
    int species[SP_SPECIES_LIMIT], group[SP_SPECIES_LIMIT]; /* for each member */
    double fraction[SP_SPECIES_LIMIT];                      /* NaN: an equal part of the rest */
    char group_name[SP_SPECIES_LIMIT + 1][QN_NAME_LIMIT];
} sp_mixture;

typedef struct {
    int species_count, mixture_count;
    char species_name[SP_SPECIES_LIMIT][SP_SPECIES_NAME_SIZE];
    sp_species_data species[SP_SPECIES_LIMIT];
    sp_mixture mixtures[SP_MIXTURE_LIMIT];
    sp_gas_state global;
    double fnum;

    /* From the collision model: whether there is one, and which modes it lets hold energy. */
    bool collides, rotate;
    sp_vibration vibrate;
    sp_species_1d device; /* the species, as of sp_gas_upload; the owner frees it */
} sp_gas_description;

void sp_gas_init(sp_gas_description *gas);

/* Copies the species to the device, and refuses a kind of vibration that one of them cannot have.
 */
qn_status sp_gas_upload(qn_exec *exec, sp_gas_description *gas) QN_MUST_CHECK;

/* As in SPARTA, particles get internal energy only once there is a collision model. */
static inline sp_gas_model sp_gas_of(const sp_gas_description *gas) {
    return (sp_gas_model){.species = gas->device.ro,
                          .rotate = gas->collides && gas->rotate,
                          .vibrate = gas->collides ? gas->vibrate : SP_VIBRATE_NO};
}

/* ---- Species ---- */

/* At least 1e-40 kg. */
double sp_gas_heaviest_mass(const sp_gas_description *gas);

/* The species' index, or -1. */
int sp_gas_find_species(const sp_gas_description *gas, const char *name);

/* Adds a species to the gas and its two standing mixtures, unless it is invalid or already there.
 */
qn_status sp_gas_add_species(sp_gas_description *gas, const char *name,
                             const sp_species_data *data) QN_MUST_CHECK;

/* Adds the named species from a species file, in the order of `names`. */
qn_status sp_gas_read_species(sp_gas_description *gas, qn_text *text, const char *const *names,
                              int count) QN_MUST_CHECK;

/* ---- Mixtures ---- */

/* The `mixture` command. Tells whether it had a `frac` with no species to apply it to. */
qn_status sp_gas_edit_mixture(sp_gas_description *gas, qn_args *args,
                              bool *idle_fraction) QN_MUST_CHECK;

/* Takes a mixture's name, and gives its index. */
int sp_gas_arg_mixture(const sp_gas_description *gas, qn_args *args);

void sp_mixture_add_member(sp_mixture *mix, int species, const char *group);

/* The mixture's state, with the global values for those that it leaves open. */
sp_gas_state sp_mixture_state(const sp_gas_description *gas, const sp_mixture *mix);

/* Each member's fraction. A shortfall from 1 goes to the last. */
qn_status sp_mixture_fractions(const sp_mixture *mix,
                               double fraction[SP_SPECIES_LIMIT]) QN_MUST_CHECK;

/* Each species' group in the mixture, or -1. */
void sp_mixture_groups(const sp_mixture *mix, int8_t group_of[SP_SPECIES_LIMIT]);

/* ---- Variable soft spheres ---- */

typedef struct {
    double diameter, omega, tref, alpha;
    double z_infinity, t_star, c1, c2;
} sp_vss_row;

/* The rows of `species` species, the pair (i, j) at i * species + j. */
qn_status sp_gas_read_vss(const sp_gas_description *gas, qn_text *text, bool variable_relaxation,
                          sp_vss_row *rows) QN_MUST_CHECK;

#endif
