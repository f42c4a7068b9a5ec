/* What the commands that edit atoms share. They work on records on the host, as a deck calls them
 * seldom. The readers are local, and in the manner of args.h. */
#ifndef MD_COMMANDS_EDIT_H
#define MD_COMMANDS_EDIT_H

#include "commands/commands.h"

/* The atoms of a group that are in a region, and whose field of whole numbers is in a range. */
typedef struct {
    int group;
    const qn_region *region; /* NULL for anywhere */
    const char *field;       /* NULL for any */
    qn_span range;
} md_selection;

/* Local. As md_mirror_atoms, with the selected atoms first; `selected` borrows those. */
qn_status md_mirror_selection(md_system *sys, const md_selection *selection, qn_records *atoms,
                              qn_records *selected);

/* Local. Exchanges two records. */
void md_swap_atoms(qn_records atoms, int64_t a, int64_t b);

/* These become the rank's atoms. The second is for atoms that have moved: it wraps them into the
 * box, sends them to their owners, and lets shrink-wrapped faces follow. */
qn_status md_replace_atoms(md_system *sys, qn_records atoms);
qn_status md_replace_moved_atoms(md_system *sys, qn_records atoms);

/* Local. A new view on the host, which the caller frees. */
qn_status md_copy_ids(const md_system *sys, qn_records atoms, qn_i64_1d *ids);

/* Takes `lattice` or `box`, and gives what lengths along each axis are multiplied by. */
const double *md_arg_units(const md_state *md, qn_args *args);

/* Collective. Takes a number, or v_NAME for a variable's value now. */
qn_status md_arg_value(md_state *md, qn_args *args, const char *what, double *value);

/* A component that is linear in a coordinate between two ends, and constant beyond them. */
typedef struct {
    int axis, along;
    double value[2], end[2];
} md_ramp;

md_ramp md_arg_ramp(qn_args *args, const char *components);
double md_ramp_at(const md_ramp *ramp, const double unit[3], const double x[3]);

#endif
