/* fix emit/surf: the elements of a group let gas in. Every rank goes through all of them, and keeps
 * those that reach its cells. */
#include "fixes/emit.h"

typedef struct {
    sp_emitter emitter;
    int group;
    bool along_normals;
} emit_surf;

/* One that lies on the box and faces outwards has no gas in front of it. */
static bool emits(const emit_surf *fix, const sp_surface *surface, const sp_element *element) {
    const sp_bounds own = sp_element_bounds(element);
    for (int axis = 0; axis < surface->host.dimension; axis++)
        if (element->normal[axis] > 0 ? own.lo[axis] == surface->box.hi[axis]
                                      : own.hi[axis] == surface->box.lo[axis])
            return false;
    return sp_element_in_group(element, fix->group);
}

static bool reaches_own_cells(const sp_cell_grid *grid, const sp_element *element) {
    const sp_bounds own = sp_element_bounds(element);
    const double margin = 4 * grid->mesh.skin;
    for (int axis = 0; axis < 3; axis++)
        if (sp_grid_plane(grid, axis, own.hi[axis] + margin) < grid->first[axis] ||
            sp_grid_plane(grid, axis, own.lo[axis] - margin) >=
                grid->first[axis] + grid->span[axis])
            return false;
    return sp_grid_local_roots(grid) > 0;
}

static qn_status list_inlets(qn_context *context, void *self) {
    emit_surf *fix = self;
    sp_inflow *inflow = &fix->emitter.inflow;
    const sp_surface *surface = context->domain->surface;
    const sp_element_1d elements = surface->host.elements;
    sp_mixture mix = context->particles->gas->mixtures[inflow->mixture];
    const sp_gas_state state = sp_mixture_state(context->particles->gas, &mix);
    double all_area = 0, shares[SP_SPECIES_LIMIT];
    for (int32_t n = 0; n < elements.extent[0]; n++) all_area += qn_at(elements, n).area;
    for (int32_t n = 0; n < elements.extent[0]; n++) {
        const sp_element *element = &qn_at(elements, n);
        if (!emits(fix, surface, element)) continue;
        sp_inlet inlet = {.before = inflow->total_weight,
                          .area = element->area,
                          .element = n,
                          .is_obstructed = true};
        sp_copy(element->vertex[0], inlet.origin);
        sp_copy(element->normal, inlet.normal);
        for (int edge = 0; edge + 1 < surface->host.dimension; edge++)
            sp_difference(element->vertex[edge + 1], inlet.origin, inlet.edge[edge]);
        for (int axis = 0; axis < 3 && fix->along_normals; axis++)
            mix.state.stream[axis] = sp_length(state.stream) * inlet.normal[axis];
        QN_TRY(sp_emitter_weigh(&fix->emitter, &mix, inlet.area / all_area, &inlet, shares));
        inflow->total_weight += inlet.weight;
        if (reaches_own_cells(&context->domain->host, element))
            QN_TRY(sp_inflow_add(inflow, &inlet, &mix, shares, n));
    }
    return sp_inflow_finish(inflow, 0);
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    emit_surf *fix = self;
    QN_TRY(sp_emitter_define(context, self, list_inlets, args));
    fix->group = qn_arg_group_of(&context->domain->surface->groups, args);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "n"))
            fix->emitter.inflow.quota = qn_arg_int(args, "particle count", 0, INT64_MAX);
        else if (qn_arg_is(args, "normal"))
            fix->along_normals = qn_arg_yes_no(args, "normal");
        else if (qn_find_choice(qn_arg_peek(args, 0), "subsonic|custom") >= 0)
            return qn_args_fail(args, "emit/surf %s is not supported", qn_arg_peek(args, 0));
        else if (!sp_emitter_take_keyword(context, self, args))
            qn_arg_unknown(args, "emit/surf keyword");
    }
    return QN_OK;
}

const qn_style sp_fix_emit_surf = {.bytes = sizeof(emit_surf),
                                   .define = define,
                                   .update = sp_emitter_update,
                                   .at = {[SP_STAGE_BOUND] = sp_emitter_bound,
                                          [SP_STAGE_SETUP] = sp_emitter_setup,
                                          [SP_STAGE_START_OF_STEP] = sp_emitter_emit,
                                          [SP_STAGE_FINISH] = sp_emitter_finish},
                                   .destroy = sp_emitter_destroy};
