/* Trajectories in the H5MD 1.1 format, as MDAnalysis reads it: a fixed number of atoms in a
 * box, in id order under /particles. Both functions are writes in the sense of file.h. */
#ifndef QUERN_H5MD_H
#define QUERN_H5MD_H

#include <quern/items.h>

QN_BEGIN_C

/* Units as H5MD spells them: "ps", "Angstrom", "Angstrom ps-1". NULL leaves a unit out. */
typedef struct {
    const char *time, *length, *velocity, *force;
} qn_h5md_units;

/* This rank's atoms, in host memory and in any order. */
typedef struct {
    int64_t step;
    double time;
    double edges[3];
    bool bounded[3]; /* true for an axis that is not periodic */
    qn_h5md_units units;

    int64_t atoms;
    const int64_t *id;
    const double *position; /* [atoms, 3] */

    /* Optional: left out if NULL on every rank. All frames must have the same ones. */
    const double *velocity, *force; /* [atoms, 3] */
    const int32_t *image;           /* [atoms, 3] */
    const int32_t *species;         /* [atoms]; stored once, with the first frame */

    /* In place of all the arrays, the atoms may be items, with these members at these offsets. An
     * offset of zero leaves an optional one out. */
    const qn_items *items;
    struct {
        size_t position, velocity, force, image, species;
    } offset;

    const char *group; /* under /particles, of under 32 bytes; NULL for "trajectory" */
} qn_h5md_frame;

/* Writes group /h5md, which names the program. */
qn_status qn_h5md_begin(qn_file *file, const char *creator, const char *version);

/* Steps must increase from frame to frame of a group. Groups are written one after another. */
qn_status qn_h5md_append(qn_file *file, const qn_h5md_frame *frame);

QN_END_C

#endif
