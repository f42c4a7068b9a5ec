/* The system: its units, box, atom types and atoms. The layers above work on it. */
#ifndef MD_SYSTEM_SYSTEM_H
#define MD_SYSTEM_SYSTEM_H

#include <quern/script.h>

#include "system/atom_style.h"
#include "system/box.h"
#include "system/labels.h"
#include "system/units.h"

/* The rows of the timing breakdown. */
typedef enum { MD_PAIR, MD_BOND, MD_NEIGH, MD_COMM, MD_OUTPUT, MD_MODIFY, MD_SECTIONS } md_section;

struct md_system {
    qn_app *app;
    qn_exec *exec;
    qn_comm *comm;
    qn_script *script; /* for its clock, its box and its stopwatch */

    md_units units;
    md_box box;
    int processors[3]; /* the grid that the deck wants; 0 is chosen */

    int types; /* 0 until there is a box */
    double mass[MD_TYPE_LIMIT + 1];
    md_labels labels;

    qn_columns set; /* its counts are of slots, holes included */
    md_atom_arrays atoms;
    md_atom_style style;
    md_sphere_arrays spheres;
    md_topology bonds;
    int64_t natoms, nlocal; /* on all ranks and on this one, without holes */
    bool forces_current;    /* neither atoms nor potential have changed since the last run */
};

/* Both local. The system borrows the script, and must stay where it is. */
qn_status md_system_create(qn_script *script, md_system *sys);
void md_system_destroy(md_system *sys);

/* Local. Charges the time since the last lap to a row of the timing breakdown. */
static inline void md_lap(const md_system *sys, md_section section) {
    qn_stopwatch_lap(&sys->script->run.watch, (int)section);
}

/* Local. No box yet: three periodic dimensions, and any grid of ranks. */
void md_reset_box(md_system *sys);

/* Makes the box, or moves its walls, and divides it among the ranks. */
qn_status md_set_box(md_system *sys, int types, const double lo[3], const double hi[3]);

/* Local. Refuses masses that are not set, and copies them to the device. */
qn_status md_prepare_masses(md_system *sys);

/* Refuses a system of this many more atoms if the ranks cannot hold it. */
qn_status md_require_room(md_system *sys, double atoms);

/* Each rank adds any of the new atoms, as records of `bytes` bytes and with no holes. */
qn_status md_add_atoms(md_system *sys, const void *records, int64_t count, int64_t bytes);

/* owners.c. The same for atoms in the box, which go to the ranks whose subdomains hold them; and
 * for those that the system has. They travel MD_PIECE from each rank at a time. */
enum { MD_PIECE = 1 << 15 };
qn_status md_add_atoms_to_owners(md_system *sys, const void *records, int64_t count, int64_t bytes);
qn_status md_send_atoms_to_owners(md_system *sys);

/* Local. Removes all atoms. */
void md_clear_atoms(md_system *sys);

/* Local. The owned atoms without the holes, as new records that the caller frees. */
qn_status md_mirror_atoms(md_system *sys, qn_records *atoms);

static inline md_atom *md_atom_at(qn_records atoms, int64_t n) {
    return (md_atom *)qn_record(atoms, n);
}

/* Sets the counts, after atoms without holes have been appended to the set. */
void md_count_atoms(md_system *sys);

/* 0 if there are no atoms. */
qn_status md_largest_id(md_system *sys, int64_t *id);

/* Local. QN_CHECK_FAILED, naming the atom and the step. */
qn_status md_fail_not_finite(const md_system *sys, int64_t id);

#endif
