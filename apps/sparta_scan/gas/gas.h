/* The gas as a deck describes it: species, mixtures of them, and the parameters of their
 * collisions. It is the same on every rank. */
#ifndef SPARTA_SCAN_GAS_GAS_H
#define SPARTA_SCAN_GAS_GAS_H

#include <quern/script/names.h>
#include <quern/text.h>

#include "gas/species.h"

enum { SPECIES_NAME_SIZE = 16, MIXTURE_LIMIT = 64, MODE_DOF_LIMIT = 1000 };

/* The two mixtures that always exist. */
enum { MIXTURE_ALL, MIXTURE_SPECIES };

/* In a mixture, NaN stands for a value that the deck has not set. */
typedef struct {
    double nrho, stream[3], temp, trot, tvib;
} gas_state;

typedef struct {
    char name[QN_NAME_LIMIT];
    gas_state state;
    int members, groups;
    int species[SPECIES_LIMIT], group[SPECIES_LIMIT]; /* for each member */
    double fraction[SPECIES_LIMIT];                   /* NaN: an equal part of the rest */
    char group_name[SPECIES_LIMIT + 1][QN_NAME_LIMIT];
} mixture;

typedef struct {
    int species_count, mixture_count;
    char species_name[SPECIES_LIMIT][SPECIES_NAME_SIZE];
    species_data species[SPECIES_LIMIT];
    mixture mixtures[MIXTURE_LIMIT];
    gas_state global;
    double fnum;

    /* From the collision model: whether there is one, and which modes it lets hold energy. */
    bool collides, rotate;
    vibration vibrate;
    gas_species_1d device; /* the species, as of gas_upload; the owner frees it */
} gas_description;

void gas_init(gas_description *gas);

/* Copies the species to the device, and refuses a kind of vibration that one of them cannot have.
 */
qn_status gas_upload(qn_exec *exec, gas_description *gas) QN_MUST_CHECK;

/* As in SPARTA, particles get internal energy only once there is a collision model. */
static inline gas_model gas_of(const gas_description *gas) {
    return (gas_model){.species = gas->device.ro,
                       .rotate = gas->collides && gas->rotate,
                       .vibrate = gas->collides ? gas->vibrate : VIBRATE_NO};
}

/* ---- Species ---- */

/* The species' index, or -1. */
int gas_find_species(const gas_description *gas, const char *name);

/* Adds a species to the gas and its two standing mixtures, unless it is invalid or already there.
 */
qn_status gas_add_species(gas_description *gas, const char *name,
                          const species_data *data) QN_MUST_CHECK;

/* Adds the named species from a species file, in the order of `names`. */
qn_status gas_read_species(gas_description *gas, qn_text *text, const char *const *names,
                           int count) QN_MUST_CHECK;

/* ---- Mixtures ---- */

/* The `mixture` command. Tells whether it had a `frac` with no species to apply it to. */
qn_status gas_edit_mixture(gas_description *gas, qn_args *args, bool *idle_fraction) QN_MUST_CHECK;

/* Takes a mixture's name, and gives its index. */
int gas_arg_mixture(const gas_description *gas, qn_args *args);

void mixture_add_member(mixture *mix, int species, const char *group);

/* The mixture's state, with the global values for those that it leaves open. */
gas_state mixture_state(const gas_description *gas, const mixture *mix);

/* Each member's fraction. A shortfall from 1 goes to the last. */
qn_status mixture_fractions(const mixture *mix, double fraction[SPECIES_LIMIT]) QN_MUST_CHECK;

/* Each species' group in the mixture, or -1. */
void mixture_groups(const mixture *mix, int8_t group_of[SPECIES_LIMIT]);

/* ---- Variable soft spheres ---- */

typedef struct {
    double diameter, omega, tref, alpha;
    double z_infinity, t_star, c1, c2;
} vss_row;

/* The rows of `species` species, the pair (i, j) at i * species + j. */
qn_status gas_read_vss(const gas_description *gas, qn_text *text, bool variable_relaxation,
                       vss_row *rows) QN_MUST_CHECK;

#endif
