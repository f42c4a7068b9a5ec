/* The nodes of a hexahedron. Each has a place in the element-to-node table, and a lexicographic
 * number (x fastest), which the basis functions use. */
#ifndef FEM_MESH_ELEMENT_H
#define FEM_MESH_ELEMENT_H

#include <quern/portable.h>

#ifdef __cplusplus
#define FEM_CONSTEXPR constexpr
#else
#define FEM_CONSTEXPR
#endif

enum {
    FEM_MAX_TENSOR_ORDER = 8,
    FEM_MAX_ORDER = 2, /* of elements that are assembled, as are the two limits below */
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

/* The same for a place in the table, which lists the nodes inside each vertex, edge, face and the
 * interior in turn. An entity's three digits are the x, y and z steps of its node in hex27. */
QN_INLINE int fem_element_step(int order, int place, int axis) {
    const int16_t entities[FEM_MAX_ELEMENT_NODES] = {
        0x000, 0x200, 0x220, 0x020, 0x002, 0x202, 0x222, 0x022, /* corners */
        0x100, 0x210, 0x120, 0x010,                             /* bottom edges */
        0x001, 0x201, 0x221, 0x021,                             /* upright edges */
        0x102, 0x212, 0x122, 0x012,                             /* top edges */
        0x111, 0x110, 0x112, 0x011, 0x211, 0x101, 0x121};       /* centre and faces */
    const int inner = order - 1;
    int entity = place, within = 0;
    if (order > 2 && place >= 8) {
        within = place - 8;
        for (entity = 8; entity + 1 < FEM_MAX_ELEMENT_NODES; entity++) {
            const int nodes = entity < 20 ? inner : inner * inner * (entity == 20 ? inner : 1);
            if (within < nodes) break;
            within -= nodes;
        }
    }
    for (int lower = 0; lower < axis; lower++)
        if (entities[entity] >> 4 * (2 - lower) & 1) within /= inner;
    const int digit = entities[entity] >> 4 * (2 - axis) & 3;
    return digit == 1 ? 1 + within % inner : digit * order / 2;
}

/* Where on [0, 1] the node is that has so many steps: at the ends, or at a root of the slope of
 * Legendre's polynomial. The table has the positive roots on [-1, 1], from order 3 on. */
QN_INLINE FEM_CONSTEXPR double fem_lobatto_point(int order, int step) {
    const double roots[FEM_MAX_TENSOR_ORDER - 2][3] = {
        {0.44721359549995793928},
        {0.65465367070797714380},
        {0.76505532392946469285, 0.28523151648064509631},
        {0.83022389627856692987, 0.46884879347071421380},
        {0.87174014850960661534, 0.59170018143314230214, 0.20929921790247886877},
        {0.89975799541146015731, 0.67718627951073775345, 0.36311746382617815871}};
    const int from_end = QN_MIN(step, order - step);
    const double root = from_end == 0 ? 1 : 2 * step == order ? 0 : roots[order - 3][from_end - 1];
    return (2 * step < order ? 1 - root : 1 + root) / 2;
}

QN_INLINE int fem_element_lexicographic(int order, int place) {
    return fem_element_step(order, place, 0) +
           (order + 1) * (fem_element_step(order, place, 1) +
                          (order + 1) * fem_element_step(order, place, 2));
}

#endif
