/* The commands that bring bodies into the box, and give their elements groups and wall models. */
#include <inttypes.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "fixes/saved_averages.h"

enum { NO_PARTICLES, CHECK_PARTICLES, KEEP_PARTICLES };

typedef struct {
    sp_surface_draft draft;
    bool has_types;
    int particles;
} surface_request;

static qn_status read_file(void *context, qn_text *text) {
    surface_request *request = context;
    return sp_read_surface_file(text, request->has_types, &request->draft);
}

/* In two dimensions the third number must be the one that changes nothing. */
static void take_vector(qn_args *args, const char *what, int dimension, double flat_z,
                        double to[3]) {
    for (int axis = 0; axis < 3; axis++) to[axis] = qn_arg_real(args, what);
    if (dimension == 2 && to[2] != flat_z)
        qn_args_fail(args, "in two dimensions the z of %s must be %g", what, flat_z);
}

/* Says whether the next word was a transform. */
static bool take_transform(const qn_script_box *box, qn_args *args, sp_surface_draft *draft) {
    double given[3], shift[3];
    if (qn_arg_is(args, "origin")) {
        take_vector(args, "origin", box->dimension, 0, draft->origin);
    } else if (qn_arg_is(args, "trans")) {
        take_vector(args, "trans", box->dimension, 0, shift);
        sp_draft_translate(draft, shift);
    } else if (qn_arg_is(args, "atrans")) {
        take_vector(args, "atrans", box->dimension, 0, given);
        sp_difference(given, draft->origin, shift);
        sp_draft_translate(draft, shift);
    } else if (qn_arg_is(args, "ftrans")) {
        take_vector(args, "ftrans", box->dimension, 0.5, given);
        for (int axis = 0; axis < 3; axis++)
            shift[axis] =
                box->lo[axis] + given[axis] * (box->hi[axis] - box->lo[axis]) - draft->origin[axis];
        sp_draft_translate(draft, shift);
    } else if (qn_arg_is(args, "scale")) {
        take_vector(args, "scale", box->dimension, 1, given);
        sp_draft_scale(draft, given);
    } else if (qn_arg_is(args, "rotate")) {
        const double degrees = qn_arg_real(args, "angle");
        take_vector(args, "axis", 3, 0, given);
        if (!(sp_length(given) > 0) || (box->dimension == 2 && (given[0] != 0 || given[1] != 0)))
            qn_args_fail(args, "the axis must not be zero, and in two dimensions must be along z");
        sp_draft_rotate(draft, degrees, given);
    } else if (qn_arg_is(args, "invert")) {
        sp_draft_invert(draft);
    } else {
        return false;
    }
    return true;
}

static qn_status clip(const sp_state *sim, qn_args *args, sp_surface_draft *draft) {
    const char *next = qn_arg_peek(args, 0);
    const bool has_fraction = next[0] && strchr("0123456789.+-", next[0]);
    const double fraction = has_fraction ? qn_arg_real_in(args, "fraction", 0, 0.499) : 0;
    const sp_bounds box = sp_grid_box(&sim->domain.host);
    QN_TRY(qn_args_status(args));
    QN_TRY(sp_draft_clip(draft, &box, fraction));
    qn_print(sim->script.app, "  clipped to %" PRId64 " elements\n", draft->count);
    return draft->count ? QN_OK : qn_args_fail(args, "no part of the surface is inside the box");
}

