/* Groups, and LAMMPS's command for them. It works on the host, as a deck calls it seldom. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dump.h"

static const char mask_name[] = "mask";

qn_status qn_groups_add_mask(qn_script *script) {
    qn_groups *groups = &script->groups;
    if (groups->mask.data) return QN_OK;
    return qn_columns_add(groups->scope->set, QN_FIELD(&groups->mask), mask_name, 1,
                          QN_MIGRATES | QN_STORED | QN_OPTIONAL);
}

/* A deleted group leaves its number free, under an empty name. */
int qn_arg_group_of(const qn_groups *groups, qn_args *args) {
    const char *names[QN_GROUP_LIMIT];
    int numbers[QN_GROUP_LIMIT] = {0}, count = 0;
    for (int n = 0; n < groups->count; n++) {
        names[count] = groups->name[n];
        numbers[count] = n;
        count += groups->name[n][0] != '\0';
    }
    return numbers[qn_arg_choice_of(args, "group", names, count)];
}

int qn_arg_group(const qn_script *script, qn_args *args) {
    return qn_arg_group_of(&script->groups, args);
}

/* The count of the groups if there is none of this name. */
static int find_group(const qn_groups *groups, const char *name) {
    int group = 0;
    while (group < groups->count && strcmp(groups->name[group], name) != 0) group++;
    return group;
}

qn_status qn_group_called(qn_groups *groups, const char *name, int *group) {
    *group = find_group(groups, name);
    if (*group < groups->count) return QN_OK;
    *group = find_group(groups, "");
    if (*group == QN_GROUP_LIMIT)
        return qn_fail(QN_BAD_INPUT, "there can be at most %d groups", QN_GROUP_LIMIT);
    snprintf(groups->name[*group], QN_NAME_LIMIT, "%s", name);
    groups->count = QN_MAX(groups->count, *group + 1);
    return QN_OK;
}

static uint32_t *mask_in(const qn_script *script, const void *record) {
    return (uint32_t *)((char *)record +
                        qn_columns_find(script->groups.scope->set, mask_name)->offset);
}

bool qn_group_has(const qn_script *script, int group, const void *record) {
    return *(const int64_t *)record > 0 && (group == 0 || *mask_in(script, record) >> group & 1);
}

static void add_range(qn_number_list *list, int64_t first, int64_t last, int64_t step) {
    list->of[list->count].first = first;
    list->of[list->count].last = last;
    list->of[list->count++].step = step;
}

/* N, FIRST:LAST or FIRST:LAST:STEP */
static void read_range(qn_args *args, qn_number_list *list) {
    char word[QN_NAME_LIMIT] = "", *rest = word;
    qn_arg_copy(args, "value", word, sizeof word);
    int64_t numbers[3] = {0, 0, 1};
    int count = 0;
    for (; rest && count < 3; count++)
        if (qn_parse_int(strsep(&rest, ":"), &numbers[count]) != QN_OK)
            qn_args_fail(args, "%s", qn_error_message());
    if (rest || numbers[0] < 0 || numbers[2] < 1)
        qn_args_fail(args, "a value is N, FIRST:LAST or FIRST:LAST:STEP, with no negative number");
    add_range(list, numbers[0], numbers[count > 1], QN_MAX(numbers[2], 1));
}

static void read_comparison(qn_args *args, int comparison, qn_number_list *list) {
    qn_args_skip(args, 1);
    const int64_t most = INT64_MAX, a = qn_arg_int(args, "value", 0, most - 1);
    const int64_t b = comparison == 6 ? qn_arg_int(args, "value", 0, most) : 0;
    const int64_t matches[][2] = {{0, a - 1}, {0, a},     {a + 1, most}, {a, most},
                                  {a, a},     {0, a - 1}, {a, b}};
    add_range(list, matches[comparison][0], matches[comparison][1], 1);
    if (comparison == 5) add_range(list, a + 1, most, 1);
}

qn_status qn_number_list_take(qn_args *args, qn_number_list *list) {
    const int comparison = qn_find_choice(qn_arg_peek(args, 0), "<|<=|>|>=|==|!=|<>");
    QN_TRY(qn_calloc("a group", qn_args_left(args) + 2, sizeof *list->of, &list->of));
    if (comparison >= 0) {
        read_comparison(args, comparison, list);
    } else {
        do read_range(args, list);
        while (qn_args_left(args));
    }
    return qn_args_end(args);
}

bool qn_number_list_has(const qn_number_list *list, int64_t number) {
    for (int n = 0; n < list->count; n++) {
        const int64_t first = list->of[n].first;
        if (number >= first && number <= list->of[n].last &&
            (number - first) % list->of[n].step == 0)
            return true;
    }
    return false;
}

enum { REGION, TYPE, ID, MOLECULE, UNION, INTERSECT, SUBTRACT, EMPTY, CLEAR, DELETE };

