/* The commands that make the grid, share it out and write it. */
#include <inttypes.h>
#include <stdlib.h>

#include <quern/text_output.h>

#include "commands/commands.h"

/* Which cells of the level above a level divides: those with these indices in their own parent,
 * from 1, or those in a region. */
typedef struct {
    bool is_given;
    int64_t cells[3];
    qn_span indices[3];
    const qn_region *region;
} level_rule;

typedef struct {
    int levels;
    level_rule of[SP_LEVEL_LIMIT];
    sp_region_rule region_rule;
    bool assigns;
} grid_request;

void sp_arg_cell_counts(qn_args *args, int64_t cells[3]) {
    for (int axis = 0; axis < 3; axis++) cells[axis] = qn_arg_int(args, "cell count", 1, 1 << 30);
}

/* N, *, M*, *N or M*N. Its `end` is the last number. */
static qn_span take_range(qn_args *args, const char *what, int64_t first, int64_t last) {
    char word[QN_NAME_LIMIT] = "";
    qn_arg_copy(args, what, word, sizeof word);
    char *star = strchr(word, '*');
    const char *upper = star ? star + 1 : word;
    if (star) *star = '\0';
    qn_span range = {first, last};
    if ((word[0] && qn_parse_int(word, &range.begin) != QN_OK) ||
        (upper[0] && qn_parse_int(upper, &range.end) != QN_OK) || range.begin < first ||
        range.end > last || range.begin > range.end) {
        qn_args_fail(args, "the %s must be N, *, M*, *N or M*N, from %" PRId64 " to %" PRId64, what,
                     first, last);
        return (qn_span){first, first - 1};
    }
    return range;
}

static void take_level_rule(const sp_state *sim, qn_args *args, bool by_region,
                            grid_request *request) {
    if (request->levels < 2)
        qn_args_fail(args, "subset and region must follow 'levels N', with N from 2");
    const qn_span levels = take_range(args, "levels", 2, request->levels);
    level_rule rule = {.is_given = true};
    if (by_region) rule.region = qn_arg_named(args, "region", sim->script.regions);
    for (int axis = 0; axis < 3 && !by_region; axis++)
        rule.indices[axis] = take_range(args, "parents' indices", 1, INT32_MAX);
    sp_arg_cell_counts(args, rule.cells);
    for (int64_t level = levels.begin; level <= levels.end; level++) {
        if (request->of[level - 1].is_given)
            qn_args_fail(args, "level %" PRId64 " is defined twice", level);
        request->of[level - 1] = rule;
    }
}

static qn_status take_request(const sp_state *sim, qn_args *args, grid_request *request) {
    sp_arg_cell_counts(args, request->of[0].cells);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "levels")) {
            request->levels = (int)qn_arg_int(args, "number of levels", 1, SP_LEVEL_LIMIT);
        } else if (qn_arg_is(args, "subset")) {
            take_level_rule(sim, args, false, request);
        } else if (qn_arg_is(args, "region")) {
            take_level_rule(sim, args, true, request);
        } else if (qn_arg_is(args, "inside")) {
            request->region_rule = (sp_region_rule)qn_arg_choice(args, "inside", "any|all");
        } else {
            /* These say which rank gets which cell, and no result depends on that. */
            request->assigns = true;
            if (qn_arg_is(args, "block"))
                qn_args_skip(args, 3);
            else if (qn_arg_is(args, "stride") || qn_arg_is(args, "clump"))
                qn_args_skip(args, 1);
            else if (!qn_arg_is(args, "random"))
                qn_arg_unknown(args, "create_grid keyword");
        }
    }
    for (int level = 1; level < request->levels; level++) {
        const level_rule *rule = &request->of[level];
        if (!rule->is_given) qn_args_fail(args, "level %d needs a subset or a region", level + 1);
        for (int axis = 0; axis < 3; axis++) {
            const qn_span wanted = rule->indices[axis];
            if ((wanted.end == INT32_MAX ? wanted.begin : wanted.end) > rule[-1].cells[axis])
                qn_args_fail(args,
                             "the subset of level %d names parents that level %d does not have",
                             level + 1, level);
        }
    }
    return qn_args_end(args);
}

static bool divides(const sp_grid_domain *domain, const grid_request *request,
                    const sp_cell_info *leaf) {
    const level_rule *rule = &request->of[leaf->level + 1];
    if (rule->region)
        return sp_region_holds_cell(domain, rule->region, request->region_rule, leaf->id);
    const sp_grid_level *level = &domain->level[leaf->level];
    int64_t index[3];
    qn_box_cell(qn_box_of_size(level->cells[0], level->cells[1], level->cells[2]),
                sp_id_child(leaf->id, level), index);
    bool chosen = true;
    for (int axis = 0; axis < 3; axis++)
        chosen &=
            index[axis] + 1 >= rule->indices[axis].begin && index[axis] < rule->indices[axis].end;
    return chosen;
}

static qn_status create_level(sp_grid_domain *domain, const grid_request *request, int level) {
    sp_leaf_1d leaves;
    QN_TRY(sp_domain_add_level(domain, request->of[level].cells));
    QN_TRY(sp_domain_list_leaves(domain, &leaves));
    for (sp_leaf *leaf = leaves.data; leaf < leaves.data + leaves.extent[0]; leaf++)
        if (leaf->info.level + 1 == level && divides(domain, request, &leaf->info))
            leaf->change = SP_LEAF_REFINES;
    const qn_status status = sp_domain_change_leaves(domain, leaves.ro);
    qn_view_free(domain->app->exec, &leaves);
    return status;
}

qn_status sp_create_grid_command(void *state, qn_args *args) {
    sp_state *sim = state;
    sp_grid_domain *domain = &sim->domain;
    QN_TRY(qn_require_box(&sim->script, args));
    if (domain->exists) return qn_args_fail(args, "the grid has already been created");
    grid_request request = {.levels = 1};
    QN_TRY(take_request(sim, args, &request));
    if (request.assigns)
        qn_mention_no_effect(sim->script.app, "create_grid's assignment of cells",
                             "the grid is bisected into a block for each rank");
    sp_particles_rearranged(&sim->particles);
    QN_TRY(sp_domain_create_grid(domain, &sim->script.box, request.of[0].cells));
    sim->particles.torn = true;
    for (int level = 1; level < request.levels && level == domain->levels; level++)
        QN_TRY(create_level(domain, &request, level));
    sim->particles.torn = false;
    qn_print(sim->script.app, "Created %" PRId64 " child grid cells\n", domain->total_leaves);
    return QN_OK;
}

qn_status sp_balance_grid_command(void *state, qn_args *args) {
    sp_state *sim = state;
    QN_TRY(sp_require_grid(&sim->domain, args));
    const bool wanted = strcmp(qn_arg_peek(args, 0), "none") != 0;
    bool by_particles;
    int64_t moved = 0;
    QN_TRY(sp_arg_balance_style(sim->script.app, args, &by_particles));
    if (wanted) QN_TRY(sp_rebalance(&sim->particles, by_particles, &moved));
    qn_print(sim->script.app, "Balance grid migrated %" PRId64 " cells\n", moved);
    return QN_OK;
}

qn_status sp_write_grid_command(void *state, qn_args *args) {
    sp_state *sim = state;
    QN_TRY(sp_require_grid(&sim->domain, args));
    const char *name = qn_arg_word(args, "grid file");
    if (qn_arg_is(args, "custom")) return qn_args_fail(args, "write_grid custom is not supported");
    QN_TRY(qn_args_end(args));
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(name, sim->script.clock.step, 0, path, sizeof path));
    return sp_domain_write_text(&sim->domain, path);
}
