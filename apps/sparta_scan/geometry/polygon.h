/* The part of an element within a box (Sutherland and Hodgman, 1974). All is local. */
#ifndef SPARTA_SCAN_GEOMETRY_POLYGON_H
#define SPARTA_SCAN_GEOMETRY_POLYGON_H

#include "geometry/element.h"

/* A triangle gets 9 corners at the most, and rounding may add some. */
enum { SP_POLYGON_LIMIT = 32 };

/* The edge that leaves a corner is part of the element's own edge of that number, or else lies on
 * a face of the box, xlo being SP_EDGE_ON_FACE. */
enum { SP_EDGE_ON_FACE = 4 };

/* A line of a two-dimensional surface becomes an upright rectangle, and the box is from 0 to 1 in
 * z. Its edges 0 and 2 are the line's ends. */
typedef struct {
    int corners;
    double corner[SP_POLYGON_LIMIT][3];
    uint8_t edge[SP_POLYGON_LIMIT];
} sp_polygon;

/* The part that is strictly inside, so that nothing is left of an element which only touches the
 * box. Elements that share an edge get the same points on it. A new corner that is within `snap` of
 * a face is put on that. */
void sp_clip_element(const sp_element *element, int dimension, const sp_bounds *box,
                     const double snap[3], sp_polygon *part);

/* Whether the element has a point in the box or on it. */
bool sp_element_touches(const sp_element *element, int dimension, const sp_bounds *box);

double sp_polygon_area(const sp_polygon *part);

/* What the part adds to the volume on the front side of a surface, by the divergence theorem in
 * three dimensions, then on the upper x face, then on that face's upper y edge. If the surface ends
 * only on the box, the sum is that volume; less the whole box's, if its upper corner is in front.
 */
double sp_polygon_volume_term(const sp_polygon *part, int dimension, const sp_bounds *box);

#endif
