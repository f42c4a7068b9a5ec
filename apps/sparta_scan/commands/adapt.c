/* adapt_grid: refines and coarsens leaves by their particles, the surface, a value or chance. A
 * pass decides everything on the grid as it stands, so it moves a cell by one level at most. */
#include <inttypes.h>

#include "commands/commands.h"

enum { REFINE, COARSEN, ACTIONS };
enum { PARTICLE, SURF, VALUE, RANDOM };
enum { SUM, MIN, MAX };

typedef struct {
    sp_state *sim;
    int actions[ACTIONS], action_count, style;
    double threshold[ACTIONS];
    bool if_more[ACTIONS]; /* than the threshold */
    int combine, group;
    double least_edge, direction[3];
    qn_reference value;
    int64_t passes, most_levels, least_levels, cells[3];
    bool has_cells;
    const qn_region *region;
    sp_region_rule region_rule;

    /* Of a pass. */
    qn_random_key key;
    qn_f64_1d values; /* of the cells, in host memory */
    sp_leaf_1d leaves;
    bool reaches_limit; /* whether a leaf was due for a level that cannot be added */
    int64_t changed[ACTIONS];
} adaptation;

static qn_status take_style(adaptation *a, qn_args *args) {
    a->style = qn_arg_choice(args, "adapt style", "particle|surf|value|random");
    if (a->style == SURF) {
        a->group = qn_arg_group_of(&a->sim->surface.groups, args);
        a->least_edge = qn_arg_nonnegative(args, "cell size");
        return qn_args_status(args);
    }
    if (a->style == VALUE) {
        QN_TRY(qn_reference_parse(qn_arg_word(args, "value"), &a->value));
        QN_TRY(qn_args_status(args));
        QN_TRY(qn_reference_require_items(&a->sim->script, &a->value, &a->sim->cell_scope));
    }
    for (int action = 0; action < ACTIONS; action++)
        a->threshold[action] = a->style == RANDOM ? qn_arg_real_in(args, "fraction", 0, 1)
                                                  : qn_arg_real(args, "threshold");
    return qn_args_status(args);
}

static void take_keywords(adaptation *a, qn_args *args) {
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "iterate")) {
            a->passes = qn_arg_int(args, "iterate", 1, INT32_MAX);
        } else if (qn_arg_is(args, "maxlevel")) {
            a->most_levels = qn_arg_int(args, "maxlevel", 0, INT32_MAX);
        } else if (qn_arg_is(args, "minlevel")) {
            a->least_levels = qn_arg_int(args, "minlevel", 1, INT32_MAX);
        } else if (qn_arg_is(args, "thresh")) {
            for (int action = 0; action < ACTIONS; action++)
                a->if_more[action] = qn_arg_choice(args, "thresh", "less|more") == 1;
        } else if (qn_arg_is(args, "combine")) {
            a->combine = qn_arg_choice(args, "combine", "sum|min|max");
        } else if (qn_arg_is(args, "cells")) {
            sp_arg_cell_counts(args, a->cells);
            a->has_cells = true;
        } else if (qn_arg_is(args, "region")) {
            a->region = qn_arg_named(args, "region", a->sim->script.regions);
            a->region_rule =
                (sp_region_rule)qn_arg_choice(args, "region rule", SP_REGION_RULE_NAMES);
        } else if (qn_arg_is(args, "dir")) {
            for (int axis = 0; axis < 3; axis++) a->direction[axis] = qn_arg_real(args, "dir");
        } else if (strcmp(qn_arg_peek(args, 0), "file") == 0) {
            qn_args_fail(args, "adapt_grid file is not supported; use write_grid");
        } else {
            qn_arg_unknown(args, "adapt_grid keyword");
        }
    }
    if (a->style != VALUE) {
        a->combine = SUM;
        a->if_more[REFINE] = true;
        a->if_more[COARSEN] = false;
    }
    if (a->cells[0] * a->cells[1] == 1 && a->cells[2] == 1)
        qn_args_fail(args, "a parent must have two children or more");
    if (a->sim->script.box.dimension == 2 && a->cells[2] != 1)
        qn_args_fail(args, "in two dimensions the grid must have one cell in z");
}

/* ---- Deciding ---- */

static qn_status count_particles(adaptation *a) {
    sp_particle_store *p = &a->sim->particles;
    qn_i32_1d offsets;
    QN_TRY(sp_lists_sort(p));
    QN_TRY(qn_view_mirror_copy(p->exec, &offsets, p->lists.offsets, QN_HOST));
    for (int64_t cell = 0, groups = p->lists.groups; cell < a->values.extent[0]; cell++)
        qn_at(a->values, cell) =
            qn_at(offsets, (cell + 1) * groups) - qn_at(offsets, cell * groups);
    qn_view_free(p->exec, &offsets);
    return QN_OK;
}

