/* The fields that an atom style has beyond those of md_atom. They follow those in a record. */
#ifndef MD_SYSTEM_ATOM_STYLE_H
#define MD_SYSTEM_ATOM_STYLE_H

#include "system/atoms.h"

typedef enum { MD_ATOMIC, MD_BONDED, MD_SPHERES } md_atom_style;
#define MD_ATOM_STYLE_NAMES "atomic|bond|sphere"

/* The fields "radius", "omega" and "torque". The field "mass" is in md_atom_arrays. */
typedef struct {
    qn_f64_1d radius;
    qn_f64_2d omega, torque;
} md_sphere_arrays;

/* Both atoms of a bond list it. In each row the entries in use come first, and the others are 0. */
typedef struct {
    qn_i64_1d molecule;
    qn_i64_2d partner; /* (slot, n): the field "bond_partner", of IDs */
    qn_i32_2d type;    /* "bond_type" */

    /* Without data unless md_find_far_partners has made them: the atoms whose shortest path from
     * this one has 2 or 3 bonds, and that number. */
    qn_i64_2d far_partner;
    qn_i32_2d far_distance;
} md_bond_arrays;

typedef struct {
    md_bond_arrays arrays;
    int types;
    int64_t count; /* on all ranks */
} md_topology;

#if QN_PASS_HOST
/* Local. Adds the fields of the system's style, once there is a box; and removes them. */
qn_status md_add_style_fields(md_system *sys, int bonds_an_atom);
void md_remove_style_fields(md_system *sys);

/* Local. A field of an atom's whole record, or NULL if there is none of that name. */
void *md_field_in(const md_system *sys, const void *record, const char *name);

/* Local. From a whole record. */
double md_record_mass(const md_system *sys, const md_atom *atom);

/* Before a run. Lists the partners that are from 2 to `distance` bonds away, which may be none. */
qn_status md_find_far_partners(md_system *sys, int distance);
#endif

#endif
