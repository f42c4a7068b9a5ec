/* The box in a data file's header: by its bounds and tilts, or by its edge vectors. All local. */
#ifndef MD_DATA_BOX_H
#define MD_DATA_BOX_H

#include <quern/text.h>

#include "system/atom_style.h"

typedef struct {
    double lo[3], hi[3];
    double edges[9]; /* as rows; once the box is complete, of length 1 */
    bool by_bounds, by_vectors;
    double tilt[3];
} md_data_box;

/* The unit cube around zero, which is what a header that says nothing means. */
md_data_box md_default_data_box(void);

/* Takes the row if it is one of the box's, in the manner of args.h. */
bool md_take_box_row(md_data_box *box, qn_args *row);

/* After the header: finds lo and hi, and refuses a box whose angles are not right. */
qn_status md_complete_data_box(md_data_box *box, qn_text *text);

/* Turns an atom with the box, whose edges are to lie along x, y and z. */
void md_turn_with_box(const md_data_box *box, md_atom *atom, md_atom_style style);

#endif
