#include "mesh/layout.h"

#include <stdlib.h>

/* The original fixture gives up beyond 62 neighbours. */
enum { MOST_ORIGINAL_RANKS = 63 };

typedef struct {
    qn_box owned, used, elements;
} mesh_share;

/* The finest mesh's vertices or elements, as its decomposition says, which all levels cut alike. */
static qn_rank_group all_ranks(const fem_mesh_layout *layout) {
    while (layout->finer) layout = layout->finer;
    const int64_t *count = layout->spec.elements;
    const int64_t extra = layout->spec.decompose == FEM_DECOMPOSE_NODE;
    return (qn_rank_group){0, layout->ranks,
                           qn_box_of_size(count[0] + extra, count[1] + extra, count[2] + extra)};
}

/* What goes with a group's box. Each bound depends on the same bound of `cut` alone and rises with
 * it, so a group's share holds those of its subgroups. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each level. */
static mesh_share share_of(const fem_mesh_layout *layout, qn_box cut) {
    const fem_mesh_spec *spec = &layout->spec;
    if (layout->finer) {
        cut = share_of(layout->finer, cut).owned;
        for (int axis = 0; axis < 3; axis++) {
            cut.lo[axis] = fem_mesh_plane_from(&layout->finer->spec, spec, axis, cut.lo[axis]);
            cut.hi[axis] = fem_mesh_plane_from(&layout->finer->spec, spec, axis, cut.hi[axis]);
        }
    }
    mesh_share share = {.elements = cut};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = spec->elements[axis], order = spec->order;
        int64_t vertices_end = cut.hi[axis];
        if (spec->decompose == FEM_DECOMPOSE_ELEM) {
            vertices_end += cut.hi[axis] == count;
        } else {
            share.elements.lo[axis] = QN_MAX(cut.lo[axis] - 1, 0);
            share.elements.hi[axis] = QN_MIN(cut.hi[axis], count);
        }
        share.owned.lo[axis] = order * cut.lo[axis];
        share.owned.hi[axis] = QN_MIN(order * vertices_end, order * count + 1);
        share.used.lo[axis] = order * share.elements.lo[axis];
        share.used.hi[axis] = order * share.elements.hi[axis] + 1;
    }
    return share;
}

static qn_box nodes_of(const fem_mesh_layout *layout, fem_node_role role, qn_box cut) {
    const mesh_share share = share_of(layout, cut);
    const qn_box reason = role == FEM_PATCH ? share_of(layout->finer, cut).owned : share.owned;
    if (qn_box_volume(reason) == 0 && !(role == FEM_USED && layout->like_original))
        return qn_box_of_size(0, 0, 0);
    return role == FEM_OWNED ? share.owned : share.used;
}

/* A patch goes with nodes of the finer level, and so to whichever rank has those. */
static bool acts_as_one(const fem_mesh_layout *layout, fem_node_role role, qn_rank_group group) {
    return group.ranks <= (role == FEM_PATCH ? layout->finer : layout)->gathered;
}

static qn_rank_group own_group(const fem_mesh_layout *layout, fem_node_role role) {
    qn_rank_group group = all_ranks(layout), subgroups[QN_MOST_SUBGROUPS];
    while (!acts_as_one(layout, role, group)) {
        int s = qn_divide_group(group, subgroups) - 1;
        while (s > 0 && subgroups[s].first > layout->rank) s--;
        group = subgroups[s];
    }
    return group;
}

qn_box fem_layout_nodes(const fem_mesh_layout *layout, fem_node_role role) {
    const qn_rank_group group = own_group(layout, role);
    return group.first == layout->rank ? nodes_of(layout, role, group.box)
                                       : qn_box_of_size(0, 0, 0);
}

static fem_mesh_layout with_own_share(fem_mesh_layout layout) {
    layout.owned = fem_layout_nodes(&layout, FEM_OWNED);
    layout.used = fem_layout_nodes(&layout, FEM_USED);
    if (qn_box_volume(layout.used) > 0)
        layout.elements = share_of(&layout, own_group(&layout, FEM_USED).box).elements;
    return layout;
}

fem_mesh_layout fem_layout_of(const fem_mesh_spec *spec, int rank, int ranks) {
    return with_own_share(
        (fem_mesh_layout){.spec = *spec, .rank = rank, .ranks = ranks, .gathered = 1});
}

fem_mesh_layout fem_layout_of_fixture(const fem_mesh_spec *spec, int rank, int ranks) {
    return with_own_share((fem_mesh_layout){.spec = *spec,
                                            .rank = rank,
                                            .ranks = ranks,
                                            .gathered = 1,
                                            .like_original = ranks <= MOST_ORIGINAL_RANKS});
}

