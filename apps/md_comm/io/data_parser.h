/* Reads the text of a LAMMPS data file. */
#ifndef MD_DATA_PARSER_H
#define MD_DATA_PARSER_H

#include <quern/route.h>
#include <quern/text.h>

#include "bond/potential.h"
#include "io/data_box.h"
#include "pair/pair.h"
#include "system/topology.h"

typedef struct {
    int i, j;
    md_coeffs coeffs;
} md_data_pair;

typedef struct {
    int64_t id;
    double v[3], omega[3]; /* only spheres' rows have room for the second */
} md_data_velocity;

typedef struct {
    /* Set by the caller. `admit`, unless NULL, may refuse the number of atoms before any is read.
     */
    qn_status (*admit)(md_system *sys, double atoms);
    md_system *sys;
    const md_pairwise_style *style; /* without one, coefficients are only noted */
    md_bond_style bond_style;       /* likewise */
    md_atom_style atom_style;

    int64_t total, total_bonds;
    int types, bond_types;
    bool has_coefficients, has_bond_coefficients;
    md_data_box box;
    md_labels labels, bond_labels;
    char units[QN_NAME_LIMIT];      /* if the title names them, as write_data's does */
    double mass[MD_TYPE_LIMIT + 1]; /* 0 where not given */
    md_bond_coeffs bond_coeffs[MD_TYPE_LIMIT + 1];
    char pair_hint[QN_NAME_LIMIT], bond_hint[QN_NAME_LIMIT]; /* the styles that comments name */

    /* Arrays that grow as rows arrive. A rank has only its share of the first three. */
    qn_parcels atoms;             /* of md_atom, md_bonded_atom or md_sphere */
    qn_parcels velocities, bonds; /* of md_data_velocity, and of two md_link for each bond */
    qn_parcels pairs;             /* of md_data_pair */
} md_data;

/* A reader for qn_deck_read, into an md_data that the caller frees even on failure. */
qn_status md_parse_data(void *context, qn_text *text);

/* Local, once all rows of an ID are on one rank. Sorts the atoms by ID, gives them their
 * velocities, and refuses IDs that repeat or do not match. Among the faults of several ranks, that
 * with the least *order is the one that a single rank would have found. */
qn_status md_join_velocities(md_data *data, const char *name, int64_t *order);

/* The order of a fault that the `stage`-th pass over the IDs finds; the join has the first few. */
enum { MD_JOIN_STAGES = 3 };
static inline int64_t md_fault_order(int stage, int64_t id) {
    return 2 * MD_COUNT_LIMIT * stage + id;
}

static inline void *md_data_row(const qn_parcels *rows, int64_t n) {
    return (char *)rows->items + n * rows->item_bytes;
}

void md_data_free(md_data *data);

#endif
