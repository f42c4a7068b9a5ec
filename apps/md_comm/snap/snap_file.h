/* The two files of a SNAP potential: its coefficients, and the parameters of its descriptors. */
#ifndef MD_SNAP_SNAP_FILE_H
#define MD_SNAP_SNAP_FILE_H

#include "pair/eam_file.h"

/* The bispectrum has this many components at the largest twojmax. */
enum { MD_TWOJMAX_LIMIT = 14, MD_COMPONENT_LIMIT = 204 };

typedef struct {
    double rcutfac, rfac0, rmin0;
    int twojmax;
    bool switched, bzero, quadratic;
} md_snap_parameters;

typedef struct {
    char name[QN_NAME_LIMIT];
    double radius, weight;

    /* A constant, one for each component, and perhaps the upper triangle of a quadratic form. */
    double *coeffs;
} md_snap_element;

/* All zeros is empty. */
typedef struct {
    md_snap_parameters parameters;
    int elements, coeffs;
    md_snap_element element[MD_ELEMENT_LIMIT];
} md_snap_files;

/* Readers for qn_deck_read, into an md_snap_files that the caller frees even on failure. The
 * coefficients come first, and the parameters must suit them. */
qn_status md_read_snap_coeffs(void *context, qn_text *text);
qn_status md_read_snap_parameters(void *context, qn_text *text);
void md_snap_files_free(md_snap_files *files);

#endif