fem_mesh_layout fem_layout_coarsen(const fem_mesh_layout *fine, const int64_t elements[3],
                                   int32_t *const ticks[3], int gathered) {
    fem_mesh_spec spec = fine->spec;
    spec.order = 1;
    spec.numbering = FEM_LEXICOGRAPHIC;
    spec.decompose = FEM_DECOMPOSE_NODE;
    for (int axis = 0; axis < 3; axis++) {
        spec.elements[axis] = elements[axis];
        spec.ticks[axis] = ticks[axis];
    }
    return with_own_share((fem_mesh_layout){.spec = spec,
                                            .rank = fine->rank,
                                            .ranks = fine->ranks,
                                            .finer = fine,
                                            .gathered = gathered});
}

/* With no array yet, the parts are only counted. */
typedef struct {
    const fem_mesh_layout *layout;
    fem_node_role role;
    qn_box box;
    qn_halo_part *parts;
    int count;
} overlap_search;

/* Visits the ranks in `ranks`, in order, leaving out every group that has none of the box. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the ranks. */
static void find_overlaps(overlap_search *search, qn_rank_group group, qn_span ranks) {
    const qn_box shared =
        qn_box_intersection(search->box, nodes_of(search->layout, search->role, group.box));
    if (qn_box_volume(shared) == 0) return;
    if (!acts_as_one(search->layout, search->role, group)) {
        qn_rank_group subgroups[QN_MOST_SUBGROUPS];
        const int count = qn_divide_group(group, subgroups);
        for (int s = 0; s < count; s++) find_overlaps(search, subgroups[s], ranks);
    } else if (group.first >= ranks.begin && group.first < ranks.end) {
        if (search->parts) search->parts[search->count] = (qn_halo_part){group.first, shared};
        search->count++;
    }
}

static void find_all_overlaps(overlap_search *search) {
    const fem_mesh_layout *layout = search->layout;
    search->count = 0;
    find_overlaps(search, all_ranks(layout), (qn_span){layout->rank + 1, layout->ranks});
    find_overlaps(search, all_ranks(layout), (qn_span){0, layout->rank});
}

qn_status fem_layout_overlaps(const fem_mesh_layout *layout, fem_node_role role, qn_box box,
                              qn_halo_part **parts, int *count) {
    overlap_search search = {.layout = layout, .role = role, .box = box};
    find_all_overlaps(&search);
    *count = 0;
    *parts = search.parts = calloc((size_t)search.count + 1, sizeof **parts);
    if (!*parts) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a list of neighbours");
    find_all_overlaps(&search);
    *count = search.count;
    return QN_OK;
}

qn_status fem_layout_plan(const fem_mesh_layout *layout, fem_node_role role, const qn_box *storage,
                          qn_halo *halo) {
    qn_halo_part *send = NULL, *receive = NULL;
    qn_halo_parts parts = {.storage = storage ? *storage : layout->owned, .appended = !storage};
    qn_status status = fem_layout_overlaps(layout, role, layout->owned, &send, &parts.send_count);
    if (status == QN_OK)
        status = fem_layout_overlaps(layout, FEM_OWNED, fem_layout_nodes(layout, role), &receive,
                                     &parts.receive_count);
    parts.send = send;
    parts.receive = receive;
    if (status == QN_OK) status = qn_halo_set_parts(halo, &parts);
    free(send);
    free(receive);
    return status;
}

qn_box fem_layout_owned_elements(const fem_mesh_layout *layout) {
    qn_box box = layout->owned;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] /= layout->spec.order;
        box.hi[axis] /= layout->spec.order;
    }
    return qn_box_intersection(box, layout->elements);
}

void fem_box_shell(qn_box outer, qn_box inner, qn_box shell[FEM_SHELL_BOXES]) {
    inner = qn_box_intersection(outer, inner);
    for (int s = 0; s < FEM_SHELL_BOXES; s++) shell[s] = qn_box_of_size(0, 0, 0);
    if (qn_box_volume(inner) == 0) {
        shell[0] = outer;
        return;
    }
    /* Peeling z first keeps the lines along x as long as they can be. */
    for (int axis = 2; axis >= 0; axis--, shell += 2) {
        shell[0] = shell[1] = outer;
        shell[0].hi[axis] = outer.lo[axis] = inner.lo[axis];
        shell[1].lo[axis] = outer.hi[axis] = inner.hi[axis];
    }
}
