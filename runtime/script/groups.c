/* Groups, and LAMMPS's command for them. It works on the host, as a deck calls it seldom. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

static const char mask_name[] = "mask";

qn_status qn_groups_add_mask(qn_script *script) {
    qn_groups *groups = &script->groups;
    if (groups->mask.data) return QN_OK;
    return qn_columns_add(groups->scope->set, QN_FIELD(&groups->mask), mask_name, 1,
                          QN_MIGRATES | QN_STORED | QN_OPTIONAL);
}

int qn_arg_group(const qn_script *script, qn_args *args) {
    const char *names[QN_GROUP_LIMIT];
    for (int n = 0; n < script->groups.count; n++) names[n] = script->groups.name[n];
    return qn_arg_choice_of(args, "group", names, script->groups.count);
}

static uint32_t *mask_in(const qn_script *script, const void *record) {
    return (uint32_t *)((char *)record +
                        qn_columns_find(script->groups.scope->set, mask_name)->offset);
}

bool qn_group_has(const qn_script *script, int group, const void *record) {
    return *(const int64_t *)record > 0 && (group == 0 || *mask_in(script, record) >> group & 1);
}

enum { REGION, TYPE, ID, UNION, INTERSECT, SUBTRACT, EMPTY };

typedef struct {
    int64_t first, last, step;
} sequence;

/* The members that a command adds. For the operations on groups, each `first` is a group. */
typedef struct {
    int style, count;
    const qn_region *region;
    sequence *of;
} rule;

/* N, FIRST:LAST or FIRST:LAST:STEP */
static sequence read_sequence(qn_args *args) {
    char word[QN_NAME_LIMIT] = "", *rest = word;
    qn_arg_copy(args, "value", word, sizeof word);
    int64_t numbers[3] = {0, 0, 1};
    int count = 0;
    for (; rest && count < 3; count++)
        if (qn_parse_int(strsep(&rest, ":"), &numbers[count]) != QN_OK)
            qn_args_fail(args, "%s", qn_error_message());
    if (rest || numbers[0] < 0 || numbers[2] < 1)
        qn_args_fail(args, "a value is N, FIRST:LAST or FIRST:LAST:STEP, with no negative number");
    return (sequence){numbers[0], numbers[count > 1], QN_MAX(numbers[2], 1)};
}

static void read_comparison(qn_args *args, int comparison, rule *members) {
    qn_args_skip(args, 1);
    const int64_t most = INT64_MAX, a = qn_arg_int(args, "value", 0, most - 1);
    const int64_t b = comparison == 6 ? qn_arg_int(args, "value", 0, most) : 0;
    const sequence matches[] = {{0, a - 1, 1}, {0, a, 1},     {a + 1, most, 1}, {a, most, 1},
                                {a, a, 1},     {0, a - 1, 1}, {a, b, 1}};
    members->of[members->count++] = matches[comparison];
    if (comparison == 5) members->of[members->count++] = matches[2];
}

static qn_status read_rule(qn_script *script, qn_args *args, rule *members) {
    const int style = members->style =
        qn_arg_choice(args, "group style", "region|type|id|union|intersect|subtract|empty");
    const int comparison = qn_find_choice(qn_arg_peek(args, 0), "<|<=|>|>=|==|!=|<>");
    QN_TRY(qn_calloc("a group", qn_args_left(args) + 2, sizeof(sequence), &members->of));
    if (style == REGION) {
        members->region = qn_arg_named(args, "region", script->regions);
    } else if (style <= ID && comparison >= 0) {
        read_comparison(args, comparison, members);
    } else if (style != EMPTY) {
        do {
            members->of[members->count++] =
                style <= ID ? read_sequence(args) : (sequence){qn_arg_group(script, args), 0, 1};
        } while (qn_args_left(args));
    }
    return qn_args_end(args);
}

static bool matches(const qn_script *script, const rule *members, const void *record) {
    const qn_columns *set = script->groups.scope->set;
    if (members->style == REGION) {
        const char *x = (const char *)record + qn_columns_find(set, "x")->offset;
        return qn_region_contains(members->region, (const double *)x);
    }
    const qn_field *field = qn_columns_find(set, members->style == TYPE ? "type" : "id");
    const int64_t value = (int64_t)qn_field_value(field, record, 0);
    int hits = 0;
    for (const sequence *s = members->of; s < members->of + members->count; s++) {
        const bool hit = members->style > ID ? qn_group_has(script, (int)s->first, record)
                                             : value >= s->first && value <= s->last &&
                                                   (value - s->first) % s->step == 0;
        hits += hit != (members->style == SUBTRACT && s != members->of);
    }
    return members->style == INTERSECT || members->style == SUBTRACT ? hits == members->count
                                                                     : hits > 0;
}

static qn_status add_members(qn_script *script, const char *name, const rule *members) {
    qn_groups *groups = &script->groups;
    qn_columns *set = groups->scope->set;
    int group = 0;
    while (group < groups->count && strcmp(groups->name[group], name) != 0) group++;
    if (group == QN_GROUP_LIMIT)
        return qn_fail(QN_BAD_INPUT, "there can be at most %d groups", QN_GROUP_LIMIT);
    if (group == groups->count) memcpy(groups->name[groups->count++], name, QN_NAME_LIMIT);
    QN_TRY(qn_groups_add_mask(script));

    qn_records records;
    int64_t size = 0;
    QN_TRY(qn_columns_mirror(set, (qn_span){0, set->count}, &records));
    for (int64_t n = 0; n < set->count; n++) {
        void *record = qn_record(records, n);
        if (qn_group_has(script, 0, record) && matches(script, members, record))
            *mask_in(script, record) |= UINT32_C(1) << group;
        size += qn_group_has(script, group, record);
    }
    QN_TRY(qn_columns_put(set, 0, records.data, set->count, set->record_bytes));
    qn_view_free(script->app->exec, &records);
    script->clock.version++;
    qn_print(script->app, "%" PRId64 " %ss in group %s\n",
             qn_comm_reduce_i64(script->app->comm, QN_OP_SUM, size), groups->scope->noun, name);
    return QN_OK;
}

qn_status qn_group_command(void *state, qn_args *args) {
    qn_script *script = state;
    QN_TRY(qn_require_box(script, args));
    char name[QN_NAME_LIMIT] = "";
    rule members = {0};
    qn_arg_new_id(args, "group ID", false, name);
    qn_status status = read_rule(script, args, &members);
    if (status == QN_OK) status = add_members(script, name, &members);
    free(members.of);
    return status;
}
