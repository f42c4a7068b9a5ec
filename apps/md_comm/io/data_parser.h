/* Reads the text of a LAMMPS data file of atom style atomic. */
#ifndef MD_DATA_PARSER_H
#define MD_DATA_PARSER_H

#include <quern/route.h>
#include <quern/text.h>

#include "io/data_box.h"
#include "pair/pair.h"
#include "system/atoms.h"
#include "system/labels.h"

typedef struct {
    int i, j;
    md_coeffs coeffs;
} md_data_pair;

typedef struct {
    int64_t id;
    double v[3];
} md_data_velocity;

typedef struct {
    /* Set by the caller. `admit`, unless NULL, may refuse the number of atoms before any is read.
     */
    qn_status (*admit)(md_system *sys, double atoms);
    md_system *sys;
    const md_pairwise_style *style; /* without one, coefficients are only noted */

    int64_t total;
    int types;
    bool has_coefficients;
    md_data_box box;
    md_labels labels;
    char units[QN_NAME_LIMIT];      /* if the title names them, as write_data's does */
    double mass[MD_TYPE_LIMIT + 1]; /* 0 where not given */
    char pair_style[QN_NAME_LIMIT]; /* as a coefficient section's comment names it */

    /* Arrays that grow as rows arrive. A rank has only its share of the first two. */
    qn_parcels atoms, velocities; /* of md_atom, and of md_data_velocity */
    md_data_pair *pairs;
    int64_t pair_count;
} md_data;

/* A reader for qn_deck_read, into an md_data that the caller frees even on failure. */
qn_status md_parse_data(void *context, qn_text *text);

/* Local, once all rows of an ID are on one rank. Sorts the atoms by ID, gives them their
 * velocities, and refuses IDs that repeat or do not match. Among the faults of several ranks, that
 * with the least *order is the one that a single rank would have found. */
qn_status md_join_velocities(md_data *data, const char *name, int64_t *order);

/* The order of a fault that the `stage`-th pass over the IDs finds; the join has three. */
static inline int64_t md_fault_order(int stage, int64_t id) {
    return 2 * MD_COUNT_LIMIT * stage + id;
}

void md_data_free(md_data *data);

#endif