static qn_status take_keywords(sp_state *sim, qn_args *args, surface_request *request) {
    sp_surface_draft *draft = &request->draft;
    uint32_t groups = 0;
    int64_t added_type = 0;
    bool transparent = false;
    while (qn_args_left(args)) {
        if (take_transform(&sim->script.box, args, draft)) continue;
        if (qn_arg_is(args, "clip")) {
            QN_TRY(clip(sim, args, draft));
        } else if (qn_arg_is(args, "group")) {
            char name[QN_NAME_LIMIT];
            int group;
            qn_arg_new_id(args, "group ID", true, name);
            QN_TRY(qn_args_status(args));
            QN_TRY(qn_group_called(&sim->surface.groups, name, &group));
            groups |= UINT32_C(1) << group;
        } else if (qn_arg_is(args, "typeadd")) {
            added_type = qn_arg_int(args, "typeadd", 0, INT32_MAX);
        } else if (qn_arg_is(args, "transparent")) {
            transparent = true;
        } else if (qn_arg_is(args, "particle")) {
            request->particles = qn_arg_choice(args, "particle", "none|check|keep");
        } else if (strcmp(qn_arg_peek(args, 0), "type") == 0) {
            qn_args_fail(args, "read_surf's 'type' must come straight after the file's name");
        } else if (qn_find_choice(qn_arg_peek(args, 0), "custom|file") >= 0) {
            qn_args_fail(args, "read_surf %s is not supported", qn_arg_peek(args, 0));
        } else {
            qn_arg_unknown(args, "read_surf keyword");
        }
    }
    for (sp_element *element = draft->elements.data; element < draft->elements.data + draft->count;
         element++) {
        if (element->type + added_type > INT32_MAX)
            return qn_args_fail(args, "a type can be at most %d", INT32_MAX);
        element->type += (int32_t)added_type;
        element->groups = groups;
        element->transparent = transparent;
    }
    return qn_args_end(args);
}

static qn_status add_surface(sp_state *sim, const char *path, qn_args *args,
                             surface_request *request) {
    qn_app *app = sim->script.app;
    sp_particle_store *p = &sim->particles;
    qn_print(app, "Reading surface file %s ...\n", path);
    QN_TRY(qn_deck_read(app->deck, path, read_file, request));
    qn_print(app, "  %" PRId64 " %s\n", request->draft.count,
             sim->script.box.dimension == 2 ? "lines" : "triangles");
    QN_TRY(take_keywords(sim, args, request));
    const bool has_particles = qn_comm_any(app->comm, p->set.count > 0);
    if (has_particles && request->particles == NO_PARTICLES)
        return qn_args_fail(args,
                            "there are particles already; add 'particle check' to remove those "
                            "in the body's way");
    const int64_t before = sp_surface_count(&sim->surface);
    QN_TRY(sp_surface_add(&sim->surface, &sim->script.box, &request->draft));
    qn_view_free(app->exec, &request->draft.elements);
    QN_TRY(sp_void_outdated_averages(&sim->context, &sim->element_scope));

    p->torn = true;
    sp_particles_rearranged(p);
    QN_TRY(sp_domain_cut_again(&sim->domain));
    QN_TRY(sp_domain_describe_cuts(&sim->domain));
    if (has_particles) {
        int64_t removed;
        QN_TRY(sp_remove_buried(
            p, request->particles == CHECK_PARTICLES ? before : sp_surface_count(&sim->surface),
            &removed));
        qn_print(app, "  %" PRId64 " deleted particles\n", removed);
    }
    p->torn = false;
    return QN_OK;
}

qn_status sp_read_surf_command(void *state, qn_args *args) {
    sp_state *sim = state;
    QN_TRY(sp_require_grid(&sim->domain, args));
    const char *path = qn_arg_word(args, "surface file");
    surface_request request = {
        .draft = {.exec = sim->script.app->exec, .dimension = sim->script.box.dimension},
        .has_types = qn_arg_is(args, "type")};
    if (strchr(path, '%')) qn_args_fail(args, "a surface in several files (%%) is not supported");
    if (strcmp(qn_arg_peek(args, 0), "custom") == 0)
        qn_args_fail(args, "read_surf custom is not supported");
    QN_TRY(qn_args_status(args));
    const qn_status status = add_surface(sim, path, args, &request);
    qn_view_free(request.draft.exec, &request.draft.elements);
    return status;
}

qn_status sp_surf_collide_command(void *state, qn_args *args) {
    sp_state *sim = state;
    return sp_walls_define(&sim->walls, &sim->script, args);
}

qn_status sp_surf_modify_command(void *state, qn_args *args) {
    sp_state *sim = state;
    sp_surface *surface = &sim->surface;
    if (sp_surface_count(surface) == 0)
        return qn_args_fail(args, "surf_modify must come after read_surf");
    const int group = qn_arg_group_of(&surface->groups, args);
    const sp_named_wall *model = NULL;
    do {
        if (qn_arg_choice(args, "surf_modify keyword", "collide|react") == 0)
            model = qn_arg_named(args, "surf_collide model", sim->walls.models);
        else if (!qn_arg_is(args, "none"))
            return qn_args_fail(args, "surface chemistry (surf_modify react) is not supported");
    } while (qn_args_left(args));
    QN_TRY(qn_args_end(args));
    for (int64_t n = 0; model && n < sp_surface_count(surface); n++) {
        sp_element *element = &qn_at(surface->host.elements, n);
        if (sp_element_in_group(element, group)) element->wall = model->number;
    }
    return sp_surface_upload(surface);
}

