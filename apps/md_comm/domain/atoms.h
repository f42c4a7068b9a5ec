/* This rank's atoms, as one device array for each property.
 *
 * Owned atoms fill the first slots and ghosts those after them, both in the order of cells.h. A
 * slot may be a hole, of type 0: it is at rest, far from everything, and has no mass. Between runs
 * an atom may be on any rank; a run begins by sending each to its owner. */
#ifndef MD_ATOMS_H
#define MD_ATOMS_H

#include <quern/items.h>

#include "common.h"

#define MD_FAR 1e100 /* a hole's coordinates */

typedef struct {
    qn_f64_2d x, v; /* (slot, axis), with slots contiguous */
    qn_i32_2d image;
    qn_i64_1d id;
    qn_i32_1d type;
} md_properties;

/* One atom, for the commands that work on the host. */
typedef struct {
    int64_t id;
    double x[3], v[3], f[3];
    int32_t image[3], type;
} md_atom;

QN_DECLARE_VIEWS(md, atom, md_atom);

typedef struct {
    int64_t total;     /* on all ranks */
    int64_t counted;   /* the total for the degrees of freedom: lost atoms stay in it for a run */
    int64_t count;     /* owned here, without holes */
    int64_t slots;     /* owned here, with holes */
    int64_t all_slots; /* and with ghosts */
    md_properties now;
    md_properties spare; /* where a sort, or a step that also reads positions, writes */
    qn_f64_2d f;

    /* Pinned: the slots that output asks for, and what is in them. */
    qn_i32_1d staged_slots;
    qn_i64_1d staged_ids;
    md_atom_1d staged;
} md_atoms;

/* All local. */
qn_status md_atoms_create(md_state *md);
void md_atoms_clear(md_state *md);

/* Makes room for `owned` slots in all arrays, and for `all` in those that ghosts have. */
qn_status md_atoms_reserve(md_state *md, int64_t owned, int64_t all);

/* The atoms in some owned slots, or in all, as a new host view that the caller frees. */
qn_status md_atoms_read(md_state *md, qn_span slots, md_atom_1d *atoms);
qn_status md_atoms_read_all(md_state *md, md_atom_1d *atoms);

/* Collective. Each rank adds any of the new atoms, or any of all the atoms. */
qn_status md_atoms_add(md_state *md, const md_atom *atoms, int64_t count);
qn_status md_atoms_replace(md_state *md, const md_atom *atoms, int64_t count);

/* Local. The owned atoms for output, as md_atom records, until they next change slots. */
qn_items md_atom_items(md_state *md);

/* Collective. 0 if there are no atoms. */
qn_status md_largest_id(md_state *md, int64_t *id);

/* Collective. Refuses a system of this many more atoms if the ranks cannot hold it. */
qn_status md_require_room(md_state *md, double atoms);

/* For qsort. */
static inline int md_compare_ids(const void *a, const void *b) {
    const int64_t first = ((const md_atom *)a)->id, second = ((const md_atom *)b)->id;
    return (first > second) - (first < second);
}

#endif
