/* This rank's atoms, as kernels see them and as records on the host.
 *
 * Owned atoms fill the first slots and ghosts those after them, both in the order of cells.h. A
 * slot may be a hole, of type and ID 0: it is at rest, far from everything, and has no mass.
 * Between runs an atom may be on any rank; a run begins by sending each to its owner. */
#ifndef MD_SYSTEM_ATOMS_H
#define MD_SYSTEM_ATOMS_H

#include "system/common.h"

#define MD_FAR 1e100 /* a hole's coordinates */

typedef struct {
    qn_i64_1d id;
    qn_f64_2d x, v, f; /* (slot, axis), with slots contiguous */
    qn_i32_2d image;
    qn_i32_1d type;
    qn_f64_1d type_mass; /* by type, after md_prepare_masses */
    qn_f64_1d mass;      /* of each sphere; without data in other atom styles */
} md_atom_arrays;

/* Zero for a hole. */
QN_INLINE double md_mass_of(const md_atom_arrays *atoms, int64_t i) {
    return atoms->mass.data ? qn_at(atoms->mass, i)
                            : qn_at(atoms->type_mass, qn_at(atoms->type, i));
}

/* The start of an atom's record. */
typedef struct {
    int64_t id;
    double x[3], v[3], f[3];
    int32_t image[3], type;
} md_atom;

QN_DECLARE_VIEWS(md, atom, md_atom);

/* An element of x, v or f. The compiler must know that slots are contiguous, or it would vectorise
 * with gathers. */
#define MD_AT(view, i, axis)                                                                       \
    (QN_PASS_CHECK ? &qn_at(view, i, axis) : &qn_at(view, 0, axis) + (i))[0]

#endif
