/* The nodes of a hexahedron. Each has a place in the element-to-node table, and a lexicographic
 * number (x fastest), which the basis functions use. */
#ifndef FEM_MESH_ELEMENT_H
#define FEM_MESH_ELEMENT_H

#include <quern/portable.h>

enum {
    FEM_MAX_ORDER = 2,
    FEM_MAX_LINE_NODES = FEM_MAX_ORDER + 1,
    FEM_MAX_ELEMENT_NODES = 27,
    FEM_FAR_CORNER = 6
};

QN_INLINE int fem_element_node_count(int order) {
    return (order + 1) * (order + 1) * (order + 1);
}

/* Grid steps along an axis from the first node to the one with this lexicographic number. */
QN_INLINE int fem_lexicographic_step(int order, int number, int axis) {
    const int width = order + 1;
    return (axis == 0 ? number : axis == 1 ? number / width : number / (width * width)) % width;
}

/* The same for a place in the table. An entry's three digits are the x, y and z steps of hex27,
 * whose first eight places are hex8's. */
QN_INLINE int fem_element_step(int order, int place, int axis) {
    const int16_t steps[FEM_MAX_ELEMENT_NODES] = {
        0x000, 0x200, 0x220, 0x020, 0x002, 0x202, 0x222, 0x022, /* corners */
        0x100, 0x210, 0x120, 0x010,                             /* bottom edges */
        0x001, 0x201, 0x221, 0x021,                             /* upright edges */
        0x102, 0x212, 0x122, 0x012,                             /* top edges */
        0x111, 0x110, 0x112, 0x011, 0x211, 0x101, 0x121};       /* centre and faces */
    return (steps[place] >> 4 * (2 - axis) & 3) * order / 2;
}

QN_INLINE int fem_element_lexicographic(int order, int place) {
    return fem_element_step(order, place, 0) +
           (order + 1) * (fem_element_step(order, place, 1) +
                          (order + 1) * fem_element_step(order, place, 2));
}

#endif