static qn_status find_values(adaptation *a) {
    qn_script *script = &a->sim->script;
    if (a->style == SURF || a->style == RANDOM) return QN_OK;
    QN_TRY(qn_view_create(script->app->exec, &a->values, "cell values", QN_HOST,
                          a->sim->domain.set.count));
    if (a->style == PARTICLE) return count_particles(a);
    qn_const_f64_1d values;
    qn_averages averages = QN_AVERAGES_FORMED;
    QN_TRY(qn_reference_items(script, &a->value, &values, &averages));
    if (averages != QN_AVERAGES_FORMED)
        return qn_fail(QN_BAD_INPUT, "%s has no averages yet; run for a whole window first",
                       a->value.text);
    return qn_view_copy(script->app->exec, a->values, values);
}

static double combined_value(const adaptation *a, const sp_leaf *leaves, int64_t count) {
    double value = a->combine == SUM ? 0 : a->combine == MIN ? INFINITY : -INFINITY;
    for (const sp_leaf *leaf = leaves; leaf < leaves + count; leaf++) {
        for (int32_t index = leaf->info.index; index < leaf->info.index + leaf->pieces; index++) {
            const double own = qn_at(
                a->values, sp_grid_cell_of_root(&a->sim->domain.host, leaf->info.root, index));
            value = a->combine == SUM ? value + own : (a->combine == MIN ? fmin : fmax)(value, own);
        }
    }
    return value;
}

static bool faces_direction(const void *context, QN_UNUSED int32_t number,
                            const sp_element *element) {
    const adaptation *a = context;
    return sp_element_in_group(element, a->group) && sp_dot(element->normal, a->direction) <= 0;
}

static bool opposes_direction(const void *context, int32_t number, const sp_element *element) {
    return faces_direction(context, number, element) &&
           sp_dot(element->normal, ((const adaptation *)context)->direction) < 0;
}

/* Whether the style calls for an action on the cell `id`, which is one leaf or the parent of
 * several.
 */
static bool is_due(const adaptation *a, int action, int64_t id, const sp_leaf *leaves,
                   int64_t count) {
    const sp_grid_domain *domain = &a->sim->domain;
    bool due;
    if (a->style == RANDOM) {
        qn_random random = qn_random_start(a->key, (uint64_t)id);
        due = qn_random_uniform(&random) < a->threshold[action];
    } else if (a->style == SURF) {
        if (sp_grid_is_plain(&domain->host) || sp_grid_clearance(&domain->host, leaves->info.root))
            return false;
        const sp_bounds box = sp_grid_id_bounds(&domain->host, id);
        due = sp_surface_touches(domain->surface, &box,
                                 action == REFINE ? faces_direction : opposes_direction, a);
    } else {
        const double value = combined_value(a, leaves, count);
        due = a->if_more[action] ? value > a->threshold[action] : value < a->threshold[action];
    }
    return due && (!a->region || sp_region_holds_cell(domain, a->region, a->region_rule, id));
}

static bool children_are_too_small(const adaptation *a, const sp_cell_info *leaf) {
    const sp_grid_domain *domain = &a->sim->domain;
    const sp_bounds box = sp_grid_id_bounds(&domain->host, leaf->id);
    const bool is_defined = leaf->level + 1 < domain->levels;
    for (int axis = 0; axis < domain->host.dimension; axis++) {
        const int64_t cells =
            is_defined ? domain->level[leaf->level + 1].cells[axis] : a->cells[axis];
        if ((box.hi[axis] - box.lo[axis]) / (double)cells < a->least_edge) return true;
    }
    return false;
}

static void choose_refined(adaptation *a) {
    for (sp_leaf *leaf = a->leaves.data; leaf < a->leaves.data + a->leaves.extent[0]; leaf++) {
        const int level = leaf->info.level + 1;
        if (leaf->change || leaf->info.kind == SP_CELL_SOLID ||
            (a->most_levels && level >= a->most_levels) ||
            !is_due(a, REFINE, leaf->info.id, leaf, 1) ||
            (a->style == SURF && children_are_too_small(a, &leaf->info)))
            continue;
        if (level == a->sim->domain.levels) {
            a->reaches_limit = true;
            continue;
        }
        leaf->change = SP_LEAF_REFINES;
        a->changed[REFINE]++;
    }
}

