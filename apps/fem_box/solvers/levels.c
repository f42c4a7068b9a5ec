#include "solvers/levels.h"

#include <math.h>
#include <stdlib.h>

static bool can_coarsen(const fem_mesh_spec *spec, int axis) {
    return fem_mesh_intervals(spec, axis) > 2;
}

/* The width up to which an axis's planes may go. A stretched mesh has flat elements whatever is
 * dropped, and its smoother has the sweeps for them, so it can do with fewer levels. */
static double droppable_width(const fem_mesh_spec *spec, const fem_mesh_survey *survey, int axis) {
    const double near_thinnest = 1.39999, most_allowance = 2.2;
    double thinnest = INFINITY;
    for (int other = 0; other < 3; other++)
        if (other != axis && can_coarsen(spec, other))
            thinnest = fmin(thinnest, survey->thinnest[other]);
    return near_thinnest * fmin(survey->stretch, most_allowance) * thinnest;
}

/* Lists the planes that stay, and gives the intervals between them. No two neighbours go, and of
 * quadratic elements only the middles. */
static int64_t keep_planes(const fem_mesh_spec *spec, int axis, double droppable, int32_t *ticks) {
    const int64_t last = fem_mesh_intervals(spec, axis);
    int64_t kept = 0;
    bool may_go = false;
    for (int64_t plane = 0; plane <= last; plane++) {
        const bool goes = may_go && plane < last && fem_plane_width(spec, axis, plane) <= droppable;
        if (!goes) ticks[kept++] = (int32_t)fem_mesh_tick(spec, axis, plane);
        may_go = !goes && plane % spec->order == 0 && can_coarsen(spec, axis);
    }
    return kept - 1;
}

/* An evenly ticked axis that is thin throughout is halved, rounding up, and stays evenly ticked. */
static qn_status coarsen_axis(const fem_mesh_spec *fine, const fem_mesh_survey *survey, int axis,
                              int64_t *elements, int32_t **ticks) {
    const double droppable = droppable_width(fine, survey, axis);
    const int64_t count = *elements = fem_mesh_intervals(fine, axis);
    if (!fine->ticks[axis]) {
        if (!can_coarsen(fine, axis) || survey->thinnest[axis] > droppable) return QN_OK;
        *elements = qn_ceil_div(count, 2);
        if (survey->thickest[axis] <= droppable) return QN_OK;
    }
    *ticks = malloc((size_t)(count + 1) * sizeof **ticks);
    if (!*ticks) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a multigrid level");
    *elements = keep_planes(fine, axis, droppable, *ticks);
    return QN_OK;
}

/* Up to this many nodes, one rank does a level's work sooner than several that exchange its ghosts.
 * A GPU's kernels then take a few microseconds each. The check back end has a small limit, so that
 * small tests gather in several stages. */
static double most_gathered_nodes(qn_backend backend) {
    return backend == QN_BACKEND_CUDA ? 150000 : backend == QN_BACKEND_CHECK ? 100 : 1000;
}

/* Groups grow no faster than levels shrink, which bounds the ranks that any one gathers from. */
static int group_size(qn_backend backend, const fem_mesh_layout *fine, const int64_t elements[3]) {
    const double most_growth = 8;
    const double nodes = (double)((elements[0] + 1) * (elements[1] + 1) * (elements[2] + 1));
    const double wanted = fine->ranks * fmin(most_gathered_nodes(backend) / nodes, 1);
    return (int)fmin(fmax(wanted, fine->gathered), most_growth * fine->gathered);
}

qn_status fem_hierarchy_create(qn_backend backend, const fem_mesh_layout *finest,
                               fem_hierarchy *hierarchy) {
    *hierarchy = (fem_hierarchy){.levels = 1, .level = {*finest}};
    for (int l = 1; l < FEM_MAX_LEVELS; l++, hierarchy->levels++) {
        const fem_mesh_layout *fine = &hierarchy->level[l - 1];
        const fem_mesh_spec *spec = &fine->spec;
        if (!can_coarsen(spec, 0) && !can_coarsen(spec, 1) && !can_coarsen(spec, 2)) break;
        const fem_mesh_survey survey = fem_survey_mesh(spec);
        int32_t **ticks = hierarchy->ticks[l];
        int64_t elements[3];
        for (int axis = 0; axis < 3; axis++)
            QN_TRY(coarsen_axis(spec, &survey, axis, &elements[axis], &ticks[axis]));
        hierarchy->level[l] =
            fem_layout_coarsen(fine, elements, ticks, group_size(backend, fine, elements));
    }
    return QN_OK;
}

void fem_hierarchy_free(fem_hierarchy *hierarchy) {
    for (int l = 0; l < FEM_MAX_LEVELS; l++)
        for (int axis = 0; axis < 3; axis++) free(hierarchy->ticks[l][axis]);
    *hierarchy = (fem_hierarchy){0};
}