/* ---- group ---- */

enum { TYPE, ID, REGION, UNION, INTERSECT, SUBTRACT, CLEAR };

typedef struct {
    int style;
    qn_number_list numbers;
    const qn_region *region;
    sp_region_rule region_rule;
    uint32_t first, others; /* groups */
} group_rule;

static qn_status take_rule(sp_state *sim, qn_args *args, group_rule *rule) {
    const qn_groups *groups = &sim->surface.groups;
    if (qn_arg_choice(args, "kind of group", "surf|grid") == 1)
        return qn_args_fail(args, "groups of cells are not supported");
    rule->style =
        qn_arg_choice(args, "group style", "type|id|region|union|intersect|subtract|clear");
    if (rule->style <= ID) return qn_number_list_take(args, &rule->numbers);
    if (rule->style == REGION) {
        rule->region = qn_arg_named(args, "region", sim->script.regions);
        rule->region_rule =
            (sp_region_rule)qn_arg_choice(args, "region rule", SP_REGION_RULE_NAMES);
    } else if (rule->style != CLEAR) {
        rule->first = UINT32_C(1) << qn_arg_group_of(groups, args);
        while (qn_args_left(args)) rule->others |= UINT32_C(1) << qn_arg_group_of(groups, args);
    }
    return qn_args_end(args);
}

static bool region_holds(const group_rule *rule, const sp_element *element, int dimension) {
    double centre[3];
    sp_element_point(element, 1.0 / dimension, dimension == 3 ? 1.0 / 3 : 0, centre);
    if (rule->region_rule == SP_CENTRE) return qn_region_contains(rule->region, centre);
    int held = 0;
    for (int n = 0; n < dimension; n++)
        held += qn_region_contains(rule->region, element->vertex[n]);
    return rule->region_rule == SP_ONE_CORNER ? held > 0 : held == dimension;
}

static bool matches(const group_rule *rule, const sp_surface_mesh *mesh, int64_t number) {
    const sp_element *element = &qn_at(mesh->elements, number);
    const uint32_t mask = element->groups | 1, all = rule->first | rule->others;
    switch (rule->style) {
    case TYPE: return qn_number_list_has(&rule->numbers, element->type);
    case ID: return qn_number_list_has(&rule->numbers, number + 1);
    case REGION: return region_holds(rule, element, mesh->dimension);
    case UNION: return mask & all;
    case INTERSECT: return (mask & all) == all;
    default: return mask & rule->first && !(mask & rule->others);
    }
}

static qn_status apply_rule(sp_state *sim, const char *name, const group_rule *rule) {
    sp_surface *surface = &sim->surface;
    int group;
    QN_TRY(qn_group_called(&surface->groups, name, &group));
    if (group == 0 && rule->style == CLEAR)
        return qn_fail(QN_BAD_INPUT, "the group all cannot be cleared");
    int64_t size = 0;
    for (int64_t n = 0; n < sp_surface_count(surface); n++) {
        sp_element *element = &qn_at(surface->host.elements, n);
        if (rule->style == CLEAR)
            element->groups &= ~(UINT32_C(1) << group);
        else if (matches(rule, &surface->host, n))
            element->groups |= UINT32_C(1) << group;
        size += sp_element_in_group(element, group);
    }
    qn_print(sim->script.app, "%" PRId64 " surface elements in group %s\n", size, name);
    sim->script.clock.version++;
    return sp_surface_upload(surface);
}

qn_status sp_group_command(void *state, qn_args *args) {
    char name[QN_NAME_LIMIT];
    group_rule rule = {0};
    qn_arg_new_id(args, "group ID", true, name);
    qn_status status = take_rule(state, args, &rule);
    if (status == QN_OK) status = apply_rule(state, name, &rule);
    free(rule.numbers.of);
    return status;
}
