/* Atoms as the separate host arrays that HDF5 files hold. All local. */
#ifndef MD_ARRAYS_H
#define MD_ARRAYS_H

#include "domain/atoms.h"

typedef struct {
    int64_t count;
    int64_t *id;
    double *x, *v;  /* [count, 3] */
    int32_t *image; /* [count, 3] */
    int32_t *type;
} md_arrays;

/* The caller frees the arrays. The first leaves them unset; the second fills in this rank's atoms.
 */
qn_status md_arrays_create(md_state *md, int64_t count, md_arrays *arrays);
qn_status md_arrays_of_atoms(md_state *md, md_arrays *arrays);
void md_arrays_free(md_state *md, md_arrays *arrays);

/* With no force. */
md_atom md_atom_at(const md_arrays *arrays, int64_t n);

#endif
