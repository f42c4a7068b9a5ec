/* Reads the text of a LAMMPS data file of atom style atomic. */
#ifndef MD_DATA_PARSER_H
#define MD_DATA_PARSER_H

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
    /* Set by the caller. Only atoms whose ID is `rank` modulo `ranks` are kept. `admit`, unless
     * NULL, may refuse the number of atoms before any is read. */
    int rank, ranks;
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

    /* Arrays that grow as rows arrive. Of `moving`, only IDs and velocities are set. */
    md_atom *atoms, *moving;
    md_data_pair *pairs;
    int64_t atom_count, moving_count, pair_count;
} md_data;

/* A reader for qn_deck_read, into an md_data that the caller frees even on failure. */
qn_status md_parse_data(void *context, qn_text *text);

/* Local. Gives the atoms kept their velocities, and refuses IDs that repeat or do not match. */
qn_status md_join_velocities(md_data *data, const char *name);

void md_data_free(md_data *data);

#endif
