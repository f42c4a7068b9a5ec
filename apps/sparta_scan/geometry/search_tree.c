/* Each node halves the box around its members' centres, across its longest edge. */
#include "geometry/search_tree.h"

enum { LEAF_MEMBERS = 4 };

typedef struct {
    double centre[3];
    int32_t element;
} member;

QN_DECLARE_VIEWS(sp, member, member);

typedef struct {
    sp_const_element_1d elements;
    member *members;
    sp_search_node *nodes;
    int32_t node_count;
    double margin;
} builder;

static const sp_bounds nothing = {{INFINITY, INFINITY, INFINITY},
                                  {-INFINITY, -INFINITY, -INFINITY}};

static void widen(sp_bounds *box, const double lo[3], const double hi[3]) {
    for (int axis = 0; axis < 3; axis++) {
        box->lo[axis] = QN_MIN(box->lo[axis], lo[axis]);
        box->hi[axis] = QN_MAX(box->hi[axis], hi[axis]);
    }
}

/* Puts the members of the lower half first, and gives where the others begin. */
static int32_t halve(member *members, int32_t first, int32_t end) {
    sp_bounds box = nothing;
    for (int32_t n = first; n < end; n++) widen(&box, members[n].centre, members[n].centre);
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (box.hi[axis] - box.lo[axis] > box.hi[longest] - box.lo[longest]) longest = axis;
    const double middle = 0.5 * (box.lo[longest] + box.hi[longest]);
    int32_t upper = first;
    for (int32_t n = first; n < end; n++) {
        const member moved = members[n];
        members[n] = members[upper];
        members[upper] = moved;
        upper += moved.centre[longest] < middle;
    }
    return upper > first && upper < end ? upper : first + (end - first) / 2;
}

/* Each level halves a length or a count, so there are a few thousand at the very most. */
static sp_bounds add_node(builder *b, int32_t first, int32_t end) {
    sp_search_node *node = &b->nodes[b->node_count++];
    sp_bounds box = nothing;
    const bool is_leaf = end - first <= LEAF_MEMBERS;
    if (is_leaf) {
        for (int32_t n = first; n < end; n++) {
            const sp_bounds own = sp_element_bounds(&qn_at(b->elements, b->members[n].element));
            widen(&box, own.lo, own.hi);
        }
    } else {
        const int32_t middle = halve(b->members, first, end);
        box = add_node(b, first, middle);
        const sp_bounds upper = add_node(b, middle, end);
        widen(&box, upper.lo, upper.hi);
    }
    *node = (sp_search_node){.after = b->node_count, .first = first, .end = is_leaf ? end : first};
    for (int axis = 0; axis < 3; axis++) {
        node->centre[axis] = 0.5 * (box.lo[axis] + box.hi[axis]);
        node->half[axis] = 0.5 * (box.hi[axis] - box.lo[axis]) + b->margin;
    }
    return box;
}

qn_status sp_search_tree_build(qn_exec *exec, sp_const_element_1d elements, bool transparent,
                               double margin, sp_search_tree *tree) {
    enum { FLAGS = QN_HOST | QN_UNINITIALIZED };
    sp_member_1d members;
    QN_TRY(qn_view_create(exec, &members, "elements' centres", FLAGS, elements.extent[0]));
    int32_t count = 0;
    for (int32_t n = 0; n < elements.extent[0]; n++) {
        if (qn_at(elements, n).transparent != transparent) continue;
        const sp_bounds box = sp_element_bounds(&qn_at(elements, n));
        sp_bounds_centre(&box, 3, qn_at(members, count).centre);
        qn_at(members, count++).element = n;
    }
    QN_TRY(qn_view_create(exec, &tree->nodes, "search tree", FLAGS, 2 * (int64_t)count));
    QN_TRY(qn_view_create(exec, &tree->members, "search tree", FLAGS, count));
    builder b = {elements, members.data, tree->nodes.data, 0, margin};
    if (count > 0) add_node(&b, 0, count);
    for (int32_t n = 0; n < count; n++) qn_at(tree->members, n) = qn_at(members, n).element;
    qn_view_free(exec, &members);
    return qn_view_resize(exec, &tree->nodes, b.node_count);
}

void sp_search_tree_free(qn_exec *exec, sp_search_tree *tree) {
    qn_view_free(exec, &tree->nodes);
    qn_view_free(exec, &tree->members);
}
