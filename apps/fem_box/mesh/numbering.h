/* The local numbers that a rank gives to its elements and to the nodes that it owns. */
#ifndef FEM_MESH_NUMBERING_H
#define FEM_MESH_NUMBERING_H

#include "mesh/layout.h"

/* A fixed permutation of [0, count) that looks random. The rounds permute the numbers below a power
 * of two, and are repeated until they land in the range. */
QN_INLINE int64_t fem_shuffle(int64_t number, int64_t count) {
    int bits = 2;
    while ((int64_t)1 << bits < count) bits++;
    const uint64_t mask = ((uint64_t)1 << bits) - 1;
    uint64_t mixed = (uint64_t)number;
    do {
        for (int round = 0; round < 4; round++) {
            mixed = (mixed * 0x9E3779B97F4A7C15 + 0x5851F42D4C957F2D) & mask;
            mixed ^= mixed >> (bits + 1) / 2;
        }
    } while (mixed >= (uint64_t)count);
    return (int64_t)mixed;
}

/* It does not depend on the order, so meshes of all orders on the same elements agree. */
QN_INLINE int64_t fem_element_number(fem_numbering numbering, qn_box elements, int64_t x, int64_t y,
                                     int64_t z) {
    const int64_t number = qn_box_number(elements, x, y, z);
    return numbering == FEM_SHUFFLED ? fem_shuffle(number, qn_box_volume(elements)) : number;
}

/* An entity's kind has a bit for each axis that it extends along. The kinds come in the order of
 * vertices, edges, faces and interiors, and each entity's nodes lie together. `place` counts from
 * the owned box's first node, which is a vertex. */
QN_INLINE int64_t fem_entity_node_number(int order, qn_box owned, const int64_t place[3]) {
    int64_t vertices[3], gaps[3], entity = 0, within = 0, size = 1;
    int kind = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int32_t length = (int32_t)qn_box_length(owned, axis), at = (int32_t)place[axis];
        const int step = at % order;
        vertices[axis] = (length + order - 1) / order;
        gaps[axis] = length / order;
        entity = entity * (step ? gaps[axis] : vertices[axis]) + at / order;
        if (step == 0) continue;
        kind |= 1 << axis;
        within = within * (order - 1) + step - 1;
        size *= order - 1;
    }
    int64_t first = 0;
    for (uint32_t kinds = 0x76534210; (int)(kinds & 7) != kind; kinds >>= 4) {
        int64_t nodes = 1;
        for (int axis = 0; axis < 3; axis++)
            nodes *= kinds >> axis & 1 ? gaps[axis] * (order - 1) : vertices[axis];
        first += nodes;
    }
    return first + entity * size + within;
}

QN_INLINE int64_t fem_owned_node_number(fem_numbering numbering, int order, qn_box owned, int64_t x,
                                        int64_t y, int64_t z) {
    if (numbering != FEM_BY_ENTITY) return fem_element_number(numbering, owned, x, y, z);
    const int64_t place[3] = {x - owned.lo[0], y - owned.lo[1], z - owned.lo[2]};
    return fem_entity_node_number(order, owned, place);
}

#endif
