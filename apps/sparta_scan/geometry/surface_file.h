/* Surface files, and what read_surf does to a body on its way into the box. Only reading is
 * collective. */
#ifndef SPARTA_SCAN_GEOMETRY_SURFACE_FILE_H
#define SPARTA_SCAN_GEOMETRY_SURFACE_FILE_H

#include <quern/text.h>

#include "geometry/element.h"

enum { SP_ELEMENT_LIMIT = 100000000 };

/* Elements that have only their vertices and types. The holder frees the view, which is in host
 * memory and may be longer than `count`. */
typedef struct {
    qn_exec *exec;
    int dimension;
    sp_element_1d elements;
    int64_t count;
    double origin[3]; /* about which they turn and grow */
} sp_surface_draft;

/* Fills a draft that has its executor and dimension, in the order of the elements' ids. */
qn_status sp_read_surface_file(qn_text *text, bool has_types,
                               sp_surface_draft *draft) QN_MUST_CHECK;

/* ---- transform.c. Each moves a vertex alike in all the elements that share it. ---- */

void sp_draft_translate(sp_surface_draft *draft, const double shift[3]);
void sp_draft_scale(sp_surface_draft *draft, const double factor[3]);
void sp_draft_rotate(sp_surface_draft *draft, double degrees, const double axis[3]);
void sp_draft_invert(sp_surface_draft *draft);

/* Puts coordinates that are within a `fraction` of the box's length from a face on that face, and
 * then keeps only what is inside the box. */
qn_status sp_draft_clip(sp_surface_draft *draft, const sp_bounds *box,
                        double fraction) QN_MUST_CHECK;

#endif
