/* pair_style snap: what its files share. */
#ifndef MD_SNAP_SNAP_H
#define MD_SNAP_SNAP_H

#include "pair/model.h"
#include "snap/tables.h"

/* What a step knows of each owned atom and of the neighbours within its cutoff. Arrays have whole
 * blocks of atoms; those of rank 4 are (block, item, part, atom in the block). */
enum { MD_SNAP_BLOCK = 32 };
#define MD_IN_BLOCK(view, i, item, part)                                                           \
    qn_at(view, (uint64_t)(i) / MD_SNAP_BLOCK, item, part, (uint64_t)(i) % MD_SNAP_BLOCK)

/* Atoms that are as close as this have no direction, and do not see each other. */
#define MD_SNAP_LEAST_R2 1e-20

enum { MD_NEAR_SLOT, MD_NEAR_ELEMENT };
enum { MD_COMPONENT_VALUE, MD_COMPONENT_SLOPE };

typedef struct {
    qn_i32_1d element, count;
    qn_f64_1d energy;
    qn_i32_4d neighbor;
    qn_f64_4d vector;    /* a neighbour's offset, and then the energy's gradient by that */
    qn_f64_4d component; /* of a quadratic potential's bispectrum */
} md_snap_atoms;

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
/* gradients.c. Local. From the offsets of so many atoms, finds their energies and gradients. */
qn_status md_find_snap_gradients(qn_exec *exec, const md_snap *snap, int64_t atoms);

/* forces.c: the engine, and the model's hook. */
extern const md_engine md_snap_engine;
qn_status md_snap_tally_each_atom(md_pair *pair, qn_f64_2d values);

/* Local. */
void md_snap_atoms_free(qn_exec *exec, md_snap_atoms *atoms);

/* direct.c: the model's hook. */
qn_status md_snap_direct_force(md_pair *pair, const md_atom *sample, md_direct *force);
#endif

#endif
