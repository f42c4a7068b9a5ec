#include <string.h>

#include "md.h"

static const double infinite = 1e20;

bool md_region_contains(const md_region *region, const double x[3]) {
    bool inside = true;
    for (int axis = 0; axis < 3; axis++)
        inside &= x[axis] >= region->lo[axis] && x[axis] <= region->hi[axis];
    return inside != region->outside;
}

static int find(const md_regions *regions, const char *name) {
    for (int n = 0; n < regions->count; n++)
        if (strcmp(regions->region[n].name, name) == 0) return n;
    return -1;
}

const md_region *md_arg_region(const md_state *md, qn_args *args) {
    const char *name = qn_arg_word(args, "region ID");
    const int found = find(&md->regions, name);
    if (found < 0) qn_args_fail(args, "there is no region %s", name);
    return &md->regions.region[QN_MAX(found, 0)];
}

/* Says whether the bound is a number, which `units lattice` scales. */
static bool read_bound(const md_state *md, qn_args *args, double edge, double far, double *bound) {
    const bool at_edge = qn_arg_is(args, "EDGE");
    if (!at_edge && !qn_arg_is(args, "INF")) {
        *bound = qn_arg_real(args, "bound");
        return true;
    }
    if (md->types == 0) qn_args_fail(args, "INF and EDGE need a box; give numbers");
    *bound = at_edge ? edge : far;
    return false;
}

/* A prism without tilts is a block. */
static qn_status read_block(const md_state *md, qn_args *args, bool prism, md_region *region) {
    bool scale_lo[3], scale_hi[3], lattice_units = true;
    for (int axis = 0; axis < 3; axis++) {
        scale_lo[axis] = read_bound(md, args, md->box.lo[axis], -infinite, &region->lo[axis]);
        scale_hi[axis] = read_bound(md, args, md->box.hi[axis], infinite, &region->hi[axis]);
    }
    double tilt[3] = {0, 0, 0};
    for (int n = 0; prism && n < 3; n++) tilt[n] = qn_arg_real(args, "tilt");
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "units"))
            lattice_units = qn_arg_choice(args, "units", "lattice|box") == 0;
        else if (qn_arg_is(args, "side"))
            region->outside = qn_arg_choice(args, "side", "in|out") == 1;
        else
            qn_arg_unknown(args, "keyword");
    }
    QN_TRY(qn_args_end(args));

    /* A prism that reaches to INF has no length that its tilts could be small against. */
    double length[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++)
        if (scale_lo[axis] && scale_hi[axis]) length[axis] = region->hi[axis] - region->lo[axis];
    QN_TRY(md_require_right_angles(length, tilt));
    for (int axis = 0; axis < 3; axis++) {
        if (lattice_units && scale_lo[axis]) region->lo[axis] *= md->lattice.spacing[axis];
        if (lattice_units && scale_hi[axis]) region->hi[axis] *= md->lattice.spacing[axis];
        if (region->lo[axis] > region->hi[axis])
            return qn_fail(QN_BAD_INPUT, "%clo is above %chi", "xyz"[axis], "xyz"[axis]);
    }
    return QN_OK;
}

qn_status md_region_command(void *state, qn_args *args) {
    md_state *md = state;
    md_regions *regions = &md->regions;
    md_region region = {0};
    qn_arg_copy(args, "region ID", region.name, sizeof region.name);
    enum { BLOCK, PRISM, DELETE };
    const int style = qn_arg_style(args, "region style", "block|prism|delete");
    QN_TRY(qn_args_status(args));

    const int found = find(regions, region.name);
    if (style == DELETE) {
        if (found < 0) return qn_fail(QN_BAD_INPUT, "there is no region %s", region.name);
        regions->region[found] = regions->region[--regions->count];
        return QN_OK;
    }
    if (found >= 0)
        return qn_fail(QN_BAD_INPUT, "there is a region %s already; choose another ID",
                       region.name);
    if (regions->count == MD_REGION_LIMIT)
        return qn_fail(QN_BAD_INPUT, "there can be at most %d regions", MD_REGION_LIMIT);
    QN_TRY(read_block(md, args, style == PRISM, &region));
    regions->region[regions->count++] = region;
    return QN_OK;
}
