/* A hierarchy of bounding boxes, which finds the elements near a path or a box in a time that grows
 * with the logarithm of their number. */
#ifndef SPARTA_SCAN_GEOMETRY_SEARCH_TREE_H
#define SPARTA_SCAN_GEOMETRY_SEARCH_TREE_H

#include "geometry/element.h"

/* Nodes are in depth-first order, so a search needs no stack: it goes on to the next node, or
 * passes over those below by going to `after`. A leaf has the members from `first` to `end`. */
typedef struct {
    double centre[3], half[3];
    int32_t after, first, end;
} sp_search_node;

QN_DECLARE_VIEWS(sp, search_node, sp_search_node);

typedef struct {
    sp_search_node_1d nodes;
    qn_i32_1d members;
} sp_search_tree;

/* What is sought: a box of half-edges `width`, whose centre goes `reach` each way from `centre`. */
typedef struct {
    double centre[3], reach[3], width[3];
    int32_t node, place, end;
} sp_search;

QN_INLINE sp_search sp_search_along(const double from[3], const double to[3]) {
    sp_search search;
    search.node = search.place = search.end = 0;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        search.reach[axis] = 0.5 * (to[axis] - from[axis]);
        search.centre[axis] = from[axis] + search.reach[axis];
        search.width[axis] = 0;
    }
    return search;
}

QN_INLINE sp_search sp_search_within(const sp_bounds *box) {
    sp_search search = sp_search_along(box->lo, box->hi);
    for (int axis = 0; axis < 3; axis++) {
        search.width[axis] = search.reach[axis];
        search.reach[axis] = 0;
    }
    return search;
}

/* By separating axes: those of the box, and those across the path. */
QN_INLINE bool sp_search_meets(const sp_search *search, const sp_search_node *node) {
    double offset[3], half[3];
    bool apart = false;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = search->centre[axis] - node->centre[axis];
        half[axis] = node->half[axis] + search->width[axis];
        apart |= fabs(offset[axis]) > half[axis] + fabs(search->reach[axis]);
    }
    if (apart) return false;
    QN_UNROLL(3)
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        const double a = search->reach[i], b = search->reach[j];
        apart |= fabs(offset[i] * b - offset[j] * a) > half[i] * fabs(b) + half[j] * fabs(a);
    }
    return !apart;
}

/* The next element that may be near, or SP_NO_ELEMENT. */
QN_INLINE int32_t sp_search_next(const sp_search_tree *tree, sp_search *search) {
    while (search->place == search->end) {
        if (search->node == tree->nodes.extent[0]) return SP_NO_ELEMENT;
        const sp_search_node *node = &qn_at(tree->nodes, search->node);
        const bool meets = sp_search_meets(search, node);
        search->place = node->first;
        search->end = meets ? node->end : node->first;
        search->node = meets ? search->node + 1 : node->after;
    }
    const int32_t place = search->place++;
    return qn_at(tree->members, place);
}

QN_INLINE double sp_distance_to_node(const sp_search_node *node, const double x[3]) {
    double distance = -INFINITY;
    for (int axis = 0; axis < 3; axis++)
        distance = fmax(distance, fabs(x[axis] - node->centre[axis]) - node->half[axis]);
    return distance;
}

/* The place among the members of one that is fairly near a point. The tree must have some. */
QN_INLINE int32_t sp_search_near(const sp_search_tree *tree, const double x[3]) {
    int32_t at = 0;
    while (qn_at(tree->nodes, at).after != at + 1) {
        const int32_t second = qn_at(tree->nodes, at + 1).after;
        at = sp_distance_to_node(&qn_at(tree->nodes, at + 1), x) <=
                     sp_distance_to_node(&qn_at(tree->nodes, second), x)
                 ? at + 1
                 : second;
    }
    return qn_at(tree->nodes, at).first;
}

QN_BEGIN_C

/* Local. Makes a tree in host memory of the elements that are `transparent`, or that are not, with
 * boxes that are wider by `margin`. The caller frees it. */
qn_status sp_search_tree_build(qn_exec *exec, sp_const_element_1d elements, bool transparent,
                               double margin, sp_search_tree *tree) QN_MUST_CHECK;
void sp_search_tree_free(qn_exec *exec, sp_search_tree *tree);

QN_END_C

#endif
