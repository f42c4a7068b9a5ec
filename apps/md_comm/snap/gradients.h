/* Each atom's SNAP energy, and its gradient by the offset of each neighbour. */
#ifndef MD_SNAP_GRADIENTS_H
#define MD_SNAP_GRADIENTS_H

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

#if QN_PASS_HOST
/* Local. From the elements, counts, neighbours and offsets of the first `count` atoms. */
qn_status md_find_snap_gradients(qn_exec *exec, const md_snap_tables *tables,
                                 const md_snap_atoms *atoms, int64_t count);
#endif

#endif