static void choose_coarsened(adaptation *a) {
    const sp_grid_domain *domain = &a->sim->domain;
    for (int64_t n = 0; n < a->leaves.extent[0]; n++) {
        sp_leaf *first = &qn_at(a->leaves, n);
        const int64_t family = sp_leaf_family(domain, a->leaves.ro, n);
        bool is_free = family > 0 && first->info.level >= a->least_levels;
        for (int64_t child = 0; child < family; child++)
            is_free &= first[child].change == SP_LEAF_STAYS;
        if (!is_free || !is_due(a, COARSEN, sp_parent_id(domain, &first->info), first, family))
            continue;
        for (int64_t child = 0; child < family; child++) first[child].change = SP_LEAF_COARSENS;
        a->changed[COARSEN]++;
    }
}

/* ---- Passes ---- */

static qn_status take_pass(adaptation *a, int64_t pass) {
    sp_state *sim = a->sim;
    sp_grid_domain *domain = &sim->domain;
    qn_comm *comm = sim->script.app->comm;
    a->key = sp_random_key_now(&sim->particles, SP_RANDOM_ADAPTATION);
    a->key.salt += (uint32_t)pass + (uint32_t)domain->total_leaves;
    QN_TRY(find_values(a));
    QN_TRY(sp_domain_list_leaves(domain, &a->leaves));

    /* The next level is defined on trial, and is forgotten again if it gets no cells. */
    const int levels = domain->levels;
    const bool can_deepen = sp_domain_add_level(domain, a->cells) == QN_OK;
    a->changed[REFINE] = a->changed[COARSEN] = 0;
    for (int n = 0; n < a->action_count; n++)
        (a->actions[n] == REFINE ? choose_refined : choose_coarsened)(a);
    qn_comm_reduce(comm, QN_OP_SUM, QN_I64, a->changed, ACTIONS);
    if (!can_deepen && qn_comm_any(comm, a->reaches_limit))
        qn_warn(sim->script.app, "the cells on level %d are not refined: %s", levels,
                qn_error_message());
    a->reaches_limit = false;
    if (a->changed[REFINE] + a->changed[COARSEN] == 0) {
        domain->levels = levels;
        return QN_OK;
    }
    sim->particles.torn = true;
    sp_particles_rearranged(&sim->particles);
    QN_TRY(sp_domain_change_leaves(domain, a->leaves.ro));
    QN_TRY(sp_lists_set_groups(&sim->particles, sim->particles.lists.groups));
    sim->particles.torn = false;
    return QN_OK;
}

static void warn_of_fixed_levels(const adaptation *a) {
    const sp_grid_domain *domain = &a->sim->domain;
    for (int level = 1; a->has_cells && level < domain->levels; level++) {
        const int32_t *cells = domain->level[level].cells;
        if (cells[0] != a->cells[0] || cells[1] != a->cells[1] || cells[2] != a->cells[2])
            qn_warn(domain->app, "level %d keeps its %d %d %d cells in a parent", level + 1,
                    cells[0], cells[1], cells[2]);
    }
}

qn_status sp_adapt_grid_command(void *state, qn_args *args) {
    sp_state *sim = state;
    qn_app *app = sim->script.app;
    QN_TRY(sp_require_grid(&sim->domain, args));
    adaptation a = {.sim = sim,
                    .action_count = 1,
                    .if_more = {true, false},
                    .passes = 1,
                    .least_levels = 1,
                    .cells = {2, 2, sim->script.box.dimension - 1}};
    qn_arg_group(&sim->script, args);
    a.actions[0] = qn_arg_choice(args, "action", "refine|coarsen");
    if (qn_arg_is(args, a.actions[0] == REFINE ? "coarsen" : "refine"))
        a.actions[a.action_count++] = !a.actions[0];
    QN_TRY(take_style(&a, args));
    take_keywords(&a, args);
    QN_TRY(qn_args_end(args));
    if (a.style == RANDOM && !sim->particles.seed)
        return qn_args_fail(args, "adapt_grid random must come after seed");
    warn_of_fixed_levels(&a);

    qn_print(app, "Adapting grid ...\n");
    int64_t refined = 0, coarsened = 0;
    for (int64_t pass = 0; pass < a.passes; pass++) {
        const qn_status status = take_pass(&a, pass);
        qn_view_free(app->exec, &a.values);
        qn_view_free(app->exec, &a.leaves);
        QN_TRY(status);
        if (a.changed[REFINE] + a.changed[COARSEN] == 0) break;
        refined += a.changed[REFINE];
        coarsened += a.changed[COARSEN];
    }
    qn_print(app, "  %" PRId64 " cells refined, %" PRId64 " cells coarsened\n", refined, coarsened);
    qn_print(app, "  adapted to %" PRId64 " grid cells\n", sim->domain.total_leaves);
    return sp_domain_describe_cuts(&sim->domain);
}