static const char *const field_of_style[] = {[TYPE] = "type", [ID] = "id", [MOLECULE] = "molecule"};

/* The members that a command adds. The operations on groups have the first and the others as masks.
 */
typedef struct {
    int style;
    const qn_region *region;
    qn_number_list numbers;
    uint32_t first, others;
} rule;

static qn_status read_rule(qn_script *script, qn_args *args, rule *members) {
    const int style = members->style = qn_arg_choice(
        args, "group style", "region|type|id|molecule|union|intersect|subtract|empty|clear|delete");
    if (style == REGION) {
        members->region = qn_arg_named(args, "region", script->regions);
    } else if (style <= MOLECULE) {
        if (!qn_columns_find(script->groups.scope->set, field_of_style[style]))
            return qn_args_fail(args, "these atoms have no molecule IDs; use `atom_style bond`");
        return qn_number_list_take(args, &members->numbers);
    } else if (style < EMPTY) {
        members->first = UINT32_C(1) << qn_arg_group(script, args);
        while (qn_args_left(args)) members->others |= UINT32_C(1) << qn_arg_group(script, args);
    }
    return qn_args_end(args);
}

static bool matches(const qn_script *script, const rule *members, const void *record) {
    const qn_columns *set = script->groups.scope->set;
    if (members->style == REGION) {
        const char *x = (const char *)record + qn_columns_find(set, "x")->offset;
        return qn_region_contains(members->region, (const double *)x);
    }
    if (members->style <= MOLECULE) {
        const qn_field *field = qn_columns_find(set, field_of_style[members->style]);
        return qn_number_list_has(&members->numbers, (int64_t)qn_field_value(field, record, 0));
    }
    const uint32_t mask = *mask_in(script, record) | 1, all = members->first | members->others;
    if (members->style == SUBTRACT) return mask & members->first && !(mask & members->others);
    return members->style == INTERSECT ? (mask & all) == all : (mask & all) != 0;
}

static qn_status change_members(qn_script *script, const char *name, const rule *members) {
    qn_groups *groups = &script->groups;
    qn_columns *set = groups->scope->set;
    int group;
    QN_TRY(qn_group_called(groups, name, &group));
    QN_TRY(qn_groups_add_mask(script));

    qn_records records;
    int64_t size = 0;
    QN_TRY(qn_columns_mirror(set, (qn_span){0, set->count}, &records));
    for (int64_t n = 0; n < set->count; n++) {
        void *record = qn_record(records, n);
        if (members->style >= CLEAR)
            *mask_in(script, record) &= ~(UINT32_C(1) << group);
        else if (qn_group_has(script, 0, record) && matches(script, members, record))
            *mask_in(script, record) |= UINT32_C(1) << group;
        size += qn_group_has(script, group, record);
    }
    QN_TRY(qn_columns_put(set, 0, records.data, set->count, set->record_bytes));
    qn_view_free(script->app->exec, &records);
    script->clock.version++;
    if (members->style == DELETE) groups->name[group][0] = '\0';
    if (members->style >= CLEAR) return QN_OK;
    qn_print(script->app, "%" PRId64 " %ss in group %s\n",
             qn_comm_reduce_i64(script->app->comm, QN_OP_SUM, size), groups->scope->noun, name);
    return QN_OK;
}

static qn_status refuse_user(const char *group, const char *kind, const qn_named *user) {
    return qn_fail(QN_BAD_INPUT, "group %s cannot be deleted while %s %s uses it", group, kind,
                   user->name);
}

static qn_status require_removable(const qn_script *script, const char *name, bool deleting) {
    const int group = find_group(&script->groups, name);
    if (group == script->groups.count) return qn_fail(QN_BAD_INPUT, "there is no group '%s'", name);
    if (group == 0) return qn_fail(QN_BAD_INPUT, "the group all cannot be cleared or deleted");
    if (!deleting) return QN_OK;
    QN_EACH(const qn_source, fix, script->fixes) {
        if (fix->group == group) return refuse_user(name, "fix", &fix->id);
    }
    QN_EACH(const qn_source, compute, script->computes) {
        if (compute->group == group) return refuse_user(name, "compute", &compute->id);
    }
    QN_EACH(const qn_dump, dump, script->dumps) {
        if (dump->selection == group) return refuse_user(name, "dump", &dump->id);
    }
    return QN_OK;
}

qn_status qn_group_command(void *state, qn_args *args) {
    qn_script *script = state;
    QN_TRY(qn_require_box(script, args));
    char name[QN_NAME_LIMIT] = "";
    rule members = {0};
    qn_arg_new_id(args, "group ID", false, name);
    qn_status status = read_rule(script, args, &members);
    if (status == QN_OK && members.style >= CLEAR)
        status = require_removable(script, name, members.style == DELETE);
    if (status == QN_OK) status = change_members(script, name, &members);
    free(members.numbers.of);
    return status;
}
