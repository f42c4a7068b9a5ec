/* pair_style snap: what its files share. */
#ifndef MD_SNAP_SNAP_H
#define MD_SNAP_SNAP_H

#include "pair/model.h"
#include "snap/gradients.h"

typedef struct {
    md_snap_files files;
    int32_t element_of[MD_TYPE_LIMIT + 1]; /* from 1; 0 for NULL */

    md_snap_tables tables;
    md_snap_atoms atoms;
    qn_i64_2d reactions; /* on each slot, in fixed point */
    qn_f64_2d virial;    /* half of each slot's */
    double unit;         /* of the latest forces' reactions */
} md_snap;

#if QN_PASS_HOST
/* forces.c: the engine, and the model's hook. */
extern const md_engine md_snap_engine;
qn_status md_snap_tally_each_atom(md_pair *pair, qn_f64_2d values);

/* Local. */
void md_snap_atoms_free(qn_exec *exec, md_snap_atoms *atoms);

/* direct.c: the model's hook. */
qn_status md_snap_direct_force(md_pair *pair, const md_atom *sample, md_direct *force);
#endif

#endif
