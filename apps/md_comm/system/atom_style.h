/* The fields that an atom style has beyond those of md_atom. They follow those in a record. */
#ifndef MD_SYSTEM_ATOM_STYLE_H
#define MD_SYSTEM_ATOM_STYLE_H

#include "system/atoms.h"
#include "system/labels.h"

typedef enum { MD_ATOMIC, MD_BONDED, MD_SPHERES } md_atom_style;
#define MD_ATOM_STYLE_NAMES "atomic|bond|sphere"

/* The fields "radius", "omega" and "torque". The field "mass" is in md_atom_arrays. */
typedef struct {
    qn_f64_1d radius;
    qn_f64_2d omega, torque;
} md_sphere_arrays;

/* The start of a sphere's record. */
typedef struct {
    md_atom atom;
    double radius, mass, omega[3], torque[3];
} md_sphere;

/* In two dimensions too. The density of a point is its mass. */
QN_INLINE double md_sphere_volume(double radius) {
    return radius > 0 ? 4 * M_PI / 3 * radius * radius * radius : 1;
}

enum { MD_BOND_LIMIT = 64 }; /* bonds of one atom */

/* Both atoms of a bond list it, and list it twice if it was given twice. In each row the entries in
 * use come first, and the others are 0. */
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
    md_labels labels;
    int64_t count; /* on all ranks */
    int far_reach; /* the distance that the far partners were found for; 0 without them */
} md_topology;

#if QN_PASS_HOST
/* The start of a bonded atom's record. Its row of partners follows, and then that of types. */
typedef struct {
    md_atom atom;
    int64_t molecule;
} md_bonded_atom;

/* A record's rows, which are borrowed. */
typedef struct {
    int64_t *partner;
    int32_t *type;
    int width, count; /* count is of the entries in use */
} md_bond_row;

/* Local. From a whole record. */
md_bond_row md_bonds_in(const md_system *sys, const void *record);

const char *md_atom_style_name(md_atom_style style);

/* Local. Adds the fields of the system's style, before any other that is in a record; and removes
 * them. Atoms that are then added as md_atom have no bonds, molecule or spin, and a diameter and
 * density of 1. */
qn_status md_add_style_fields(md_system *sys);
void md_remove_style_fields(md_system *sys);

/* Local, and for all ranks to call alike. Sets the width of the rows of bonds, which changes the
 * records' layout, and forgets the far partners. */
qn_status md_set_bond_width(md_system *sys, int width);

/* Refuses so many more entries in each atom's rows if the ranks cannot hold them. */
qn_status md_require_partner_room(md_system *sys, int64_t entries);

/* Local. A field of an atom's whole record, or NULL if there is none of that name. */
void *md_field_in(const md_system *sys, const void *record, const char *name);

/* Local. From a whole record. */
double md_record_mass(const md_system *sys, const md_atom *atom);

/* ---- far_partners.c ---- */

/* Before a run. Lists the partners that are from 2 to `distance` bonds away, which may be none.
 * Unless it has that list already, atoms may change their slots and ranks. */
qn_status md_find_far_partners(md_system *sys, int distance);

/* Local, and for all ranks to call whenever bonds change. Removes their fields. */
void md_forget_far_partners(md_system *sys);
#endif

#endif
