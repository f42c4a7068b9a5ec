/* EAM potential files: DYNAMO's funcfl (one element) and setfl (an alloy), and the
 * Finnis-Sinclair form of setfl, whose densities depend on both elements. */
#ifndef MD_EAM_FILE_H
#define MD_EAM_FILE_H

#include <quern/text.h>

#include "system/common.h"

enum { MD_ELEMENT_LIMIT = 32, MD_POINT_LIMIT = 1000000 };

typedef struct {
    char name[QN_NAME_LIMIT];
    double mass;
    double *embedding;

    /* What this element adds to the density at an atom of each element (Finnis-Sinclair), or else,
     * in density[0], at any atom. */
    double *density[MD_ELEMENT_LIMIT];

    /* funcfl: pair[0] is the effective charge. setfl: r times the energy, with each element up to
     * this one. */
    double *pair[MD_ELEMENT_LIMIT];
} md_element;

/* All zeros is an empty file. Functions are tabulated from zero. A point that is not finite, as
 * 1/r leaves at the origin, is NaN, so that it spoils any run that reaches it. */
typedef struct {
    char units[QN_NAME_LIMIT]; /* as the first line names them, or "" */
    int rho_points, r_points;
    double rho_step, r_step, cutoff;
    int elements;
    md_element element[MD_ELEMENT_LIMIT];
} md_eam_file;

/* A reader for qn_deck_read, into QN_NAME_LIMIT bytes: the units that a line names, or "". */
qn_status md_read_units(void *context, qn_text *text);

/* Readers for qn_deck_read, into an empty md_eam_file, which the caller frees even on failure. */
qn_status md_read_funcfl(void *context, qn_text *text);
qn_status md_read_setfl(void *context, qn_text *text);
qn_status md_read_finnis_sinclair(void *context, qn_text *text);
void md_eam_file_free(md_eam_file *file);

#endif
